from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armscout_core.errors import InputError
from armscout_core.robot.trajectory import JointTrajectory, TrajectoryMessage

NAMES = [f"j2n6s300_joint_{number}" for number in range(1, 7)]
SOUND = TrajectoryMessage(NAMES[3:5], [1.0, 2.0], [[0.1, 0.2], [0.3, 0.4]], [[], []], [[], []])
ALL_USABLE = np.ones(6, bool)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"joint_names": ["j2n6s300_joint_4", "elbow"]}, "'elbow'"),
        ({"joint_names": NAMES[:1] * 2}, "names a joint twice"),
        ({"joint_names": []}, "names no joints"),
        ({"times": [2.0, 1.0]}, "its times do not rise: 1 s follows 2 s"),
        ({"times": [-1.0, 1.0]}, "negative"),
        ({"times": [1.0, 601.0]}, "the limit is 600 s"),
        ({"times": np.arange(2001) / 10}, "must have 1 to 2,000"),
        ({"positions": [[0.1, 0.2], [0.3]]}, "point 2 has 1 positions for 2 joints"),
        ({"positions": [[0.1, 0.2], [0.3, np.nan]]}, "positions are not all finite"),
        ({"velocities": [[0, 0], [0, 0.5]]}, "does not end at rest"),
        ({"accelerations": [[0, 0], [0, 0]]}, "accelerations but no velocities"),
        ({"goal_tolerances": {"wrist": 0.1}}, "'wrist'"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(task, fields, words):
    with pytest.raises(InputError, match=words):
        JointTrajectory.read(replace(SOUND, **fields), task.arm)


@given(order=st.permutations(range(6)), count=st.integers(1, 6), turns=st.integers(-3, 3))
def test_joints_are_found_by_name_the_others_stay_and_whole_turns_do_not_count(task, order, count, turns):
    named, steps = order[:count], np.arange(1, 7) / 10
    rows = task.home + 2 * np.pi * turns + np.outer([0, 1], steps)
    message = TrajectoryMessage([NAMES[joint] for joint in named], [0.0, 2.0], rows[:, named], [], [])
    trajectory = JointTrajectory.read(message, task.arm).from_here(task.home, ALL_USABLE)
    assert trajectory.times.tolist() == [0, 2]
    assert trajectory.angles - task.home == pytest.approx(np.outer([0, 1], steps * np.isin(range(6), named)))


numbers = st.floats() | st.floats(0, 5)
rows = st.lists(st.lists(numbers, min_size=1, max_size=1), min_size=2, max_size=2)


@given(times=st.lists(st.floats(-1, 700), min_size=2, max_size=2), positions=rows, speeds=rows | st.just([]))
def test_any_numbers_give_a_refusal_or_a_finite_motion_from_here(task, times, positions, speeds):
    message = TrajectoryMessage(NAMES[:1], times, positions, speeds, [])
    try:
        trajectory = JointTrajectory.read(message, task.arm).from_here(task.home, ALL_USABLE)
    except InputError:
        return
    assert np.isfinite(trajectory.angles).all() and (np.diff(trajectory.times) > 0).all()
    assert trajectory.times[0] == 0 and (trajectory.angles[0] == task.home).all()
