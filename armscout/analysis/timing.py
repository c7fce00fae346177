"""A recording's rates, gaps and delays. Stamps are on the driver's clock, and arrivals on the recorder's."""

import numpy as np

from armscout.analysis.result import Figures
from armscout.recordings.recording import Recording
from armscout.recordings.series import SAME_MOMENT, Series
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS

MILLISECOND = NANOSECONDS / 1000
GAP = 2.5  # usual periods
LEAST_ARRIVAL_GAP = 50 * MILLISECOND  # a recorder hears in bursts, even on an idle machine
SAME_CLOCK = NANOSECONDS  # between a stamp and its recording
SLIP = 20 * MILLISECOND  # by which the least delay may change before the clocks count as two


def joint_states(recording: Recording) -> Figures:
    figures = (rate(recording.states) or {}) | _arrivals(recording)
    figures["clock_slip_ms"] = _slip(recording) / MILLISECOND or None
    return figures | {"too_slow": _too_slow(recording, figures)}


def rate(series: Series) -> Figures | None:
    if len(series) < 2:
        return None
    periods = np.diff(series.stamps)
    return {
        "count": len(series),
        "duration_s": float(periods.sum() / NANOSECONDS),
        "rate_hz": float(NANOSECONDS / periods.mean()),
        "gaps": int((periods > GAP * np.median(periods)).sum()),
        "longest_gap_ms": float(periods.max() / MILLISECOND),
    }


def delays(recording: Recording) -> Figures:
    """As the recorder saw them."""
    states = recording.states
    found = {"stamp_to_recorder": _ages(recording)}
    for name, answers in {
        "state_to_request": recording.requests,
        "state_to_torque": recording.applied,
    }.items():
        rows, is_found = states.find(answers.stamps, SAME_MOMENT)
        found[name] = (answers.heard - states.heard[rows])[is_found][1:]  # the first waits for the guard
    return {name: _spread(each / MILLISECOND) for name, each in found.items()}


def _arrivals(recording: Recording) -> Figures:
    """In lock-step the simulator waits for the others, so a pause is no gap."""
    if recording.is_in_lockstep or recording.is_table:
        return dict.fromkeys(["arrival_gaps", "longest_arrival_gap_ms"])
    pauses = np.diff(np.sort(recording.states.heard))
    longest_usual = max(GAP * np.median(np.diff(recording.states.stamps)), LEAST_ARRIVAL_GAP)
    return {
        "arrival_gaps": int((pauses > longest_usual).sum()),
        "longest_arrival_gap_ms": float(pauses.max() / MILLISECOND),
    }


def _ages(recording: Recording) -> Array:
    """ns from each stamp to its arrival. None at all if their clock is another, or has slipped."""
    ages = recording.states.heard - recording.states.stamps
    is_comparable = recording.is_stamped and np.percentile(np.abs(ages), 90) < SAME_CLOCK
    is_a_delay = is_comparable and not (recording.is_in_lockstep or recording.is_table or _slip(recording))
    return np.asarray(ages if is_a_delay else ages[:0])


def _slip(recording: Recording) -> float:
    """ns that the stamps lost on the recorder's clock, or 0. A delay passes, and a slip stays."""
    if recording.is_in_lockstep or not recording.is_stamped:
        return 0.0
    ages = recording.states.heard - recording.states.stamps
    first, *_, last = (float(part.min()) for part in np.array_split(ages, min(len(ages), 20)))
    # A simulator's clock starts as the wall clock, and may have slipped before the recording began.
    slip = last if recording.is_simulated and abs(first) < 60 * NANOSECONDS else last - first
    return slip if abs(slip) > SLIP else 0.0


def _too_slow(recording: Recording, figures: Figures) -> list[str] | None:
    """Why the guard would not drive a physical arm on this feedback. None if the profile does not say."""
    profile = recording.profile
    if not (profile and profile.hardware):
        return None
    is_servoed = recording.task.arm.is_servoed if recording.task else len(recording.reference) > 0
    hardware = profile.hardware.for_servos() if is_servoed else profile.hardware
    least_rate, most_delay = hardware.min_feedback_rate, 1000 * hardware.max_feedback_delay
    usual_rate, reasons = NANOSECONDS / np.median(np.diff(recording.states.stamps)), []
    pause = max(figures["longest_gap_ms"], figures["longest_arrival_gap_ms"] or 0)
    if usual_rate < 0.98 * least_rate:
        reasons.append(f"it comes at {usual_rate:.0f} Hz, and the guard needs {least_rate:g} Hz")
    elif pause > (timeout := 1000 * profile.safety.state_timeout):
        reasons.append(f"it paused for {pause:.0f} ms, and the guard halts the arm after {timeout:g} ms")
    delay = _spread(_ages(recording) / MILLISECOND)
    if delay and delay["median"] > most_delay:
        reasons.append(
            f"it arrives {delay['median']:.0f} ms after its stamp, and the check allows {most_delay:g} ms"
        )
    return reasons


def _spread(values: Array) -> Figures | None:
    if not len(values):
        return None
    return dict(zip(("median", "p99", "max"), np.percentile(values, [50, 99, 100]).tolist(), strict=True))
