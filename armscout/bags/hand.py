"""The topic that says where the hand was."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from armscout.bags.contents import POINT, POSE, Contents
from armscout.bags.selection import listed
from armscout.bags.series import POSITION, Clock, Series, in_order
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import topics

OTHER_CLOCK = 0.3 * NANOSECONDS  # between a stamp and the joint states' time at its arrival
FARTHEST = 100  # m
MOVED = 0.01  # rad of any joint, after which a tracker cannot give the very same position
HELD = NANOSECONDS // 2  # for which a slow tracker's reading may be repeated
NO_TRUE_HANDS = topics.GOAL, topics.GOAL_POSE, topics.PRACTICE_GOAL, topics.OBJECT_POSE, topics.HAND_POSE


class RecordedHand(NamedTuple):
    series: Series | None  # x, y, z, and a quaternion's w, x, y, z
    remark: str | None = None  # why there is none, or what was odd about it


def topic_types(bag: Contents) -> dict[str, str]:
    return {"/" + topic.name.lstrip("/"): topic.type for topic in bag.counts}


def read_hand(bag: Contents, chosen: str | None, usual: str, frames: set[str], clock: Clock) -> RecordedHand:
    """From the `chosen` topic, or else from the `usual` one if the bag has it. `frames` name the base."""
    types = topic_types(bag)
    fitting = sorted(name for name, kind in types.items() if kind in (POSE, POINT))
    if chosen and chosen not in types:
        choices = f"Its poses and points: {listed(fitting)}" if fitting else "It has no poses or points"
        raise InputError(f"--hand-topic: {bag.path} has no topic {chosen}. {choices}")
    topic = chosen or usual
    if topic not in types:
        others = [name for name in fitting if name.rpartition("/")[2] not in NO_TRUE_HANDS]
        return RecordedHand(
            None, f"no --hand-topic was given (the bag has {listed(others)})" if others else None
        )
    if topic not in fitting:
        return RecordedHand(None, f"{topic} is a {types[topic]}, and not a PoseStamped or a PointStamped")
    parts = [rows.arrays() for frame, rows in bag.hands[topic].items() if frame in {"", *frames}]
    if not parts:
        found, wanted = listed(map(repr, bag.hands[topic])), listed(map(repr, sorted(frames)))
        return RecordedHand(None, f"{topic} is in the frame {found or 'of no message'}, and not in {wanted}")
    times, values = map(np.concatenate, zip(*parts, strict=True))
    if not _is_near(values).any():
        return RecordedHand(None, f"{topic} has no finite position within {FARTHEST} m")
    by_arrival, remark = times * [1, 0], None
    if abs(apart := np.median(clock.place(*times.T) - clock.place(*by_arrival.T))) > OTHER_CLOCK:
        times = by_arrival
        remark = (
            f"{topic} is stamped by another clock, {abs(apart) / NANOSECONDS:.3g} s from the joint states', "
            "so the times at which it was recorded stand in"
        )
    return RecordedHand(in_order(times, values, clock, Counter()), remark)


def without_lost_marker(hand: RecordedHand, states: Series) -> RecordedHand:
    """A tracker that has lost its marker sends NaN, zeros, some other constant, or its last reading."""
    if hand.series is None:
        return hand
    values = hand.series.values
    series = hand.series[_is_near(values) & values[:, :3].any(axis=1)]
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
        return RecordedHand(None, f"every reading of the hand is {cause}")
    left_out = f"the hand's readings were left out where they are {cause}: {lost:,} of {len(values):,}"
    remark = "; ".join(filter(None, [hand.remark, left_out * bool(lost)]))
    return RecordedHand(series[~(is_stuck | is_stale)], remark or None)


def _is_near(values: Array) -> Array:
    return np.asarray((np.abs(values[:, :3]) < FARTHEST).all(axis=1))
