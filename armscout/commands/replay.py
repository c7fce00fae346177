"""`armscout replay`: runs each evaluation that a recording allows."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from armscout.analysis import audit, timing
from armscout.analysis.calibration import calibrate_recording, recover_task, signal_warnings
from armscout.analysis.diagnosis import changes_since, diagnosis_fields, effort_prediction, servo_gaps
from armscout.analysis.drift import drift
from armscout.analysis.limits import limits
from armscout.analysis.matched_simulator import Match, match_simulator
from armscout.analysis.off_policy import estimate
from armscout.analysis.regression import Regression, regression
from armscout.analysis.result import Figures, Missing
from armscout.commands.replay_poses import replay_poses
from armscout.drafting.plain import is_model, open_robot
from armscout.recordings.bag.reader import read_bag
from armscout.recordings.opening import is_bag, read_data, scale_efforts
from armscout.recordings.policy import open_bag
from armscout.recordings.recording import Recording
from armscout.recordings.table.table import Table
from armscout.reports.calibration.summary import calibration_report
from armscout.reports.replay import summary
from armscout.reports.replay.files import ALWAYS_WRITTEN, write_report
from armscout.reports.replay.verdict import verdict
from armscout.reports.report import Report
from armscout.reports.saving import require_room
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError, warn

T = TypeVar("T")
NO_POLICY, NO_BASELINE = Missing("it needs a --policy"), Missing(summary.NO_BASELINE)


def replay(
    bag: Path,
    policy: Path | None,
    out: Path | None,
    topic: str | None,
    robot: str | None,
    tolerance: float,
    min_agreement: float | None,
    hand_topic: str | None = None,
    baseline: Path | None = None,
    *,
    hand: str | None = None,
    columns: str | None = None,
    effort_unit: str | None = None,
    socket_distance: float | None = None,
) -> Figures:
    """An evaluation that cannot run has only `missing`, the reason."""
    if math.isnan(tolerance + (min_agreement or 0)):
        raise InputError("--tolerance and --min-agreement must be numbers")
    if out:
        require_room(out, ALWAYS_WRITTEN)
    if not robot:
        _refuse("--robot, whose link it names", hand=hand)
    if bag.exists() and not is_bag(bag):
        _refuse(
            f"a bag with its episodes, and {bag} is not a bag", policy=policy, min_agreement=min_agreement
        )
    profile = open_robot(robot, hand) if robot else None
    recording, run = (
        open_bag(bag, policy, topic, profile, hand_topic)
        if policy
        else (read_data([bag], profile, columns, topic, hand_topic), None)
    )
    if isinstance(recording, Table):
        assert profile and robot
        _refuse(f"a motion, and {bag} has separate poses", baseline=baseline, effort_unit=effort_unit)
        may_choose_hand = is_model(robot) and not hand
        return replay_poses(recording, profile, socket_distance, out, may_choose_hand=may_choose_hand)
    _refuse(f"a table of sockets, and {bag} is a motion", socket_distance=socket_distance)
    earlier = _open_baseline(baseline, recording, profile, hand_topic, columns) if baseline else None
    for each in filter(None, (recording, earlier)):
        scale_efforts(each, effort_unit)
        if out and out.resolve().is_relative_to(each.source.path.resolve()):
            kind = "dataset" if each.is_table else "bag"
            raise InputError(f"--out lies in the {kind} {each.source.path}, which must not change")
    compared = _tried(lambda: regression(recording, run, tolerance, min_agreement)) if run else NO_POLICY
    if min_agreement is not None and isinstance(compared, Missing):
        raise InputError(f"--min-agreement cannot be judged: {compared}")
    calibration = _tried(lambda: calibrate_recording(recording, recover_task(recording)))
    match = _tried(lambda: match_simulator(recording, _given(calibration)))
    before = _tried(lambda: _calibrate_baseline(earlier, _given(calibration))) if earlier else NO_BASELINE
    evaluations = {
        "baseline": _tried(lambda: _changes(earlier, _given(before), _given(calibration)))
        if earlier
        else before,
        "efforts": _tried(lambda: effort_prediction(_given(calibration))),
        "servos": _tried(lambda: servo_gaps(_given(calibration))),
        "matched_simulator": match.figures if isinstance(match, Match) else match,
        "limits": _tried(lambda: limits(recording)),
        "regression": compared.figures if isinstance(compared, Regression) else compared,
        "drift": _tried(lambda: drift(recording, run.arm_task if run else recording.task)),
        "estimate": _tried(lambda: estimate(recording, run)) if run else NO_POLICY,
    }
    warnings = _warnings(recording, calibration)
    warnings += [f"in the baseline, {text}" for text in (_warnings(earlier, before) if earlier else [])]
    result = _about(recording, warnings) | {"policy": policy and str(policy)} | diagnosis_fields(calibration)
    result |= {
        name: {"missing": str(got)} if isinstance(got, Missing) else got for name, got in evaluations.items()
    }
    result |= {"verdict": verdict(result), "report": None}
    warn(warnings)
    if out:
        result["report"] = str(
            write_report(out, result, recording, _or_none(compared), _or_none(calibration), _or_none(match))
        )
    return result


def report_of(result: Figures) -> Report:
    if "poses" in result:
        return calibration_report(result | {"data": [result["bag"]]})
    return summary.replay_report(result)


def _refuse(needed: str, **flags: object) -> None:
    """Any of these that was given."""
    for flag in (flag for flag, value in flags.items() if value is not None):
        raise InputError(f"--{flag.replace('_', '-')} needs {needed}")


def _open_baseline(
    path: Path, recording: Recording, robot: RobotProfile | None, hand_topic: str | None, columns: str | None
) -> Recording:
    """By the same topics or columns, where it has them."""
    try:
        earlier = (
            read_bag(path, None, robot, recording.profile, hand_topic, like=recording.source.topic)
            if is_bag(path)
            else read_data([path], recording.profile, columns)
        )
    except InputError as error:
        raise InputError(f"--baseline: {error}") from error
    if isinstance(earlier, Table):
        raise InputError(f"--baseline needs a motion, and {path} has separate poses")
    if earlier.names != recording.names:
        raise InputError(
            f"--baseline: {earlier.source.path} is of an arm with other joints than {recording.source.path}"
        )
    return earlier


def _calibrate_baseline(earlier: Recording, now: RecordedCalibration) -> RecordedCalibration:
    """Both bags are judged by the later one's model."""
    try:
        return calibrate_recording(earlier, now.task)
    except Missing as reason:
        raise Missing(f"the baseline cannot be judged: {reason}") from reason


