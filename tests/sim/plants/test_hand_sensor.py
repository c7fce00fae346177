"""The simulated camera, against the sizes that the manual states."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from armscout_core.kinematics.poses import HandPose
from armscout_core.tasks.registry import task_from_arguments
from sim.plants.hand_sensor import HandSignal

TASK, PERIOD = task_from_arguments(task="jaco-recover"), 20_000_000
UPRIGHT = np.array([1.0, 0, 0, 0])


def signal_of(sensing, seed, *, rough=True):
    """And a plant whose hand is wherever the test puts it."""
    plant = SimpleNamespace(task=TASK, seed=seed, is_rough=rough, hand=TASK.start)
    plant.true_pose = lambda: HandPose(plant.hand, UPRIGHT)
    return HandSignal(plant, sensing), plant


def readings(signal, count):
    return np.array([signal.read(5 * PERIOD * step).values for step in range(count)])


def test_a_rough_camera_is_off_by_the_stated_sizes_and_the_same_for_both_signals():
    for seed in range(1000, 1010):
        camera, rewarding = signal_of("tracker", seed)[0].camera, signal_of("reward", seed)[0].camera
        assert np.degrees(Rotation.from_matrix(camera.error_turn).magnitude()) == pytest.approx(1)
        assert np.linalg.norm([camera.error_shift, camera.marker], axis=1) == pytest.approx([0.005, 0.002])
        assert abs(camera.scale - 1) <= 0.005 and 0.02 <= camera.delay <= 0.06
        assert np.array_equal(camera.sight(TASK.start), rewarding.sight(TASK.start))


def test_its_noise_is_longer_along_the_line_of_sight_and_one_reading_in_a_hundred_strays():
    seen = readings(signal_of("marker", 1000)[0], 3000)
    errors = seen - np.median(seen, axis=0)
    is_stray = np.linalg.norm(errors, axis=1) > 0.022
    variances, directions = np.linalg.eigh(np.cov(errors[~is_stray].T))
    assert is_stray.mean() == pytest.approx(0.01, abs=0.005)
    assert np.sqrt(variances.mean()) == pytest.approx(0.003, rel=0.05)
    assert variances[2] > 7 * variances[1] and abs(directions[2, 2]) > 0.99 and seen[0, 2] > 0.9


@pytest.mark.parametrize("rough", [False, True])
def test_a_reading_shows_the_hand_as_it_was_one_delay_ago(rough):
    (moving, plant), (still, _) = (signal_of("tracker", 1001, rough=rough) for _ in range(2))
    for step in range(11):
        plant.hand = TASK.start + np.array([0.02 * (step - 10), 0, 0])  # at 1 m/s
        late, timely = moving.read(step * PERIOD), still.read(step * PERIOD)
    assert (moving.camera.delay > 0) == rough
    assert np.linalg.norm(late.values - timely.values) == pytest.approx(moving.camera.delay, abs=0.001)


def test_a_marker_is_some_cm_off_the_hand_and_its_pose_is_in_the_cameras_frame():
    signal = signal_of("marker", 1002, rough=False)[0]
    camera, seen = signal.camera, readings(signal, 200).mean(axis=0)
    assert 0.03 <= np.linalg.norm(camera.marker) <= 0.08
    assert camera.place + camera.turn.apply(seen) == pytest.approx(TASK.start + camera.marker, abs=0.001)
    turn = Rotation.from_matrix(signal.marker_pose(signal.read(10**12)).turn)
    assert (camera.marker_turn.inv() * camera.turn * turn).magnitude() < 0.07
