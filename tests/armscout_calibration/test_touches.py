"""A touch as a measurement, and its detection on made-up motions."""

from dataclasses import replace
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.geometry import ErrorLayout, Geometry
from armscout_calibration.measurements.touches import Touch
from armscout_calibration.touching.descent import Descent, Ending
from armscout_calibration.touching.faces import faces_of
from armscout_calibration.touching.record import TouchRecord
from armscout_core.description.model import HAND
from armscout_core.description.scenery import TABLE
from armscout_core.kinematics.outline import Outline
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.tasks.registry import task_from_arguments
from armscout_motion.tracking.executor import Executor
from rigs.profiles import write_profile
from rigs.touch import BOX
from sim.plants.assembly import make_plant
from sim.plants.parts.hands import ClosedFingers

DOWN = np.array([4.8, 4.0, 1.3, 4.3, 1.5, 1.3])  # rad, with the hand near the table
LEVER, SPEED = 0.5, 0.04  # m/rad and m/s


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    robot = write_profile(tmp_path_factory.mktemp("profile"), obstacles={"box": BOX})
    return task_from_arguments(task="jaco-recover", robot=robot)


@pytest.fixture(scope="module")
def outline(task):
    return Outline(task.arm.profile, task.links)


def touch_at(angles, face, task, outline, closure=None):
    record = TouchRecord(face=face.name, angles=angles.tolist(), directions=[0] * 6, closure=closure)
    return record.measurement(face, task.arm.chain, outline)


def height_by_mujoco(plant, angles):
    model, data = plant.model, plant.data
    plant.physics.put(angles)
    mujoco.mj_kinematics(model, data)
    is_of_hand = model.body_weldid[model.geom_bodyid] == model.body_weldid[model.site(HAND).bodyid[0]]
    shapes = np.flatnonzero(is_of_hand & (model.geom_contype > 0))
    return min(mujoco.mj_geomDistance(model, data, model.geom(TABLE).id, each, 2, None) for each in shapes)


@pytest.mark.parametrize("closure", [None, 1.0])
def test_the_residual_is_mujocos_distance_from_the_hand_to_the_table(task, closure):
    plant = make_plant(task, extras=[ClosedFingers(task.arm.profile)] * bool(closure))
    outline, table = Outline(task.arm.profile, task.links), faces_of(task.arm.profile)[0]
    for angles in DOWN + np.random.default_rng(0).uniform(-0.7, 0.7, (10, 6)):
        residual = touch_at(angles, table, task, outline, closure).residuals(
            Geometry.nominal(ErrorLayout(task.links))
        )
        assert -residual[0, 0] == pytest.approx(height_by_mujoco(plant, angles), abs=2e-4)


def test_its_jacobian_is_the_slope_of_its_residual(task, outline):
    rng, faces = np.random.default_rng(0), faces_of(task.arm.profile)
    first, *later = (touch_at(DOWN + rng.uniform(-1, 1, 6), face, task, outline) for face in faces)
    touches = sum(later, first)
    layout = ErrorLayout(task.links, touches.unknowns(1.0))
    errors = rng.normal(0, 0.002, layout.size)
    slopes = [
        (
            touches.residuals(Geometry(layout, errors - step))
            - touches.residuals(Geometry(layout, errors + step))
        )
        / 2e-6
        for step in 1e-6 * np.eye(layout.size)
    ]
    assert touches.linearised(Geometry(layout, errors))[1] == pytest.approx(
        np.stack(slopes, axis=2), abs=0.01
    )


def test_only_three_touches_of_a_boxs_sides_tie_the_arm_to_its_base(task, outline):
    table, side, *_, top = (touch_at(DOWN, face, task, outline) for face in faces_of(task.arm.profile))
    assert not (table + top + side + side).without_untested_sides().sees_base
    assert (table + side + side + side).without_untested_sides().sees_base


