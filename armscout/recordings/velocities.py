"""A driver's velocities, checked against how its angles change."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from armscout.recordings.listing import listed
from armscout.recordings.series import ABSURD, POSITION, VELOCITY, Series
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS

SPAN, LONG_SPAN = 0.5, 5.0  # s over which the two are compared, and the same for a joint that creeps
MOST_STATES = 200_000  # from the start of the motion
LEAST_TURN, LEAST_SPANS = 0.01, 10  # rad in a span, and such spans, from which a joint shows its unit
AS_GIVEN = 0.3  # the share by which a driver's filter or a slow rate can put right velocities off
SAME = 0.15  # the share by which two scales may differ
UNITS = {"deg/s": 180 / np.pi, "rpm": 30 / np.pi, "rev/s": 0.5 / np.pi, "mrad/s": 1000.0}  # for each rad/s


def repair_velocities(states: Series, names: list[str], *, check_units: bool) -> tuple[Array, list[str]]:
    """Makes them all rad/s, in place. Returns which (N, n) came from the angles, and the warnings."""
    seconds = (states.stamps - states.stamps[0]) / NANOSECONDS
    angles, velocities = states.values[:, POSITION], states.values[:, VELOCITY]
    velocities[~(np.abs(velocities) < ABSURD)] = np.nan
    warnings = _convert_units(seconds, angles, velocities, names) if check_units else []
    if (is_absent := np.isnan(velocities)).any():
        velocities[is_absent] = np.gradient(np.unwrap(angles, axis=0), seconds, axis=0)[is_absent]
        warnings.append("velocities are missing, so they were computed from the angles")
    return is_absent, warnings


def _convert_units(seconds: Array, angles: Array, velocities: Array, names: list[str]) -> list[str]:
    """Makes the velocities (N, n) rad/s in place, or NaN where no factor does. Returns the warnings."""
    scales = np.array([_scale(seconds, *own) for own in zip(angles.T, velocities.T, strict=True)])
    if np.isnan(scales).all():
        return []
    # A joint that hardly moved has the unit of most others.
    scales[np.isnan(scales)] = np.nanquantile(scales, 0.5, method="lower")
    joints: dict[str, list[str]] = {}
    for joint in np.flatnonzero(scales != 1):
        velocities[:, joint] /= scales[joint] or np.nan
        joints.setdefault(_words(float(scales[joint])), []).append(names[joint])
    return [f"the velocities{f' of {listed(own)}' * (own != names)} {words}" for words, own in joints.items()]


def _scale(seconds: Array, angles: Array, velocities: Array, length: float = SPAN) -> float:
    """The reported over the true. 0 if no one factor fits, and NaN if the joint does not show it."""
    period = float(np.median(np.diff(seconds[:MOST_STATES])))
    span = max(round(length / period), 1)
    start = max(int((np.abs(angles - angles[0]) > LEAST_TURN).argmax()) - span, 0)
    seconds, angles, velocities = (each[start:][:MOST_STATES] for each in (seconds, angles, velocities))
    travel, angles = cumulative_trapezoid(np.nan_to_num(velocities), seconds, initial=0), np.unwrap(angles)
    # A span with a gap or a missing velocity tells nothing.
    flaws = np.cumsum(np.isnan(velocities) | (np.diff(seconds, prepend=seconds[0]) > 2.5 * period))
    is_whole = flaws[span:] == flaws[:-span]
    true, reported = ((each[span:] - each[:-span])[is_whole] for each in (angles, travel))
    is_brisk = np.abs(true) > LEAST_TURN
    if is_brisk.sum() < LEAST_SPANS:
        return np.nan if length == LONG_SPAN else _scale(seconds, angles, velocities, LONG_SPAN)
    is_brisk &= np.abs(true) >= np.median(np.abs(true[is_brisk]))
    ratios = reported[is_brisk] / true[is_brisk]
    if np.mean(np.abs(ratios - 1) < AS_GIVEN) > 0.75:
        return 1.0
    scale = float(np.median(ratios))
    if not scale or np.abs(reported / scale - true).max() > 0.5 * np.abs(true).max():
        return 0.0
    known = (each for each in (1.0, *UNITS.values()) if abs(abs(scale) / each - 1) < SAME)
    return float(np.copysign(next(known, scale), scale))


def _words(scale: float) -> str:
    if not scale:
        return "do not follow the angles in any unit, and were left out"
    unit = next((name for name, each in UNITS.items() if each == abs(scale)), None)
    if unit:
        return f"are in {unit}{' with the opposite sign' * (scale < 0)}, and were converted to rad/s"
    return f"are {scale:.2g} times what the angles show, and were scaled to match"
