import numpy as np
import pytest

from armscout_core.control.practice_link import PracticeLink
from armscout_core.robot.joints import ArmState, MalformedMessage


@pytest.mark.parametrize("first_heard", [1, 4, 5, 6])
def test_in_lock_step_it_makes_no_difference_how_early_the_controller_joined(task, first_heard):
    link = PracticeLink(task.arm, print, lockstep=True)
    for stamp in range(first_heard, 8):
        link.take_reward(stamp, [1])
    readings = [
        link.newest_readings(ArmState(stamp, task.home, np.zeros(6))).get("reward") for stamp in range(5, 9)
    ]
    assert [reading and reading.stamp for reading in readings] == [None, None, 6, 7]


@pytest.mark.parametrize("hidden", [np.zeros(3), np.full(3, np.nan)])
def test_a_hidden_marker_is_no_reading_and_does_not_fix_the_frame(task, hidden):
    link, state = PracticeLink(task.arm, print, lockstep=False), ArmState(9, task.home, np.zeros(6))
    link.take_marker(7, "", hidden)
    assert not link.newest_readings(state) and "hidden marker" in link.refusal
    link.take_marker(0, "camera", np.ones(3))
    reading = link.newest_readings(state)["marker"]
    assert (reading.stamp, reading.is_in_base, link.refusal) == (9, False, "")


def test_a_marker_in_the_base_frame_says_so(task):
    link = PracticeLink(task.arm, print, lockstep=False)
    link.take_marker(7, task.arm.base_frame, np.ones(3))
    assert link.newest_readings(ArmState(9, task.home, np.zeros(6)))["marker"].is_in_base


@pytest.mark.parametrize(
    ("stamp", "frame", "point", "words"),
    [
        (9, "other", [1, 1, 1], "but was in 'camera' before"),
        (9, "camera", [120, 40, 900], "give it in metres"),
        (9, "camera", [np.inf, 1, 1], "not finite"),
        (10**10, "camera", [1, 1, 1], "another clock"),
    ],
)
def test_a_bad_pose_of_a_marker_is_refused_with_its_cause(task, stamp, frame, point, words):
    link = PracticeLink(task.arm, print, lockstep=False)
    link.take_marker(7, "camera", np.ones(3))
    link.newest_readings(ArmState(9, task.home, np.zeros(6)))
    with pytest.raises(MalformedMessage, match=words):
        link.take_marker(stamp, frame, np.array(point))
