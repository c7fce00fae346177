"""Seizures by a recorded position reference, on an arm that reports no torques."""

import numpy as np
import pytest

from armscout_calibration.diagnosis.seizures import find_seized
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from tests.helpers import recover_task

SECONDS, ELBOW = np.arange(0, 24, 1 / 30), 2
DELAY, SAG = 0.13, 0.04  # s and rad, as on a hobby arm


@pytest.fixture(scope="module")
def task():
    return recover_task()


def sweep(seconds):
    return 0.5 * np.sin(0.6 * seconds)


def judge(
    task, told, stuck_from=np.inf, within=(-np.inf, np.inf), middle=0.0, dead_band=0.0, turns=0, halt=np.inf
):
    """The elbow's reference is `told`, and the others sweep. Returns where it seized, and the questions."""

    def reference(seconds):
        turned = np.outer(sweep(seconds), np.ones(6))
        turned[:, ELBOW] = middle + told(seconds)
        return task.home + turned

    angles = reference(np.minimum(SECONDS, halt) - DELAY) - SAG
    own = reference(np.minimum(SECONDS, stuck_from) - DELAY)[:, ELBOW] - SAG
    angles[:, ELBOW] = np.clip(own, *(task.home[ELBOW] + np.array(within)))
    for row in range(1, len(angles)):
        angles[row] = np.clip(angles[row - 1], angles[row] - dead_band, angles[row] + dead_band)
    motion = RecordedMotion(
        Signal(SECONDS, angles),
        np.gradient(angles, SECONDS, axis=0),
        np.ones(len(SECONDS), bool),
        commands=Signal(SECONDS, reference(SECONDS) + 2 * np.pi * turns),
    )
    seized_at, questions = find_seized(task, motion, None)
    assert np.isnan(np.delete(seized_at, ELBOW)).all()
    return seized_at[ELBOW] - task.home[ELBOW], [each.text for each in questions]


@pytest.mark.parametrize(
    ("told", "stuck_from"),
    [(sweep, 0.0), (sweep, 10.5), (sweep, 18.5), (lambda seconds: sweep(seconds) ** 2, 0.0)],
    ids=["throughout", "from the middle", "and will not go back", "one way, with nothing met"],
)
def test_a_joint_that_does_not_follow_its_reference_has_seized(task, told, stuck_from):
    angle, questions = judge(task, told, stuck_from)
    assert angle == pytest.approx(told(stuck_from - DELAY) - SAG) and not questions


@pytest.mark.parametrize("turns", [0, 1])
def test_one_that_is_told_to_stay_is_not_judged(task, turns):
    angle, [question] = judge(task, np.zeros_like, turns=turns)
    assert np.isnan(angle) and "the reference kept joint 3 still" in question


def test_one_that_runs_into_something_or_lies_at_its_stop_is_an_open_question(task):
    lowest = task.arm.profile.joints[ELBOW].range[0] - task.home[ELBOW]
    for angle, [question] in (
        judge(task, lambda seconds: seconds / 40, within=(-1, 0.3)),
        judge(task, lambda seconds: -(sweep(seconds) ** 2), 0.0, middle=lowest + 0.1),
    ):
        assert np.isnan(angle) and "joint 3 did not follow its reference one way" in question


def test_an_arm_that_stops_as_a_whole_has_no_seized_joint(task):
    angle, [question] = judge(task, sweep, stuck_from=10.5, halt=10.5)
    assert np.isnan(angle) and "the whole arm may have been stopped" in question


def test_a_late_start_a_pause_and_a_soft_controller_are_no_seizure(task):
    for angle, questions in (
        judge(task, lambda seconds: 0.5 * (seconds > SECONDS[-1] - DELAY)),
        judge(task, lambda seconds: sweep(np.minimum(seconds, 10))),
        judge(task, lambda seconds: 0.36 * sweep(seconds), dead_band=0.2),
    ):
        assert np.isnan(angle) and not questions
