"""The analyses need a `Recording`, and no bag."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from armscout.analysis import audit, timing
from armscout.analysis.calibration import calibrate_recording, recover_task
from armscout.analysis.limits import limits
from armscout.recordings.recording import Recording, Source
from armscout.recordings.series import Series
from armscout.recordings.tracked_hand import TrackedHand
from rigs.bags import HOME, MS, NAMES

SWING = np.array([0.3, 0, 0, 0, 0, 0])


def swinging(task, period, count=40, effort=np.nan, **signals):
    stamps = np.arange(count) * period
    phases = stamps[:, None] / 1e9
    angles = HOME + SWING * np.sin(phases)
    states = Series(stamps, stamps, np.stack([angles, SWING * np.cos(phases), effort * angles], axis=1))
    source = Source(Path("nowhere"), "", NAMES, [], Counter())
    return Recording(source, NAMES, task.arm.profile, states, np.zeros(angles.shape, bool), **signals)


def test_joint_states_alone_can_be_audited(task):
    recording = swinging(task, 20 * MS)
    assert audit.audit(recording)["never_moved"] == NAMES[1:]
    assert timing.joint_states(recording)["rate_hz"] == pytest.approx(50)
    speed = next(row for row in limits(recording)["closest"] if row["limit"] == "speed")
    assert speed["of"] - speed["margin"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("period", "count", "effort", "cause"),
    [
        (20 * MS, 40, 0, "the efforts are all zero, and there is no torque_applied"),
        (500 * MS, 40, 1, "the joint states come at 2 Hz, which is too slow"),
        (10 * MS, 11, 1, "the torques never drove the arm for 0.12 s"),
    ],
)
def test_an_empty_diagnosis_says_why_each_signal_was_not_used(task, period, count, effort, cause):
    recording = swinging(task, period, count, effort, hand=TrackedHand(None, "/hand is in another frame"))
    problem = calibrate_recording(recording, recover_task(recording)).diagnosis.problem
    assert problem.startswith(cause) and problem.endswith("; /hand is in another frame")
