"""Hands a recording to the calibration."""

from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from armscout.analysis.result import Missing, require_real_motion
from armscout.recordings.recording import Recording
from armscout.recordings.series import ABSURD, Series
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_calibration.measurements.touches import Touch
from armscout_calibration.recorded.calibration import RecordedCalibration, calibrate
from armscout_calibration.touching.faces import faces_of
from armscout_calibration.touching.record import TouchRecord
from armscout_core.config.run_config import OWN_RECOVER_TASK, TaskConfig
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError
from armscout_core.kinematics.outline import Outline
from armscout_core.tasks.recover import RecoverTask
from armscout_core.tasks.registry import load_arm_task

LEAST_STATES = 10


def task_of(profile: RobotProfile, **settings: object) -> RecoverTask:
    config = TaskConfig(task=OWN_RECOVER_TASK if profile.reach else "jaco-recover")
    return RecoverTask.of(load_arm_task(config.model_copy(update=settings), None, profile))


def recover_task(recording: Recording) -> RecoverTask:
    """For the recorded arm, with the joints that its run had locked."""
    profile = recording.profile
    if profile is None:
        raise Missing("no shipped profile has these joints; give one with --robot")
    if recording.task and recording.task.scene:
        raise Missing("the arm handles an object, whose forces would pass for faults")
    locks = recording.runs[0].config.model_dump(include={"locked", "locked_at"}) if recording.runs else {}
    try:
        return task_of(profile, **locks)
    except InputError as error:
        raise Missing(f"it needs a Jaco, or a profile with a reach section: {error}") from error


def calibrate_recording(
    recording: Recording, task: RecoverTask, *, with_torques: bool = True
) -> RecordedCalibration:
    """If the controller noticed a change in its arm, only what follows the last one counts."""
    require_real_motion(recording)
    changes = [float(recording.seconds(event.stamp)) for event in recording.named("changed")]
    start = max(changes, default=0.0)
    motion = replace(_motion(recording, start), touches=_touches(recording, task))
    if len(motion.angles) < LEAST_STATES:
        after = f" after the arm changed at {start:.0f} s" * bool(changes)
        raise Missing(f"it has fewer than {LEAST_STATES} joint states{after}")
    calibration = calibrate(task, motion if with_torques else replace(motion, applied=None, efforts=None))
    if changes:
        calibration.diagnosis.notes.append(
            f"the controller noticed a change at {start:.0f} s; only the rest is judged"
        )
    return calibration


def signal_warnings(recording: Recording, motion: RecordedMotion) -> list[str]:
    """What was odd about the signals that a calibration used, beyond the reader's own warnings."""
    warnings = [motion.hand_problem] if motion.hand and motion.hand_problem else []
    if motion.efforts_problem and motion.applied and not recording.task:
        warnings.append(f"{motion.efforts_problem}, so only the applied torques are used")
    return warnings


def _motion(recording: Recording, start: float) -> RecordedMotion:
    seconds = recording.seconds(recording.states.stamps)
    rows = slice(int(np.searchsorted(seconds, start)), None)

    def signal(series: Series | None) -> Signal | None:
        if series is None:
            return None
        whole = Signal(recording.seconds(series.stamps), series.values).between(start, seconds[-1] + 1e-9)
        return whole if len(whole) > 1 else None

    efforts, efforts_problem = _efforts(recording)
    return RecordedMotion(
        angles=Signal(seconds[rows], recording.position[rows]),
        velocities=recording.smooth_velocity()[rows],
        is_driven=recording.is_in_mode("passing", "holding", "checking")[rows],
        applied=signal(recording.applied),
        efforts=signal(efforts),
        efforts_problem=efforts_problem,
        commands=signal(recording.reference),
        hand=signal(_beside_states(recording, recording.hand.series)),
        hand_problem=recording.hand.remark,
        is_hand_in_base=recording.hand.is_in_base,
        practice_goals=signal(recording.practice_goals),
        rewards=signal(recording.rewards),
        pulsed_reversed=_pulsed_reversed(recording),
    )


def _touches(recording: Recording, task: RecoverTask) -> tuple[Touch, ...]:
    """Those of its last practice."""
    starts = [event for event in recording.named("episode_start") if event.values.get("phase") == "training"]
    began = max((event.stamp for event in starts + recording.named("changed")), default=0)
    events = [
        each for each in recording.named("touch") if each.values.get("in_practice") and each.stamp >= began
    ]
    if not events:
        return ()
    faces, outline = (
        {face.name: face for face in faces_of(task.arm.profile)},
        Outline(task.arm.profile, task.links),
    )
    touches = []
    for event in events:
        try:
            record = TouchRecord.model_validate(event.values)
        except ValidationError as error:
            raise Missing(f"a touch in it is malformed: {error.errors()[0]['msg']}") from error
        if record.face not in faces or {len(record.angles), len(record.directions)} != {len(task.home)}:
            raise Missing(f"it touched {record.face!r} with another profile; give that one with --robot")
        touches.append(record.measurement(faces[record.face], task.arm.chain, outline))
    return (sum(touches[1:], touches[0]).without_untested_sides(),)


def _pulsed_reversed(recording: Recording) -> tuple[int, ...]:
    listed = [event.values["reversed"] for event in recording.named("guard") if "reversed" in event.values]
    latest = listed[-1] if listed and isinstance(listed[-1], list) else []
    return tuple(joint for joint in range(1, len(recording.names) + 1) if joint in latest)


def _beside_states(recording: Recording, series: Series | None) -> Series | None:
    """Without the readings that fall in a gap of the joint states."""
    period = int(np.median(np.diff(recording.states.stamps)))
    return series[recording.states.find(series.stamps, period)[1]] if series else None


def _efforts(recording: Recording) -> tuple[Series | None, str | None]:
    """Or else what is wrong with them."""
    states, efforts = recording.states, recording.effort
    is_finite = np.abs(efforts) < ABSURD
    if (is_lost := is_finite.mean(axis=0) < 0.5).any():  # such a joint is treated like one that reads zero
        efforts, is_finite = np.where(is_lost, 0.0, efforts), is_finite | is_lost
    is_whole = is_finite.all(axis=1)
    if is_lost.all() or is_whole.mean() < 0.5:
        return None, "the efforts are absent or not finite"
    rows = slice(None) if is_whole.all() else is_whole
    if not np.ptp(efforts[rows], axis=0).any():
        return None, "the efforts never change" if efforts[rows].any() else "the efforts are all zero"
    return Series(states.stamps[rows], states.heard[rows], efforts[rows]), None
