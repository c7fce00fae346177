"""A detector's pose in its camera's own frame, from the practice to the goals."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from armscout_calibration.sensors.tracker import BLIND_SWING
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.faults import Fault
from rigs import work_trials as trials
from rigs.work import WorkCell
from tests.armscout_motion.test_goals import LEFT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("marker")]
OFFSET, SEED = "[{kind: encoder_offset, joint: 2, size: 0.2}]", 1000


@pytest.fixture
def stored(trained_once):
    """A cell that has just been started with a model which a marker gave."""
    run = trained_once(
        task="jaco-recover", sensing="marker", practice_seconds=30, faults=OFFSET, seed=SEED, rough=False
    )
    return WorkCell(OFFSET, SEED, checkpoint=str(run), rough=False)


def test_it_finds_the_fault_the_camera_and_the_marker_and_takes_goals_in_the_cameras_frame(stored):
    link, camera = stored.loop.practice, stored.hand_signals["marker"].camera
    seen = HandPose(camera.turn.apply(camera.sight(LEFT.position), inverse=True))
    with pytest.raises(InputError, match="not known until"):
        link.from_camera(seen)
    (diagnosis,) = stored.ready().seen("diagnosis")
    (fault,) = diagnosis["diagnosis"]
    assert (fault["kind"], fault["joint"], fault["size"]) == (
        "encoder_offset",
        2,
        pytest.approx(0.2, abs=0.01),
    )
    assert "joint 1" in diagnosis["message"] and stored.seen("model_fits")
    assert link.camera_pose().position == pytest.approx(camera.place, abs=0.025)  # 1.5 m away
    assert (Rotation.from_matrix(link.camera_pose().turn).inv() * camera.turn).magnitude() < 0.015
    assert link.from_camera(seen).distance_to(LEFT) < 0.006  # the model's own error is 3 mm RMS
    assert link.camera.marker == pytest.approx(camera.marker, abs=0.004)
    assert trials.attempt(stored, link.from_camera(seen))["result"].errors.is_measured
    assert stored.true_pose().distance_to(LEFT) < 0.01


def test_a_stored_model_whose_camera_has_moved_is_not_used(stored):
    signal = stored.hand_signals["marker"]
    signal.camera = replace(signal.camera, place=signal.camera.place + np.array([0.025, 0, 0]))
    assert stored.run(20, lambda: stored.seen("changed") or stored.seen("ready"))
    assert "from where the model has it" in stored.seen("changed")[0]["message"]
    assert stored.loop.practice.camera is None and not stored.seen("model_fits")


@pytest.mark.release
@pytest.mark.parametrize("is_the_camera", [True, False], ids=["a knocked camera", "a slip of joint 1"])
def test_a_new_practice_locates_a_moved_camera_but_does_not_pass_a_slip_off_as_one(stored, is_the_camera):
    signal = stored.ready().hand_signals["marker"]
    if is_the_camera:
        knocked = Rotation.from_rotvec([0.05, 0, 0.1]) * signal.camera.turn
        signal.camera = replace(signal.camera, turn=knocked, delay=0.08)
    else:
        stored.plant.injector.strike(Fault(kind="encoder_offset", joint=1, size=0.15, at=stored.now))
    assert stored.run(60, lambda: len(stored.seen("ready")) == 2)
    problem = stored.seen("diagnosis")[-1]["diagnosis_problem"]
    if is_the_camera:
        assert problem is None and trials.attempt(stored, LEFT)["error"] < 0.01
        assert stored.loop.practice.camera.delay == pytest.approx(0.08, abs=0.005)
    else:
        assert "joint 1's encoder seems to have slipped by 8." in problem


@pytest.mark.release
def test_the_arm_stays_near_home_until_the_camera_is_located():
    cell = WorkCell(OFFSET, SEED, sensing="marker")
    swings, scout = [0.0], cell.controller.run.agent.controller
    cell.watch = lambda: swings.append(np.abs(cell.state.position - cell.task.home).max())
    assert cell.run(5, lambda: scout.practice and scout.sensor.has_heard)
    assert cell.run(20, lambda: scout.calibrator.has_sensor_pose)
    assert 0.1 < max(swings) < BLIND_SWING + 0.05 and not cell.contacts


@pytest.mark.release
def test_the_arm_comes_back_from_where_the_camera_cannot_see_the_marker():
    cell, hidden = WorkCell(OFFSET, SEED, sensing="marker", practice_seconds=45), []

    def spoil(values):
        hidden.append(abs(cell.state.position[0] - cell.task.home[0]) > 0.38)
        return values * (not hidden[-1])

    cell.spoil = spoil
    (diagnosis,) = cell.ready().seen("diagnosis")
    assert np.mean(hidden) > 0.05 and not cell.contacts and diagnosis["diagnosis_problem"] is None
    assert [(fault["kind"], fault["joint"]) for fault in diagnosis["diagnosis"]] == [("encoder_offset", 2)]
