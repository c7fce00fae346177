"""Calibration from poses, on an arm whose truth comes from MuJoCo and whose sensors from SciPy."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from armscout_calibration.calibrator import Calibrator, GeometryCalibrator
from armscout_calibration.measurements.points import HandPoint, HandTurn
from armscout_calibration.measurements.sockets import Socket
from armscout_calibration.measurements.tracker import Mounting
from armscout_calibration.poses import calibrate_poses
from armscout_core.errors import InputError
from armscout_core.robot.calibrated_model import CalibratedModel
from tests.helpers import recover_task

pytestmark = pytest.mark.slow

TRACKER, ORIGIN = Rotation.from_euler("zyx", [170, 40, -100], degrees=True), np.array([2.0, -1.5, 0.7])
MARKER, MARKER_TURN = np.array([0.03, -0.06, 0.11]), Rotation.from_euler("xyz", [90, 10, 150], degrees=True)
OFFSET = np.radians([0, 0, 2, 0, 0, 0])
NOISE = 0.0002  # m


@pytest.fixture(scope="module")
def task():
    return recover_task()


def poses(task, count, seed=0):
    return task.home + np.random.default_rng(seed).uniform(-1, 1, (count, 6))


def true_poses(task, angles, lever=MARKER):
    hands = [task.arm.kinematics.hand_pose(each) for each in angles]
    turns = Rotation.from_matrix([each.turn for each in hands])
    return np.array([each.position for each in hands]) + turns.apply(lever), turns


def tracked(task, angles, true_angles, noise=NOISE, scale=1.0, **others):
    points = scale * TRACKER.inv().apply(true_poses(task, true_angles)[0] - ORIGIN)
    seen = np.random.default_rng(1).normal(points, noise)
    return HandPoint.of(angles, seen, mounting=Mounting.unknown(), **others)


def worst_error(task, chain, offset=OFFSET, lever=(0, 0, 0)):
    angles = poses(task, 30, seed=9)
    return np.linalg.norm(chain.hands(angles) - true_poses(task, angles + offset, lever)[0], axis=1).max()


def named(calibration):
    return [(each.kind, each.joint) for each in calibration.diagnosis.faults]


def asked(calibration):
    return " ".join(each.text for each in calibration.questions)


@pytest.mark.parametrize("noise", [0.00005, 0.001])
def test_a_tracker_in_its_own_frame_shows_an_offset_its_pose_and_its_noise_despite_strays(task, noise):
    angles = poses(task, 80)
    points = tracked(task, angles, angles + OFFSET, noise)
    points.hands[::20], points.hands[5::20] = 0, points.hands[5::20] + 0.05
    found = calibrate_poses(task.links, [points])
    assert named(found) == [("encoder_offset", 3)] and found.refusal is None
    low, high = found.diagnosis.faults[0].interval
    assert low < OFFSET[2] < high < low + np.radians(0.7)
    assert np.flatnonzero(found.is_stray).tolist() == sorted([*range(0, 80, 20), *range(5, 80, 20)])
    assert found.noise == pytest.approx(noise, rel=0.2)
    assert 1.4 * noise < found.error_after < 2.1 * noise < found.error_before  # 1.6 for a perfect model
    assert found.sensor.marker == pytest.approx(MARKER, abs=0.002)
    assert found.sensor.pose[:3, 3] == pytest.approx(ORIGIN, abs=0.006)
    assert worst_error(task, found.chain) < 0.0003 + 2 * noise


@pytest.mark.parametrize(
    ("degrees", "faults", "noted"),
    [([0, 1, 0, 0], [3], []), ([0.6, 1.2, -0.6, 0], [], [2, 3, 4]), ([0.6, 1.2, -3, 0], [4], [2, 3])],
)
def test_an_offset_is_a_fault_if_it_is_large_or_stands_out_and_otherwise_a_note(task, degrees, faults, noted):
    angles = poses(task, 60)
    found = calibrate_poses(task.links, [tracked(task, angles, angles + np.radians([0, *degrees, 0]))])
    assert named(found) == [("encoder_offset", joint) for joint in faults]
    assert [note.split("'s encoder")[0] for note in found.diagnosis.notes] == [f"joint {n}" for n in noted]


@pytest.mark.parametrize(("scale", "believed"), [(1.002, 1), (1.03, 1.03)])
def test_a_trackers_lengths_are_believed_unless_no_arm_could_be_so_far_off(task, scale, believed):
    angles = poses(task, 40)
    found = calibrate_poses(task.links, [tracked(task, angles, angles + OFFSET, scale=scale)])
    assert found.sensor.scale == pytest.approx(believed, abs=0.0005) and found.error_after < 2.5 * NOISE
    assert ("the tracker's lengths are 1.030 times" in asked(found)) == (believed != 1)


def test_what_an_unknown_frame_hides_is_said_and_stays_out_of_the_model(task):
    angles = poses(task, 40)
    found = calibrate_poses(task.links, [tracked(task, angles, angles + OFFSET + [0.2, 0, 0, 0, 0, 0.2])])
    assert named(found) == [("encoder_offset", 3)]
    assert found.chain.frame_corrections[0] == pytest.approx(np.eye(4), abs=1e-5)
    assert found.encoder_offsets[[0, 5]] == pytest.approx(0, abs=1e-4)
    assert worst_error(task, found.chain) < 0.001
    assert all(
        words in asked(found) for words in ("offset of joint 1 ", "offset of joint 6 ", "tool's length")
    )


def test_orientations_show_the_markers_and_wrong_ones_do_no_harm(task):
    angles = poses(task, 30)
    points = tracked(task, angles, angles + OFFSET)
    turns = TRACKER.inv() * true_poses(task, angles + OFFSET)[1] * MARKER_TURN
    turns = turns * Rotation.from_rotvec(np.random.default_rng(0).normal(0, 0.001, (30, 3)))
    right, wrong = (
        calibrate_poses(task.links, [points, HandTurn.of(angles, each.as_matrix(), mounting=points.mounting)])
        for each in (turns, turns.inv())
    )
    assert right.sensor.marker_turn == pytest.approx(MARKER_TURN.as_matrix(), abs=0.003)
    assert right.diagnosis.notes == [] and "check their convention" in wrong.diagnosis.notes[0]
    assert max(worst_error(task, each.chain) for each in (right, wrong)) < 0.001


def in_sockets(task, ball, offset, noise):
    """The angles and the labels of 30 poses, in two sockets that are 5 cm apart."""
    rng, first = np.random.default_rng(0), true_poses(task, task.home[None], ball)[0][0]
    places, labels = {"a": first, "b": first + np.array([0.03, 0.04, 0])}, np.array(list("ab" * 15))
    angles = [
        least_squares(
            lambda each, place: true_poses(task, each[None] + offset, ball)[0][0] - place,
            start,
            args=(rng.normal(places[label], noise),),
            tr_solver="lsmr",
            gtol=1e-6,
        ).x
        for label, start in zip(labels, poses(task, 30), strict=True)
    ]
    return np.array(angles), labels


def test_a_small_gain_at_one_place_is_refused(task):
    angles, labels = in_sockets(task, np.zeros(3), OFFSET, noise=0.002)
    found = calibrate_poses(task.links, [Socket.of(task.links, angles, labels)])
    assert found.error_after < 0.9 * found.error_before and "measure at a second place" in found.refusal
    assert "overall size cannot be told" in asked(found)


def test_sockets_show_an_offset_and_the_tools_length(task):
    ball = np.array([0, 0, 0.06])
    angles, labels = in_sockets(task, ball, OFFSET, NOISE)
    found = calibrate_poses(task.links, [Socket.of(task.links, angles, labels, 0.05)])
    assert named(found) == [("encoder_offset", 3)] and found.sensor is None
    assert found.diagnosis.notes == ["the hand's point is 60 mm from where the model has it"]
    assert worst_error(task, found.chain, lever=ball) < 0.002
    with pytest.raises(InputError, match=r"no two sockets are near 50 m apart: a and b are about 0\.0\d+ m"):
        Socket.of(task.links, angles, labels, 50)


def test_give_and_backlash_are_no_fault_and_the_rigid_chain_reports_its_own_error(task):
    angles, rng = poses(task, 100), np.random.default_rng(2)
    torques = np.array([task.arm.kinematics.gravity_torques(each) for each in angles])
    directions = rng.choice([-1.0, 1.0], angles.shape)
    sags = -torques / 1000 - directions * [0.005, 0, 0, 0, 0, 0]
    points = tracked(task, angles, angles + sags, directions=directions)
    found = calibrate_poses(task.links, [points])
    give, backlash = found.diagnosis.notes
    assert named(found) == [] and "give in joints 2 and 3" in give
    assert backlash == "there is backlash in joint 1: up to 0.6°"
    assert found.chain.is_rigid and found.error_after > 0.0015
    calibrator = GeometryCalibrator(task.links)
    calibrator.fit([points], rng)
    assert calibrator.posterior.scatter() < 2 * NOISE
    chain = calibrator.posterior.geometry.chain
    assert (chain.link_angles(angles, directions) - angles)[:, :3] == pytest.approx(sags[:, :3], abs=0.001)


def test_a_model_that_is_no_better_is_refused_however_often_its_poses_repeat(task):
    angles = poses(task, 14)
    points = tracked(task, angles, angles, noise=0.002)
    found = calibrate_poses(task.links, [points[np.arange(14).repeat(20)]])
    assert "no better than the uncorrected model" in found.refusal
    assert found.diagnosis.lines() == ["no fault found"]
    assert found.error_after > 0.002


def test_a_reversed_joint_is_refused(task):
    angles = poses(task, 30)
    found = calibrate_poses(task.links, [tracked(task, angles, angles * [1, 1, -1, 1, 1, 1])])
    assert "check the joints' order and signs" in found.refusal and named(found) == []


@pytest.mark.parametrize(
    ("count", "span", "cause"), [(8, 1, "too few poses: 8"), (50, 0.03, "too much alike")]
)
def test_too_few_or_like_poses_are_named_as_such(task, count, span, cause):
    angles = task.home + span * (poses(task, count) - task.home)
    with pytest.raises(InputError, match=cause):
        calibrate_poses(task.links, [tracked(task, angles, angles)])


def test_it_asks_for_the_joint_that_stood_still(task):
    angles = poses(task, 40)
    angles[:, 1] = task.home[1]
    found = calibrate_poses(task.links, [tracked(task, angles, angles + OFFSET)])
    assert found.to_add[0].joints == (2,)


def test_a_cameras_scale_and_delay_are_fitted_and_a_checkpoint_keeps_them(task):
    angles, rng = poses(task, 40), np.random.default_rng(0)
    velocities = rng.normal(0, 0.3, angles.shape)
    points = tracked(task, angles, angles + OFFSET - 0.08 * velocities, scale=1.04, velocities=velocities)
    calibrator, restored = Calibrator(task), Calibrator(task)
    calibrator.expect(points.mounting)
    assert not calibrator.has_sensor_pose
    calibrator.fit([points], rng)
    calibrator.conclude(rng, task.home, None)
    assert calibrator.has_sensor_pose and calibrator.diagnosis.problem is None
    restored.restore(calibrator.tensors(), rng)
    stored = CalibratedModel.restored(calibrator.tensors(), task.links, task.law.is_free)
    for model in (calibrator.model, restored.model, stored):
        assert (model.sensor.scale, model.sensor.delay) == pytest.approx((1.04, 0.08), abs=0.002)
        assert not model.sensor.is_tied_to_base and worst_error(task, model.chain) < 0.002
        assert model.readings(angles, velocities) == pytest.approx(points.hands, abs=4 * NOISE)
    errors = [each.model.expected_errors(angles) for each in (calibrator, restored)]
    assert errors[0] == pytest.approx(errors[1], rel=0.25)


@pytest.mark.parametrize("is_guess", [False, True])
def test_a_lever_goes_to_the_tool_unless_the_markers_place_was_a_guess(task, is_guess):
    angles, lever, rng = poses(task, 20), np.array([0.02, 0, 0.03]), np.random.default_rng(0)
    seen = rng.normal(true_poses(task, angles, lever)[0], NOISE)
    calibrator = GeometryCalibrator(task.links)
    calibrator.fit([HandPoint.of(angles, seen, mounting=Mounting(is_marker_a_guess=is_guess))], rng)
    calibrator.posterior.settle(rng)
    assert calibrator.posterior.sensor.marker == pytest.approx(lever * is_guess, abs=0.001)
    assert worst_error(task, calibrator.posterior.geometry.chain, 0, lever * (not is_guess)) < 0.002


def test_orientations_of_a_stated_marker_show_the_last_joints_offset(task):
    angles, rng = poses(task, 30), np.random.default_rng(0)
    points, turns = true_poses(task, angles + 0.2 * np.eye(6)[5], (0, 0, 0))
    turns = turns * Rotation.from_rotvec(rng.normal(0, 0.001, (30, 3)))
    seen = [HandPoint.of(angles, rng.normal(points, NOISE)), HandTurn.of(angles, turns.as_matrix())]
    found = calibrate_poses(task.links, seen)
    assert found.encoder_offsets[5] == pytest.approx(0.2, abs=0.01) and found.diagnosis.notes == []