@pytest.mark.slow
def test_exact_touches_name_an_offset_and_come_back_from_a_checkpoint(task, outline):
    plant = make_plant(task, faults=[Fault(kind="encoder_offset", joint=3, size=0.15)])
    calibrator, rng, table = Calibrator(task), np.random.default_rng(0), faces_of(task.arm.profile)[0]
    for angles in DOWN + rng.uniform(-1, 1, (16, 6)) * [1, 0, 0.6, 1, 1, 2]:
        for _ in range(30):
            angles[1] += height_by_mujoco(plant, angles)
        calibrator.add(touch_at(angles, table, task, outline))
        calibrator.fit(calibrator.posterior.measurements, rng)
    calibrator.conclude(rng, task.home, None)
    [fault] = calibrator.diagnosis.faults
    assert (fault.kind, fault.joint, fault.size) == ("encoder_offset", 3, pytest.approx(0.15, abs=0.01))
    assert calibrator.model.uncertainty.first_joint > 0.2 and "joint 1" in str(calibrator.diagnosis.notes)

    restored = Calibrator(task, is_zeroed=True)
    restored.restore(calibrator.tensors(), rng)
    assert isinstance(next(iter(restored.posterior.measurements)), Touch)
    assert restored.posterior.misfits() == pytest.approx(calibrator.posterior.misfits(), abs=1e-9)
    assert restored.model.uncertainty.first_joint == 0


def descended(task, sunk, passed=lambda seconds: 1.0):
    """How a descent ends, and the m that the hand has then sunk.

    The encoders add noise to `sunk`, and the guard lets the share `passed` of a request through.
    """
    executor, way, rng = Executor(task, task.nominal_model()), np.eye(6)[1], np.random.default_rng(0)
    descent = Descent(way * SPEED / LEVER, 0.5, SPEED, 0.0012, lambda angles: -LEVER * (angles - DOWN)[1])
    result = SimpleNamespace(ending=None)

    def job():
        result.ending, result.angles = yield from descent.run(executor)

    executor.run(job())
    for seconds in np.arange(0, 20, 0.02):
        position = DOWN + way * sunk(seconds) / LEVER + rng.normal(0, 2e-4, 6)
        state = ArmState(round(seconds * NANOSECONDS), position, way * SPEED / LEVER)
        executor.take(replace(state, applied=executor.last_effort * passed(seconds)))
        executor.command()
        if result.ending:
            return result.ending, LEVER * (result.angles - DOWN)[1]
    raise AssertionError("it never ended")


def test_a_sudden_stop_is_a_touch_where_the_hand_rests(task):
    ending, depth = descended(task, lambda seconds: min(SPEED * seconds, 0.061))
    assert (ending, depth) == (Ending.TOUCHED, pytest.approx(0.061, abs=2e-4))


@pytest.mark.parametrize(
    ("sunk", "ending"),
    [
        (lambda seconds: 0.0, Ending.STALLED),
        (lambda seconds: min(SPEED * seconds, 0.002), Ending.STALLED),
        (lambda seconds: -0.04 * np.expm1(-SPEED * seconds / 0.04), Ending.STALLED),
        (lambda seconds: SPEED * (seconds - np.clip(seconds - 1, 0, 0.08)), Ending.STALLED),
        (lambda seconds: SPEED * max(seconds - 0.6, 0), Ending.MISSED),
    ],
    ids=["a seized joint", "a false start", "growing friction", "a hitch", "a late start, and no table"],
)
def test_nothing_else_is_taken_for_one(task, sunk, ending):
    assert descended(task, sunk)[0] is ending


@pytest.mark.parametrize("fading", [0.01, 1.0], ids=["a braking", "its floor"])
def test_nor_is_a_stop_by_the_guard(task, fading):
    stopped = descended(
        task,
        lambda seconds: min(SPEED * seconds, 0.06),
        lambda seconds: np.interp(seconds, [1.5 - fading, 1.5], [1, 0.5]),
    )
    assert stopped[0] is Ending.STALLED
