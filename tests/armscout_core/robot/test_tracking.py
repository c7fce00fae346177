import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from armscout_core.robot.joints import MalformedMessage, TrackedObject
from armscout_core.robot.tracking import Tracker

MS = 1_000_000
UPRIGHT = np.array([1.0, 0, 0, 0])


@pytest.fixture
def tracker():
    return Tracker("base", period=0.04, timeout=0.16)


@pytest.mark.parametrize("gap", [5, 40, 100])
def test_the_velocity_is_right_at_any_trackers_rate(tracker, gap):
    for time in range(0, 301, gap):
        tracker.take(time * MS, "base", np.array([0.5 * time / 1000, 0, 0]), UPRIGHT)
    assert tracker.latest().velocity == pytest.approx([0.5, 0, 0])


def test_a_missing_or_stale_pose_is_named(tracker):
    assert "no object pose" in tracker.problem(0)
    tracker.take(1000 * MS, "base", np.zeros(3), UPRIGHT)
    assert tracker.problem(1150 * MS) == ""
    assert "older" in tracker.problem(1170 * MS) and "newer" in tracker.problem(0)


@pytest.mark.parametrize(
    ("frame", "position", "orientation", "phrase"),
    [
        ("camera", [0, 0, 0], UPRIGHT, "frame is 'camera'"),
        ("base", [0, np.nan, 0], UPRIGHT, "position"),
        ("base", [0, 1e300, 0], UPRIGHT, "position"),
        ("base", [0, 0, 0], [0, 0, 0, 0], "unit quaternion"),
        ("base", [0, 0, 0], [np.nan, 0, 0, 0], "unit quaternion"),
    ],
)
def test_a_malformed_pose_is_refused_and_does_not_count_as_fresh(
    tracker, frame, position, orientation, phrase
):
    with pytest.raises(MalformedMessage, match=phrase):
        tracker.take(0, frame, np.array(position, float), np.array(orientation, float))
    assert tracker.problem(0)


def test_an_objects_axes_agree_with_scipy():
    turns = Rotation.random(5, np.random.default_rng(0))
    forward, up = TrackedObject(None, np.roll(turns.as_quat(), 1, axis=1), None).forward_and_up()
    assert forward == pytest.approx(turns.apply([1, 0, 0])) and up == pytest.approx(turns.apply([0, 0, 1]))


@pytest.mark.parametrize(("step", "is_a_jump"), [(0.015, False), (0.06, True)])
def test_a_real_object_that_jumps_is_doubted_for_a_second(step, is_a_jump):
    tracker, doubted = Tracker("base", period=0.2, timeout=0.1, may_jump=False), []
    for time in range(0, 2000, 40):
        tracker.take(time * MS, "base", np.array([step * (time >= 400), 0, 0]), UPRIGHT)
        doubted += [time] * ("jumped" in tracker.problem(time * MS))
    assert doubted == list(range(400, 1400, 40)) * is_a_jump
