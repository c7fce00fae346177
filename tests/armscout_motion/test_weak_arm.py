"""An arm that is too weak for a part of its workspace says so, and is not taken for a changed one."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from rigs import work_trials as trials
from rigs.work import WorkCell
from tests.armscout_motion.test_goals import at

WEAK_AND_LADEN = "[{kind: gain, joint: 2, size: 0.55}, {kind: payload, size: 0.5}]"
PATIENCE = 1.0  # s for which the hand may be behind before a result says why


@pytest.mark.release
def test_an_arm_that_stands_where_a_joint_cannot_lift_it_first_unloads_that_joint():
    cell = WorkCell("random:3", 1018).ready()  # a payload, and friction in joint 2
    assert not cell.truth.can_take(cell.plant.exact_state().position)
    pose = cell.truth.pose(np.array([4.7, 2.5, 1.4, 4.2, 1.4, 1.3]))
    assert trials.attempt(cell, at(*pose.position))["is_there"]
    assert not (cell.seen("changed") or cell.contacts)


@pytest.mark.release
def test_a_circle_that_it_cannot_lift_itself_round_is_refused_with_the_reason(smooth):
    cell = smooth(WEAK_AND_LADEN)
    errors, results = trials.circle_errors(cell, np.array([0, -0.6, 0.35]), [1, 0, 0], laps=0.8)
    cell.result_of(results[-1])
    assert {len(each) for each in results} == {1}
    refusals = {each.reason for [each] in results if each.status == "refused"}
    assert refusals and all("joint_2 is too weak to lift the arm" in each for each in refusals)

    sent = np.arange(len(results)) / trials.CIRCLE_RATE
    seconds = trials.CATCHING_UP + np.arange(len(errors)) * cell.task.arm.period
    is_behind = np.interp(sent, seconds, errors, left=0) > cell.task.tolerance
    is_told = np.array([each.status in ("refused", "stopped") for [each] in results])
    readings = round(PATIENCE * trials.CIRCLE_RATE)
    is_long_behind = minimum_filter1d(is_behind, readings)
    assert is_long_behind.any() and maximum_filter1d(is_told, readings)[is_long_behind].all()

    assert trials.attempt(cell, at(0, -0.35, 0.4))["is_there"]
    assert not (cell.seen("changed") or cell.contacts) and cell.guard.passes_requests
