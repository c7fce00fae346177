"""The unit of a dataset's angles. LeRobot does not store it, but each angle is a whole number of ticks."""

import math

import numpy as np

from armscout_core.arrays import Array

TICKS = 4096  # in a turn, on the servos of these robots:
ROBOTS = "so100", "so101", "so_", "koch", "omx", "lekiwi"
TICK = math.tau / TICKS  # rad
# A tick in LeRobot's degrees and in its older ones; and the same in radians, as other programs convert them
STEPS = np.array([360 / (TICKS - 1), 360 / TICKS, math.tau / (TICKS - 1), TICK])
SPANS = np.arange(200, TICKS)  # ticks that a range from -100 to 100 may have
ROUNDING = 0.002  # ticks, by which a float32 may be off
ENOUGH, SAMPLE = 12, 60  # different values that leave no doubt, and that are looked at


def find_scales(states: Array, robot_type: str | None) -> Array:
    """(n,) rad in one unit of each joint's states (N, n). NaN where they do not show it."""
    joints = [_sample(column) for column in states.T]
    if sum(len(values) - 1 for values in joints) >= ENOUGH:
        for step in STEPS:
            # Zero is the middle of a range, which may lie between two ticks.
            if all(
                _is_whole(2 * values / step) and _is_whole((values - values[:1]) / step) for values in joints
            ):
                return np.full(len(joints), TICK / step)
    # On other servos, a step of 0.1° would pass for a range of 2,000 ticks.
    if not any(name in (robot_type or "") for name in ROBOTS) or any(
        (abs(each) > 100).any() for each in joints
    ):
        return np.full(len(joints), np.nan)
    spans = np.array([_span(values) for values in joints])
    is_shown = any(len(values) >= ENOUGH for values, span in zip(joints, spans, strict=True) if span > 0)
    return spans * TICK / 200 if is_shown else np.full(len(joints), np.nan)


def _sample(column: Array) -> Array:
    values = np.unique(column[np.isfinite(column)])
    return np.asarray(values[:: len(values) // SAMPLE + 1])


def _is_whole(ticks: Array) -> Array:
    return np.asarray((np.abs(ticks - ticks.round()) < ROUNDING).all(axis=-1))


def _span(values: Array) -> float:
    """The ticks from -100 to 100. Multiples of the true number fit too, and with few values, others."""
    fitting = SPANS[_is_whole(SPANS[:, None] * (values + 100) / 200)]
    return float(fitting[0]) if len(fitting) == 1 or (len(fitting) and len(values) >= ENOUGH) else math.nan
