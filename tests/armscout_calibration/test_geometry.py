"""scout's own kinematics and evidence, against MuJoCo, finite differences and a plain Gaussian."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import ErrorLayout, Geometry
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.points import HandPoint
from armscout_calibration.measurements.reward_search import HandSearch
from armscout_core.robot.faults import Fault
from rigs.true_arm import TrueArm
from sim.plants.assembly import make_plant
from tests.helpers import recover_task

RADIUS = 0.05


@pytest.fixture(scope="module")
def task():
    return recover_task()


def poses(task, count, seed=0):
    rng = np.random.default_rng(seed)
    return np.array([task.draw_configuration(rng) for _ in range(count)])


def test_the_hand_is_where_mujoco_has_it_for_any_errors(task):
    layout = ErrorLayout(task.links)
    geometry = Geometry(layout, np.random.default_rng(0).normal(0, 0.05, layout.size))
    plant = make_plant(task)
    plant.injector.misalign(geometry.chain.frame_corrections)
    angles = poses(task, 10)
    assert geometry.chain.hands(angles) == pytest.approx(
        np.array([plant.hand_at(each) for each in angles]), abs=1e-9
    )


def test_the_jacobians_are_the_finite_differences(task):
    layout, angles, step = ErrorLayout(task.links), poses(task, 3), 1e-6
    errors = np.zeros(layout.size)
    errors[layout.offsets] = 0.2
    geometry = Geometry(layout, errors)
    hands = geometry.chain.hands(angles)
    by_joint = [geometry.chain.hands(angles + step * unit) - hands for unit in np.eye(6)]
    by_error = [
        Geometry(layout, errors + step * unit).chain.hands(angles) - hands for unit in np.eye(layout.size)
    ]
    exact = [*layout.offsets, *layout.shifts[-1]]
    assert geometry.chain.with_joint_jacobians(angles)[1] == pytest.approx(
        np.dstack(by_joint) / step, abs=1e-5
    )
    jacobians, differences = geometry.error_jacobians(angles), np.dstack(by_error) / step
    assert jacobians[..., exact] == pytest.approx(differences[..., exact], abs=1e-5)

    unbent = Geometry(layout, np.zeros(layout.size))
    by_error = [
        Geometry(layout, step * unit).chain.hands(angles) - unbent.chain.hands(angles)
        for unit in np.eye(layout.size)
    ]
    assert unbent.error_jacobians(angles) == pytest.approx(np.dstack(by_error) / step, abs=1e-5)


def test_the_hands_orientation_is_mujocos_and_the_cheap_jacobians_are_the_plain_ones(task):
    layout, angles = ErrorLayout(task.links), poses(task, 5)
    geometry = Geometry(layout, np.random.default_rng(0).normal(0, 0.05, layout.size))
    plant = make_plant(task)
    plant.injector.misalign(geometry.chain.frame_corrections)
    turns = [TrueArm(plant).pose(each).turn for each in angles]
    assert geometry.chain.hand_frames(angles)[1] == pytest.approx(np.array(turns), abs=1e-9)
    cheap = geometry.chain.twist_jacobians(angles) @ geometry.error_twists()
    assert cheap == pytest.approx(geometry.error_jacobians(angles), abs=1e-9)


def posterior_of(task, faults, noise=0.001, stray=0.0):
    plant, rng = make_plant(task, faults=faults), np.random.default_rng(1)
    posterior = GeometryPosterior(ErrorLayout(task.links), 1.0)
    for index, angles in enumerate(poses(task, 12)):
        seen = rng.normal(plant.hand_at(angles), noise) + stray * (index == 5)
        posterior.measurements = MeasurementSet(
            [*posterior.measurements, HandPoint.single(angles, seen, noise**2 * np.eye(3))]
        )
    posterior.settle(rng)
    return posterior


@pytest.mark.parametrize("stray", [0, 0.1])
def test_the_likeliest_hypothesis_is_the_true_one_despite_a_stray_measurement(task, stray):
    faults = [Fault(kind="encoder_offset", joint=4, size=-0.2), Fault(kind="bent_link", joint=2, size=0.1)]
    posterior = posterior_of(task, faults, stray=stray)
    best = posterior.fits[0]
    assert set(posterior.prior.fault_sets[best.hypothesis.faults]) == {
        ("encoder_offset", 3),
        ("bent_link", 1),
    }
    assert best.geometry.errors[3] == pytest.approx(-0.2, abs=0.01)


def test_a_hypothesis_weighs_as_much_as_its_gaussian_evidence(task, monkeypatch):
    """Laplace's approximation is exact for Gaussian noise, and the model is nearly linear in small errors."""
    monkeypatch.setattr("armscout_calibration.estimation.posterior.TAILS", 1e9)
    posterior = posterior_of(task, [], noise=0.001)
    layout, [points] = posterior.geometry.layout, posterior.measurements
    nominal = Geometry.nominal(layout)
    rows = nominal.error_jacobians(points.angles).reshape(-1, layout.size)
    misfits = (points.hands - nominal.chain.hands(points.angles)).ravel()

    def log_weight(hypothesis):
        covariance = rows * posterior.prior.variances(hypothesis) @ rows.T + 1e-6 * np.eye(len(rows))
        return multivariate_normal(cov=covariance).logpdf(misfits) + posterior.prior.log_probability(
            hypothesis
        )

    best, *others = posterior.fits
    assert len(others) >= 3
    for other in others:
        expected = log_weight(other.hypothesis) - log_weight(best.hypothesis)
        assert other.log_weight - best.log_weight == pytest.approx(expected, abs=0.2)


def search_error(seed):
    """m, or None if it gave up."""
    rng = np.random.default_rng(seed)
    hand = rng.normal(0, 0.04, 3)
    search, place = HandSearch(rng.normal(0, 0.03, (800, 3)), RADIUS, 1, rng), np.zeros(3)
    while not (search.is_found or search.is_hopeless):
        search.take(place, np.linalg.norm(place - hand) <= RADIUS)
        place = search.question()
    return np.linalg.norm(search.mean - hand) if search.is_found else None


def test_yes_or_no_answers_mostly_find_the_hand_and_never_a_wrong_place():
    errors = [error for seed in range(20) if (error := search_error(seed)) is not None]
    assert len(errors) >= 16 and max(errors) < 0.004
