"""A tracker's readings of the hand, without those of a marker that it had lost."""

from typing import NamedTuple

import numpy as np

from armscout.recordings.series import POSITION, Series
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS

FARTHEST = 100  # m
MOVED = 0.01  # rad of any joint, after which a tracker cannot give the very same position
HELD = NANOSECONDS // 2  # for which a slow tracker's reading may be repeated


class TrackedHand(NamedTuple):
    """Where a tracker saw a marker on the hand."""

    series: Series | None  # x, y, z, and a quaternion's w, x, y, z
    remark: str | None = None  # why there is none, or what was odd about it
    is_in_base: bool = True  # or else in the tracker's own frame, whose pose is not known


def without_lost_marker(hand: TrackedHand, states: Series) -> TrackedHand:
    """A tracker that has lost its marker sends NaN, zeros, some other constant, or its last reading."""
    if hand.series is None:
        return hand
    values = hand.series.values
    series = hand.series[is_seen(values)]
    has_turn = np.abs(np.hypot.reduce(series.values[:, 3:], axis=1) - 1) < 0.1
    if 2 * has_turn.sum() > len(series):
        series = series[has_turn]
    else:
        series.values[:, 3:] = 0  # as a point has

    _, first, same = np.unique(series.values[:, :3], axis=0, return_index=True, return_inverse=True)
    first = first[same.ravel()]  # for each reading, the earliest with the same position
    angles = states.values[states.nearest(series.stamps), POSITION]
    is_stale = np.abs(angles - angles[first]).max(axis=1) > MOVED
    is_stuck = np.isin(first, first[is_stale & (series.stamps - series.stamps[first] > HELD)])
    lost = len(values) - int((~is_stuck).sum())
    cause = "zero, frozen or not finite, as from a hidden marker"
    if lost == len(values):
        return TrackedHand(None, f"every reading of the hand is {cause}")
    left_out = f"the hand's readings were left out where they are {cause}: {lost:,} of {len(values):,}"
    remark = "; ".join(filter(None, [hand.remark, left_out * bool(lost)]))
    return TrackedHand(series[~(is_stuck | is_stale)], remark or None, hand.is_in_base)


def is_seen(values: Array) -> Array:
    return np.asarray(is_near(values) & values[:, :3].any(axis=1))


def is_near(values: Array) -> Array:
    return np.asarray((np.abs(values[:, :3]) < FARTHEST).all(axis=1))
