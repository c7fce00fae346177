"""What has changed between two recordings of one arm.

Against its own past, an arm shows differences that are far too small to be a fault against its model.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from armscout_calibration.diagnosis.dynamics.drives import DOUBTED, SINCE_A_BASELINE, weigh_drives
from armscout_calibration.diagnosis.dynamics.faults import (
    HEALTHY_GAIN,
    Findings,
    findings,
    leaves_rotors_out,
    ratios,
)
from armscout_calibration.diagnosis.dynamics.recorded import judged_joints
from armscout_calibration.diagnosis.questions import joint_words, numbers_of
from armscout_calibration.estimation.recorded_torques import refit
from armscout_calibration.estimation.torque_fit import ANY_STRENGTH, TorqueFit
from armscout_calibration.estimation.torque_terms import EARLY
from armscout_calibration.recorded.calibration import RecordedCalibration, calibrate
from armscout_calibration.recorded.prediction import baseline_errors
from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault, Kind, name_of

DEVIATIONS = 4.0  # standard deviations, beyond which a difference is a change
LEAST_PAYLOAD = 0.05  # of the arm's usual one. A UR10e's logs agree to 0.02.
NOTABLE_DRIFT = 0.08  # as a share of a joint's friction
LEAST_SHIFT = 0.25  # of the task's tolerance, by which the hand must have moved
GEOMETRIC: tuple[Kind, ...] = "encoder_offset", "bent_link"


class Change(NamedTuple):
    """One difference between two recordings of an arm."""

    text: str
    kind: Kind | None = None
    joint: int | None = None
    is_repair: bool = False
    size: float | None = None  # of a change in the dynamics, in the unit of its kind


class Comparison(NamedTuple):
    """All such differences, and what could not be compared."""

    changes: list[Change]
    left_out: list[str]  # what could not be compared, and why
    notes: list[str]  # differences that a healthy arm shows too
    errors: dict[str, float] | None  # N·m RMS of the later torques, by the model and by the earlier fit


def compare(now: RecordedCalibration, before: RecordedCalibration) -> Comparison:
    changes, left_out = list(_named_changes(now, before, ("seized",))), []
    if now.knows_geometry and before.knows_geometry:
        changes += list(_named_changes(now, before, GEOMETRIC)) or list(_hand_shift(now, before))
    else:
        left_out.append("the geometry, which needs the hand's position in both bags")
    new, old = _comparable_fits(now, before)
    if not (new and old and new.terms.has_gravity == old.terms.has_gravity):
        left_out.append(
            "the torques, which needs the same kind of efforts in both bags, or torque_applied in both"
        )
        return Comparison(changes, left_out, [], None)
    is_movable = now.calibrator.is_movable & before.calibrator.is_movable
    is_judged = judged_joints(new) & judged_joints(old) & is_movable
    if joints := numbers_of(is_movable & ~is_judged):
        left_out.append(
            f"the torques of {joint_words(joints)}, which one of the bags does not show well enough"
        )
    for number in numbers_of(is_judged & (new.units * old.units < 0)):
        changes.append(Change(f"the torque of joint {number} has changed its sign", "gain", number))
    if not new.windows.is_sliding.any():
        return Comparison(changes, left_out, [], None)
    new, found, notes = _since(now, new, old, is_judged)
    least = LEAST_PAYLOAD * new.terms.usual_payload
    for fault in (each for each in found.faults if each.kind != "payload" or abs(each.size) > least):
        changes.append(_change(fault, new, knows_geometry=now.knows_geometry))
    notes += [f"within what a healthy arm may show: {_change(each, new).text}" for each in found.doubtful]
    notes += [f"only for a part of the time: {_change(each, new).text}" for each in found.passing]
    return Comparison(changes, left_out, notes, baseline_errors(new, old))


def _comparable_fits(
    now: RecordedCalibration, before: RecordedCalibration
) -> tuple[TorqueFit | None, TorqueFit | None]:
    if now.applied and before.applied:
        return now.applied, before.applied
    if now.knows_geometry != before.knows_geometry:  # a calibrated geometry has other gravity torques
        now, before = (
            calibrate(each.task, replace(each.motion, hand=None, rewards=None)) for each in (now, before)
        )
    return now.efforts, before.efforts


def _named_changes(
    now: RecordedCalibration, before: RecordedCalibration, kinds: tuple[Kind, ...]
) -> Iterator[Change]:
    new, old = (
        {(fault.kind, fault.joint): fault for fault in calibration.diagnosis.faults if fault.kind in kinds}
        for calibration in (now, before)
    )
    for site, fault in new.items():
        if site not in old:
            yield Change(f"now {fault}", *site)
        elif fault.kind != "seized" and abs(fault.size - old[site].size) > _width(fault) + _width(old[site]):
            yield Change(f"now {fault}, where before {old[site]}", *site)
    travel = np.ptp(now.motion.angles.values, axis=0)
    for kind, joint in (site for site in old if site not in new):
        if kind != "seized" or travel[(joint or 0) - 1] > 0.05:  # or else nobody has asked it to move
            yield Change(f"{name_of(kind, joint)} is gone", kind, joint, is_repair=True)


def _width(fault: FoundFault) -> float:
    return max(fault.interval[1] - fault.interval[0], np.radians(0.25))


def _hand_shift(now: RecordedCalibration, before: RecordedCalibration) -> Iterator[Change]:
    angles = np.vstack([each.calibrator.posterior.measurements.angles for each in (now, before)])
    new, old = now.calibrator.model, before.calibrator.model
    shifts = np.linalg.norm(new.chain.hands(angles) - old.chain.hands(angles), axis=1)
    deviations = np.hypot(new.expected_errors(angles), old.expected_errors(angles))
    if (
        np.median(shifts - DEVIATIONS * deviations) > 0
        and np.median(shifts) > LEAST_SHIFT * now.task.tolerance
    ):
        moved = f"{1000 * np.median(shifts):.0f} mm"
        yield Change(
            f"at the same joint angles the hand is seen {moved} away: the arm or the camera has shifted"
        )


def _since(
    now: RecordedCalibration, new: TorqueFit, old: TorqueFit, is_judged: Array
) -> tuple[TorqueFit, Findings, list[str]]:
    """The later torques are fitted with the earlier fit as their prior, so the links' errors cancel."""
    terms, signal = old.terms, now.motion.efforts if old.terms.are_efforts else now.motion.applied
    assert signal
    each_joint = terms.by_joint(dict(enumerate(old.own.T)))
    later = old.posterior.widened(terms.any_friction() + terms.apart({EARLY: 1}))
    any_change = terms.any_load(ANY_STRENGTH) + terms.together(ANY_STRENGTH * each_joint)
    new = refit(new, old, later.widened(any_change), signal)
    inertias, frictions = (
        ratios(new, sums, sums @ old.posterior.mean, np.sqrt(old.posterior.variances(sums)))
        for sums in (new.usual_inertia(), new.usual_friction(loaded=True))
    )
    driven = np.flatnonzero(is_judged & (not leaves_rotors_out(old))).tolist()
    own = {joint: (inertias[joint], frictions[joint]) for joint in driven}
    drives = weigh_drives(own, SINCE_A_BASELINE)
    strengths = np.full(len(is_judged), HEALTHY_GAIN)
    strengths[
        [
            joint
            for joint, drive in drives.items()
            if drive.fault.kind == "gain" and drive.probability > DOUBTED
        ]
    ] = ANY_STRENGTH
    healthy = [later.widened(terms.together(strengths[:, None] * each_joint))]
    found, notes = findings(new, is_judged, drives, healthy, None), []
    factors = [friction.value for joint, (_, friction) in own.items() if drives[joint].probability < 0.5]
    if factors and max(abs(np.log(factors))) > NOTABLE_DRIFT:
        notes.append(
            f"the joints have {min(factors):.2f} to {max(factors):.2f} times their earlier friction, "
            "as a warmer or a colder arm has"
        )
    return new, found, notes


def _change(fault: FoundFault, fit: TorqueFit, *, knows_geometry: bool = True) -> Change:
    kind, number, size = fault.kind, fault.joint, fault.size
    as_motor, as_friction = "delivers {:.0%} of its earlier torque", "has {:.2f} times its earlier friction"
    if kind == "payload":
        text = f"the hand carries {abs(size):.2f} kg {'more' if size > 0 else 'less'}"
        by_model = ", if the model's masses are right" * fit.has_other_units
        return Change(text + by_model, kind, is_repair=size < 0, size=size)
    if kind == "torque_bias":
        text = f"the torque bias of joint {number} has changed by {size:+.2f} N·m"
        is_sure = knows_geometry or not fit.terms.are_efforts
        return Change(text if is_sure else f"{text}, or else an encoder has shifted", kind, number, size=size)
    likely, other = (as_motor, as_friction) if kind == "gain" else (as_friction, as_motor)
    text = f"joint {number} {likely.format(size)}" + f", or else {other.format(1 / size)}" * bool(
        fault.look_alikes
    )
    return Change(text, kind, number, size=size)
