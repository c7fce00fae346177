"""A recorded tracker in any frame, judged by the camera and the marker that made its readings."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_calibration.recorded.hand import fit_geometry
from armscout_core.tasks.registry import task_from_arguments

pytestmark = pytest.mark.slow
TASK = task_from_arguments(task="jaco-recover")
CAMERA = Rotation.from_euler("xz", [-2.0, 2.4]), np.array([1.1, 0.7, 0.9])
BASE = Rotation.identity(), np.zeros(3)
ASKEW = Rotation.from_rotvec([1.0, -0.7, 0.4])


def angles_at(seconds):
    paces = np.array([0.31, 0.43, 0.53, 0.67, 0.79, 0.97])  # rad/s
    return TASK.home + np.array([1, 0.5, 0.5, 1, 1, 1]) * np.sin(seconds[:, None] * paces)


def recorded(frame, marker=(0, 0, 0), turn=BASE[0], offsets=0.0, delay=0.0, scale=1.0, flips=0.0, **labels):
    """By MuJoCo's kinematics. One reading in twenty is a stray."""
    rng, seconds, stamps = np.random.default_rng(0), np.arange(0, 40, 0.02), np.arange(0.5, 39, 0.1)
    hands = [TASK.arm.kinematics.hand_pose(each + offsets) for each in angles_at(stamps - delay)]
    turns = Rotation.from_matrix([hand.turn for hand in hands])
    points = np.array([hand.position for hand in hands]) + turns.apply(np.array(marker, float))
    points = scale * frame[0].apply(points - frame[1], inverse=True)
    points += rng.normal(0, np.where(rng.random((len(points), 1)) < 0.05, 0.2, 0.001), points.shape)
    flipped = Rotation.from_rotvec((rng.random((len(points), 1)) < flips) * [np.pi, 0, 0])
    noise = Rotation.from_rotvec(rng.normal(0, 0.005, points.shape))
    quaternions = np.roll((frame[0].inv() * turns * turn * flipped * noise).as_quat(), 1, axis=1)
    angles, hand = Signal(seconds, angles_at(seconds)), Signal(stamps, np.hstack([points, quaternions]))
    return RecordedMotion(angles, 0 * angles.values, np.ones(len(seconds), bool), hand=hand, **labels)


def named(calibrator):
    return {(fault.kind, fault.joint): fault.size for fault in calibrator.diagnosis.faults}


@pytest.mark.parametrize(
    ("delay", "is_said_to_be_the_base"), [(0.25, False), pytest.param(-0.1, True, marks=pytest.mark.release)]
)
def test_a_camera_anywhere_shows_the_fault_with_its_own_pose_scale_and_delay(delay, is_said_to_be_the_base):
    marker, offsets = [0.05, -0.03, 0.08], np.array([0, 0, 0.15, 0, 0, 0])
    motion = recorded(
        CAMERA, marker, ASKEW, offsets, delay, 1.06, 0.2, is_hand_in_base=is_said_to_be_the_base
    )
    calibrator = fit_geometry(TASK, motion)[0]
    sensor = calibrator.model.sensor
    assert named(calibrator) == {("encoder_offset", 3): pytest.approx(0.15, abs=0.005)}
    assert (sensor.delay, sensor.scale) == pytest.approx((delay, 1.06), abs=0.003)
    assert sensor.pose[:3, 3] == pytest.approx(CAMERA[1], abs=0.006)
    assert is_said_to_be_the_base or not sensor.is_tied_to_base
    assert sensor.marker == pytest.approx(marker, abs=0.002)


@pytest.mark.parametrize(
    ("marker", "turn"),
    [((0, 0, 0.1), BASE[0]), pytest.param((0.06, 0.02, -0.05), ASKEW, marks=pytest.mark.release)],
)
def test_a_marker_that_is_off_the_hand_is_placed_and_is_no_fault(marker, turn):
    calibrator = fit_geometry(TASK, recorded(BASE, marker, turn))[0]
    (note,) = calibrator.diagnosis.notes
    assert not named(calibrator) and "the marker sits at" in note
    assert calibrator.model.sensor.marker == pytest.approx(marker, abs=0.002)
    assert calibrator.model.chain.hand(TASK.home) == pytest.approx(TASK.start, abs=0.002)


def test_the_orientation_of_the_hands_own_frame_shows_the_last_encoder():
    calibrator = fit_geometry(TASK, recorded(BASE, offsets=np.array([0, 0, 0, 0, 0, 0.15])))[0]
    assert named(calibrator) == {("encoder_offset", 6): pytest.approx(0.15, abs=0.01)}
