from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armscout_core.description.profile import load_profile
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm
from armscout_core.robot.trajectory import JointTrajectory, TrajectoryMessage
from armscout_motion.timing import paths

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
        ({"positions": [[0.1, 0.2], [88.1, 0.4]]}, "turns j2n6s300_joint_4 14 times, and the limit is 2"),
        (
            {"times": np.arange(102), "positions": [[0, 1], [0, -1]] * 51, "velocities": []},
            "j2n6s300_joint_5 would travel 202 rad in all",
        ),
        ({"velocities": [[0, 0], [0, 0.5]]}, "does not end at rest"),
        ({"accelerations": [[0, 0], [0, 0]]}, "accelerations but no velocities"),
        ({"goal_tolerances": {"wrist": 0.1}}, "'wrist'"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(task, fields, words):
    with pytest.raises(InputError, match=words):
        JointTrajectory.read(replace(SOUND, **fields), task.arm)


@pytest.mark.slow
@given(order=st.permutations(range(6)), count=st.integers(1, 6), turns=st.integers(-3, 3))
def test_joints_are_found_by_name_the_others_stay_and_whole_turns_do_not_count(task, order, count, turns):
    named, steps = order[:count], np.arange(1, 7) / 10
    rows = task.home + 2 * np.pi * turns + np.outer([0, 1], steps)
    message = TrajectoryMessage([NAMES[joint] for joint in named], [0.0, 2.0], rows[:, named], [], [])
    trajectory = JointTrajectory.read(message, task.arm).from_here(task.home, ALL_USABLE)
    assert trajectory.times.tolist() == [0, 2]
    assert trajectory.angles - task.home == pytest.approx(np.outer([0, 1], steps * np.isin(range(6), named)))


@pytest.mark.parametrize("seconds", [1.0, 12.0])
def test_within_a_range_of_two_turns_an_angle_means_just_that_angle(seconds):
    profile, here = load_profile("jaco"), np.array([4.8, 2.9, 1.0, 4.2, 1.4, -3.14])
    wrist = profile.joints[5].model_copy(update={"range": (-2 * np.pi, 2 * np.pi)})
    arm = Arm(profile.model_copy(update={"joints": (*profile.joints[:5], wrist)}))
    trajectory = JointTrajectory.read(TrajectoryMessage(NAMES[5:], [seconds], [[3.14]], [], []), arm)
    if seconds == 1:
        with pytest.raises(InputError, match=r"6\.28 rad from its first point"):
            trajectory.from_here(here, ALL_USABLE)
    else:
        assert trajectory.from_here(here, ALL_USABLE).angles[:, 5].tolist() == [-3.14, 3.14]


@pytest.mark.slow
@given(seed=st.integers(0, 10**6), seconds=st.floats(1e-3, 10), has_accelerations=st.booleans())
def test_a_path_is_checked_at_short_steps_of_angle_whatever_its_timing(
    task, seed, seconds, has_accelerations
):
    rng = np.random.default_rng(seed)
    times = np.append(0, np.cumsum(rng.uniform(0.1, 1, 3))) * seconds
    angles, velocities, accelerations = rng.uniform(-1, 1, (3, 4, 6)) * [[[0], [1], [1], [0]]]
    rows = task.home + angles, velocities / seconds, accelerations / seconds**2 if has_accelerations else []
    trajectory = JointTrajectory.read(TrajectoryMessage(NAMES, times, *rows), task.arm)
    path = paths.of_trajectory(trajectory.from_here(task.home, ALL_USABLE))
    finer = path.curve(np.linspace(path.places[:-1], path.places[1:], 6))
    assert np.linalg.norm(np.diff(finer, axis=0), axis=2).sum(axis=0).max() <= paths.STEP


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
