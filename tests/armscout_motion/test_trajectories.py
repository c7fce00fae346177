"""Trajectories on a calibrated arm, judged by the simulator's truth."""

import numpy as np
import pytest

from armscout_core.errors import InputError
from armscout_core.robot.trajectory import TrajectoryMessage
from rigs.work import WorkCell
from tests.helpers import OFFSET_AND_WEAK

SEIZED_BASE = "[{kind: seized, joint: 1, size: 0}]"
STEP = np.array([0.6, 0.1, 0.3, -0.5, 0.4, 0.8])  # rad


def cell_with(relearned, faults):
    return WorkCell(faults, checkpoint=str(relearned(faults))).ready()


def angles(cell):
    return cell.plant.exact_state().position.copy()


def send(cell, times, steps, velocities=(), **fields):
    """`steps` are rad from where the arm is."""
    results, names = [], cell.task.arm.joint_names
    message = TrajectoryMessage(names, times, angles(cell) + np.array(steps), velocities, (), **fields)
    cell.controller.set_trajectory(message, results.append)
    return results


def test_it_follows_a_trajectory_at_its_own_times(relearned):
    cell, times, path = cell_with(relearned, OFFSET_AND_WEAK), np.linspace(0, 4, 21), []
    start, begins = angles(cell), cell.plant.state().stamp + 500_000_000

    def wanted(seconds):
        return np.outer(1 - np.cos(np.pi * np.clip(seconds, 0, 4) / 4), STEP / 2)

    velocities = np.outer(np.sin(np.pi * times / 4), STEP * np.pi / 8)
    results = send(cell, times, wanted(times), velocities, stamp=begins)
    cell.watch = lambda: path.append([cell.plant.state().seconds_since(begins), *(angles(cell) - start)])
    result, path = cell.result_of(results), np.array(path)
    assert (result.status, result.reason) == ("reached", "")
    assert np.abs(path[:, 1:] - wanted(path[:, 0])).max() < 0.025


def test_one_that_is_too_fast_for_the_guard_is_slowed_on_its_path_and_says_so(relearned):
    cell, path = cell_with(relearned, OFFSET_AND_WEAK), []
    start = angles(cell)
    late = cell.result_of(send(cell, [0, 0.2], [0 * STEP, STEP], time_tolerance=0.1))
    assert "goal_time_tolerance" in late.reason and late.violates_goal_tolerance
    cell.watch = lambda: path.append(angles(cell) - start)
    result = cell.result_of(send(cell, [0, 0.2], [0 * STEP, STEP]))
    assert result.status == "reached" and "it was slowed from 0.2 s" in result.reason
    shares = np.array(path) @ STEP / (STEP @ STEP)
    assert np.abs(path - np.outer(shares, STEP)).max() < 0.025 and shares[-1] == pytest.approx(1, abs=0.01)

    strict = dict.fromkeys(cell.task.arm.joint_names, 1e-5)
    result = cell.result_of(send(cell, [3], [-STEP], path_tolerances=strict))
    assert result.status == "stopped" and "beyond its path_tolerance" in result.reason
    assert not result.violates_goal_tolerance


def test_the_time_tolerance_is_tested_while_it_runs(relearned):
    cell = cell_with(relearned, OFFSET_AND_WEAK)
    strict, began = dict.fromkeys(cell.task.arm.joint_names, 1e-6), cell.now
    result = cell.result_of(send(cell, [3], [STEP], goal_tolerances=strict, time_tolerance=0.5))
    assert result.status == "stopped" and result.violates_goal_tolerance
    assert cell.now - began == pytest.approx(3.5, abs=0.2)


def test_the_elapsed_part_of_a_trajectory_is_skipped(relearned):
    cell, path = cell_with(relearned, OFFSET_AND_WEAK), []
    start, now, began = angles(cell), cell.plant.state().stamp, cell.now
    with pytest.raises(InputError, match=r"it ended 0\.5 s ago"):
        send(cell, [1], [STEP], stamp=now - 1_500_000_000)
    cell.watch = lambda: path.append(angles(cell) - start)
    result = cell.result_of(send(cell, [0, 1, 5], [0 * STEP, -0.3 * STEP, STEP], stamp=now - 2 * 10**9))
    assert result.status == "reached" and cell.now - began == pytest.approx(3, abs=0.4)
    assert (np.array(path) @ STEP).min() > -0.01 and path[-1] == pytest.approx(STEP, abs=0.02)


def test_a_bad_trajectory_leaves_the_present_one_running_and_a_sound_one_takes_over(relearned):
    cell, joint = cell_with(relearned, OFFSET_AND_WEAK), np.eye(6)
    start, first = angles(cell), send(cell, [4], [STEP])
    cell.run(1)
    assert "in collision" in cell.result_of(send(cell, [20], [2 * joint[1]])).reason
    assert cell.result_of(first, seconds=3.5).status == "reached"
    assert angles(cell) - start == pytest.approx(STEP, abs=0.02)

    second = send(cell, [3], [-STEP])
    cell.run(1.5)
    end, third = angles(cell) + 0.3 * joint[3], send(cell, [0, 2], [0 * STEP, 0.3 * joint[3]])
    assert (cell.result_of(third).status, second[0].status) == ("reached", "replaced")
    assert angles(cell) == pytest.approx(end, abs=0.02)


@pytest.mark.parametrize(("speed", "words"), [(700, "in collision"), (3e4, "the limit is 2 turns")])
def test_a_swing_between_two_points_is_checked_whatever_its_timing(relearned, speed, words):
    cell, rest = cell_with(relearned, OFFSET_AND_WEAK), 0 * STEP
    result = cell.result_of(send(cell, [0, 0.019, 0.038], [rest] * 3, [rest, speed * np.eye(6)[1], rest]))
    assert result.status == "refused" and words in result.reason


@pytest.mark.release
def test_a_bad_trajectory_is_refused_with_its_reason_and_the_arm_holds(relearned):
    cell, joint = cell_with(relearned, SEIZED_BASE), np.eye(6)
    start = angles(cell)
    for times, steps, words in [
        ([3], [0.3 * joint[0]], "it moves j2n6s300_joint_1, which has seized"),
        ([0, 3], [0.3 * joint[3], 0 * STEP], "it starts far from the arm: j2n6s300_joint_4 is 0.30 rad"),
        ([20], [-4 * joint[2]], "j2n6s300_joint_3 is outside its range"),
        ([20], [2 * joint[1]], "it is in collision"),
    ]:
        result = cell.result_of(send(cell, times, steps))
        assert result.status == "refused" and words in result.reason
    with pytest.raises(InputError, match=r"its stamp is .* ahead of the joint states'"):
        send(cell, [3], [joint[3]], stamp=10**18)
    assert angles(cell) == pytest.approx(start, abs=0.005)
    assert cell.result_of(send(cell, [3], [joint[3]])).status == "reached"
