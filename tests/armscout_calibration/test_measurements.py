"""Kinds of measurement that the product does not have, which the one calibrator must take as they are."""

from dataclasses import dataclass

import mujoco
import numpy as np
import pytest

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.estimation.change_point import change_point
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.points import HandPoint
from armscout_core.description.model import HAND
from armscout_core.robot.calibrated_model import CalibratedModel
from tests.helpers import recover_task

OFFSET = np.array([0, 0.1, 0, 0, 0, 0])  # rad
NOISE = 0.0005  # m


@dataclass(frozen=True, eq=False)
class Height(Measurement):
    """One number: the hand lies in a level plane."""

    heights: np.ndarray

    def compare(self, geometry, posed):
        return self.heights - posed.points()[:, 2:]

    def jacobians(self, geometry, posed):
        return geometry.by_errors(posed.point_jacobians()[:, 2:])


@dataclass(frozen=True, eq=False)
class Step(Measurement):
    """Three numbers from two configurations, as a socket gives: how far the hand moved between them."""

    others: np.ndarray
    steps: np.ndarray

    def compare(self, geometry, posed):
        return self.steps - posed.points() + geometry.chain.hands(self.others)

    def jacobians(self, geometry, posed):
        return geometry.error_jacobians(self.angles) - geometry.error_jacobians(self.others)


@pytest.fixture(scope="module")
def task():
    return recover_task()


def measured(task, kind, count, rng, offset=OFFSET):
    """By MuJoCo's kinematics, on an arm whose true angles are the reported ones plus `offset`."""
    angles, others = np.array([task.draw_configuration(rng) for _ in range(2 * count)]).reshape(2, count, -1)
    hands, other_hands = (
        rng.normal([mujocos_hand(task, each + offset) for each in batch], NOISE) for batch in (angles, others)
    )
    whiteners = np.tile(np.eye(3) / NOISE, (count, 1, 1))
    return {
        Height: Height(angles, whiteners[:, :1, :1], hands[:, 2:]),
        Step: Step(angles, whiteners / np.sqrt(2), others, hands - other_hands),
        HandPoint: HandPoint(angles, whiteners, hands),
    }[kind]


def mujocos_hand(task, angles):
    model = task.arm.kinematics.model
    data = mujoco.MjData(model)
    data.qpos[:] = angles
    mujoco.mj_kinematics(model, data)
    return data.site(HAND).xpos.copy()


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [(Height,), (Step,), (Height, HandPoint, Step)])
def test_an_offset_is_named_from_measurements_of_any_dimension(task, kinds):
    calibrator, rng = Calibrator(task), np.random.default_rng(0)
    calibrator.posterior.measurements = MeasurementSet(measured(task, kind, 20, rng) for kind in kinds)
    calibrator.conclude(rng, task.home, None)
    [fault] = calibrator.model.diagnosis.faults
    assert (fault.kind, fault.joint) == ("encoder_offset", 2)
    assert fault.size == pytest.approx(0.1, abs=0.003)
    assert calibrator.model.encoder_offsets == pytest.approx(OFFSET, abs=0.003)


def test_a_change_is_found_among_measurements_of_several_kinds(task):
    posterior, rng = Calibrator(task).posterior, np.random.default_rng(0)
    before = [measured(task, kind, 6, rng, offset=0) for kind in (HandPoint, Height)]
    after = [measured(task, kind, 2, rng, offset=OFFSET / 2) for kind in (HandPoint, Height)]
    posterior.measurements = MeasurementSet([*before, *after])
    posterior.settle(rng)
    assert change_point(posterior, least_shift=0.006) == 12
    kept = posterior.measurements.since(12)
    assert [type(each) for each in kept] == [HandPoint, Height]
    assert np.array_equal(kept.angles, np.vstack([each.angles for each in after]))


def test_a_models_uncertainty_is_that_of_the_posteriors_own_samples(task):
    calibrator, rng = Calibrator(task), np.random.default_rng(0)
    calibrator.add(measured(task, HandPoint, 5, rng))
    calibrator.posterior.settle(rng)
    angles = task.draw_configuration(rng)
    posterior, model = calibrator.posterior, calibrator.model
    samples = posterior.error_samples @ posterior.geometry.error_jacobians(angles[None])[0].T
    # The first joint is upright, and others may be: gravity does not say where in their play they lie.
    halves = np.diag(model.chain.lag(angles[None], np.ones((1, 6)))[0])
    loose = halves @ model.chain.with_joint_jacobians(angles[None])[1][0].T
    moments = samples.T @ samples / len(samples) + loose.T @ loose
    moments += np.eye(3) * model.uncertainty.unexplained**2 / 3
    assert model.hand_covariances(angles[None])[0] == pytest.approx(moments, rel=1e-6)
    assert model.expected_errors(angles[None])[0] == pytest.approx(np.sqrt(moments.trace()))
    readings, view = posterior.hand_errors(angles), HandPoint.of(angles[None], np.zeros((1, 3)))
    assert posterior.expected_misfits(view) == pytest.approx(np.sqrt(3 * np.mean(readings**2)))


def test_a_stored_model_moves_the_hand_alike_and_claims_no_certainty(task):
    calibrator, rng = Calibrator(task), np.random.default_rng(0)
    calibrator.add(measured(task, HandPoint, 10, rng))
    calibrator.posterior.settle(rng)
    stored = CalibratedModel.restored(calibrator.tensors(), task.links, task.law.is_free)
    angles = task.draw_configuration(rng)
    assert stored.readings(angles[None])[0] == pytest.approx(mujocos_hand(task, angles + OFFSET), abs=0.002)
    assert stored.chain.hand(angles) == pytest.approx(calibrator.model.chain.hand(angles), abs=1e-12)
    assert np.isnan(stored.expected_errors(angles[None])).all()
