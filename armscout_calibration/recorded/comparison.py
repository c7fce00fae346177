"""What has changed between two recordings of one arm.

Against its own past, an arm shows differences that are far too small to be a fault against its model.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from armscout_calibration.diagnosis.dynamics import LEAST_FRICTION, bias_and_payload
from armscout_calibration.diagnosis.efforts import leaves_rotors_out
from armscout_calibration.diagnosis.joints import resistances
from armscout_calibration.diagnosis.questions import joint_words, numbers_of
from armscout_calibration.diagnosis.torques import judged_joints
from armscout_calibration.estimation.dynamics import DRY, INERTIA, VISCOUS
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.recorded.calibration import RecordedCalibration, calibrate
from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault, Kind, name_of

DEVIATIONS = 4.0  # standard deviations, beyond which a difference is a change
LEAST_CHANGE = 0.12  # as a share, of an inertia or a friction
LEAST_SHIFT = 0.25  # of the task's tolerance, by which the hand must have moved
GEOMETRIC: tuple[Kind, ...] = "encoder_offset", "bent_link"


class Change(NamedTuple):
    """One difference between two recordings of an arm."""

    text: str
    kind: Kind | None = None
    joint: int | None = None
    is_repair: bool = False


class Comparison(NamedTuple):
    """All such differences, and what could not be compared."""

    changes: list[Change]
    left_out: list[str]  # what could not be compared, and why


def compare(now: RecordedCalibration, before: RecordedCalibration) -> Comparison:
    changes, left_out = list(_named_changes(now, before, ("seized",))), []
    if now.knows_geometry and before.knows_geometry:
        changes += list(_named_changes(now, before, GEOMETRIC)) or list(_hand_shift(now, before))
    else:
        left_out.append("the geometry, which needs the hand's position in both bags")
    fits = _comparable_fits(now, before)
    if fits[0] and fits[1]:
        task, is_movable = now.task, now.calibrator.is_movable & before.calibrator.is_movable
        is_judged = judged_joints(task, fits[0]) & judged_joints(task, fits[1]) & is_movable
        changes += _dynamic_changes(now, fits[0], fits[1], np.flatnonzero(is_judged).tolist())
        if joints := numbers_of(is_movable & ~is_judged):
            left_out.append(
                f"the torques of {joint_words(joints)}, which one of the bags does not show well enough"
            )
    else:
        left_out.append("the torques, which needs efforts in both bags, or torque_applied in both")
    return Comparison(changes, left_out)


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


def _dynamic_changes(
    calibration: RecordedCalibration, new: TorqueFit, old: TorqueFit, joints: list[int]
) -> Iterator[Change]:
    task, strengths = calibration.task, np.ones(len(new.scatter))
    was_reversed, is_reversed = (
        (fit.dynamics.is_reversed | (np.asarray(fit.signs) < 0)) for fit in (old, new)
    )
    for joint in (each for each in joints if was_reversed[each] != is_reversed[each]):
        yield Change(f"the torque of joint {joint + 1} has changed its sign", "gain", joint + 1)
    for joint in () if leaves_rotors_out(new) or leaves_rotors_out(old) else joints:
        change, strengths[joint] = _of_motion(new, old, joint, resistances(task)[joint])
        yield from [change] if change else []
    differences = new.dynamics.mean * strengths[:, None] - old.dynamics.mean
    covariances = new.dynamics.covariances() + old.dynamics.covariances()
    for sign, words in (1, "more"), (-1, "less"):  # a payload is sought only above zero
        loads = bias_and_payload(
            sign * differences, covariances, dict.fromkeys(joints), task.law.envelope.max_torque
        )
        if loads and loads[0].kind == "payload":
            yield Change(f"the hand carries {loads[0].size:.2f} kg {words}", "payload", is_repair=sign < 0)
            break
    for bias in (each for each in loads if each.kind == "torque_bias"):
        text = f"the torque bias of joint {bias.joint} has changed by {sign * bias.size:+.2f} N·m"
        is_sure = new.gravity_scale is None or calibration.knows_geometry
        yield Change(
            text if is_sure else f"{text}, or else an encoder has shifted", "torque_bias", bias.joint
        )


def _of_motion(new: TorqueFit, old: TorqueFit, joint: int, resistance: float) -> tuple[Change | None, float]:
    """And the motor's strength, over its earlier one. A weaker motor seems to raise both by as much."""
    of_inertia, of_friction = np.zeros((2, new.dynamics.mean.shape[1]))
    of_inertia[INERTIA], of_friction[[DRY, VISCOUS]] = 1, (1, resistance)
    inertia, inertia_deviation = _log_ratio(new, old, joint, of_inertia)
    friction, friction_deviation = _log_ratio(new, old, joint, of_friction)
    number = joint + 1
    if abs(friction) < max(DEVIATIONS * friction_deviation, LEAST_CHANGE):
        if abs(inertia) < max(DEVIATIONS * inertia_deviation, 2 * LEAST_CHANGE):
            return None, 1
        return Change(
            f"joint {number} seems to have {np.exp(inertia):.2f} times its earlier inertia", None, number
        ), 1
    as_motor = f"joint {number} delivers {np.exp(-friction):.0%} of its earlier torque"
    as_friction = f"joint {number} has {np.exp(friction):.2f} times its earlier friction"
    misfits = {as_motor: abs(inertia - friction), as_friction: abs(inertia)}
    likely, other = sorted(misfits, key=misfits.__getitem__)
    is_clear = misfits[other] > 2 * np.hypot(inertia_deviation, LEAST_CHANGE / 4)
    text = likely if is_clear else f"{likely}, or else {other.split(' ', 2)[2]}"
    if likely is as_motor:
        return Change(text, "gain", number), float(np.exp(-friction))
    return Change(text, "friction", number), 1


def _log_ratio(new: TorqueFit, old: TorqueFit, joint: int, weights: Array) -> tuple[float, float]:
    """Of a weighted sum of the joint's coefficients, and its standard deviation."""
    values = np.maximum([fit.dynamics.mean[joint] @ weights for fit in (new, old)], LEAST_FRICTION)
    variances = [weights @ fit.dynamics.covariances()[joint] @ weights for fit in (new, old)]
    return float(np.log(values[0] / values[1])), float(np.sqrt((variances / values**2).sum()))