def _changes(earlier: Recording, before: RecordedCalibration, now: RecordedCalibration) -> Figures:
    return {"bag": str(earlier.source.path)} | changes_since(before, now)


def _warnings(recording: Recording, calibration: RecordedCalibration | Missing) -> list[str]:
    of_signals = [] if isinstance(calibration, Missing) else signal_warnings(recording, calibration.motion)
    return recording.warnings + of_signals


def _about(recording: Recording, warnings: list[str]) -> Figures:
    source = recording.source
    flaws = {kind: source.flaws[kind] for kind in ("out_of_order", "repeated", "malformed")}
    states = {"topic": source.topic, "names": source.joint_names} | timing.joint_states(recording) | flaws
    return {
        "bag": str(source.path),
        "robot": recording.profile and recording.profile.name,
        "runs": [
            each.config.model_dump(mode="json", include={"agent", "task", "seed"})
            | {"locked": each.task.damage.locked_numbers}
            for each in recording.runs
        ],
        "warnings": warnings,
        "joint_states": states,
        "audit": audit.audit(recording),
    }


def _tried(evaluate: Callable[[], T]) -> T | Missing:
    try:
        return evaluate()
    except Missing as reason:
        return reason


def _given(part: T | Missing) -> T:
    if isinstance(part, Missing):
        raise part
    return part


def _or_none(part: T | Missing) -> T | None:
    return None if isinstance(part, Missing) else part
