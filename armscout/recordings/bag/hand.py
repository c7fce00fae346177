"""The topic that says where the hand was."""

from collections import Counter

import numpy as np

from armscout.recordings.bag.contents import POINT, POSE, Contents
from armscout.recordings.bag.ordering import Clock, in_order
from armscout.recordings.listing import listed
from armscout.recordings.tracked_hand import FARTHEST, TrackedHand, is_near
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import topics

OTHER_CLOCK = 0.3 * NANOSECONDS  # between a stamp and the joint states' time at its arrival
NO_TRUE_HANDS = topics.GOAL, topics.GOAL_POSE, topics.PRACTICE_GOAL, topics.OBJECT_POSE, topics.HAND_POSE


def topic_types(bag: Contents) -> dict[str, str]:
    return {"/" + topic.name.lstrip("/"): topic.type for topic in bag.counts}


def read_hand(bag: Contents, chosen: str | None, usual: str, frames: set[str], clock: Clock) -> TrackedHand:
    """From the `chosen` topic, or else from the `usual` one if the bag has it. `frames` name the base."""
    types = topic_types(bag)
    fitting = sorted(name for name, kind in types.items() if kind in (POSE, POINT))
    if chosen and chosen not in types:
        choices = f"Its poses and points: {listed(fitting)}" if fitting else "It has no poses or points"
        raise InputError(f"--hand-topic: {bag.path} has no topic {chosen}. {choices}")
    topic = chosen or usual
    if topic not in types:
        others = [name for name in fitting if name.rpartition("/")[2] not in NO_TRUE_HANDS]
        return TrackedHand(
            None, f"no --hand-topic was given (the bag has {listed(others)})" if others else None
        )
    if topic not in fitting:
        return TrackedHand(None, f"{topic} is a {types[topic]}, and not a PoseStamped or a PointStamped")
    parts = [rows.arrays() for frame, rows in bag.hands[topic].items() if frame in {"", *frames}]
    if not parts:
        found, wanted = listed(map(repr, bag.hands[topic])), listed(map(repr, sorted(frames)))
        return TrackedHand(None, f"{topic} is in the frame {found or 'of no message'}, and not in {wanted}")
    times, values = map(np.concatenate, zip(*parts, strict=True))
    if not is_near(values).any():
        return TrackedHand(None, f"{topic} has no finite position within {FARTHEST} m")
    by_arrival, remark = times * [1, 0], None
    if abs(apart := np.median(clock.place(*times.T) - clock.place(*by_arrival.T))) > OTHER_CLOCK:
        times = by_arrival
        remark = (
            f"{topic} is stamped by another clock, {abs(apart) / NANOSECONDS:.3g} s from the joint states', "
            "so the times at which it was recorded were used instead"
        )
    return TrackedHand(in_order(times, values, clock, Counter()), remark)
