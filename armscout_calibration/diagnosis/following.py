"""What a recorded position reference shows of a joint that stands still."""

from enum import Enum, auto

import numpy as np
from scipy.ndimage import minimum_filter1d

from armscout_calibration.measurements.motion import Signal
from armscout_core.arrays import Array
from armscout_core.robot.joints import nearest_turn

STILL = 0.01  # rad within which a joint, or its reference, stands
LEAST_GAP = 0.1  # rad from its reference. The median gaps of a real SO-101's joints go up to 0.075.
USUAL_GAPS = 3.0  # times the median gap of the joints that do follow, for a softer controller
LASTING = 0.5  # s, which is longer than a controller's delay
NEAR_ITS_END = 0.15  # rad from the end of its range, where a wrongly zeroed joint may meet the stop


class Following(Enum):
    """How a joint that stands still answers its reference."""

    IDLE = auto()  # it was told to stay there
    CLOSE = auto()  # it was told to move too little to tell
    BLOCKED = auto()  # it does not follow one way, and something may be in that way
    SEIZED = auto()


def following(
    angles: Signal, commands: Signal, joint: int, since: float, ends: tuple[float, float] | None
) -> Following:
    """Of a joint that has stood still from the time `since` to the end. `ends` are its range's."""
    commands = commands.between(angles.seconds[0], angles.seconds[-1])
    told = commands.between(since)
    if len(told) < 2 or np.isnan(told.values[:, joint]).any():
        return Following.CLOSE
    actual = angles.at(commands.seconds)
    gaps = nearest_turn(commands.values, actual) - actual
    own, usual = gaps[-len(told) :, joint], max(2 * STILL, USUAL_GAPS * _usual_gap(gaps, actual))
    samples, least = int(np.ceil(LASTING / np.diff(told.seconds).mean())) + 1, max(LEAST_GAP, usual)
    down, up = (minimum_filter1d(way * own, samples, mode="constant").max() for way in (-1, 1))
    if max(down, up) <= least:
        return Following.IDLE if np.ptp(own) <= 2 * STILL else Following.CLOSE
    is_free = np.ptp(own) > least and _is_free(angles, joint, since, 1 if up > down else -1, ends)
    return Following.SEIZED if min(down, up) > usual or is_free else Following.BLOCKED


def _usual_gap(gaps: Array, angles: Array) -> float:
    """rad: the median gap of the joint that follows worst, while it moves. Both are (N, n)."""
    has_moved = np.abs(angles - angles[-1]) > LEAST_GAP
    is_known = has_moved & np.isfinite(gaps)
    medians = [
        np.median(np.abs(own[rows])) for own, rows in zip(gaps.T, is_known.T, strict=True) if rows.any()
    ]
    return float(max(medians, default=0.0))


def _is_free(angles: Signal, joint: int, since: float, way: int, ends: tuple[float, float] | None) -> bool:
    """Whether nothing can be thought to block that way: the joint came from there, or never met anything."""
    own = angles.values[:, joint]
    before = own[angles.seconds < since] - own[-1]
    if len(away := before[np.abs(before) > 2 * STILL]):
        return bool(way * away[-1] > 0)
    return ends is None or way * (ends[int(way > 0)] - own[-1]) > NEAR_ITS_END
