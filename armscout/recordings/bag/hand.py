"""The topic that says where the hand was."""

from collections import Counter, defaultdict

import numpy as np

from armscout.recordings.bag.contents import POINT, POSE, Contents
from armscout.recordings.bag.ordering import Clock, in_order
from armscout.recordings.listing import listed
from armscout.recordings.tracked_hand import FARTHEST, TrackedHand, is_near, is_seen
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import topics

BASE = ""  # stands for all the names of the base frame
OTHER_CLOCK = 0.3 * NANOSECONDS  # between a stamp and the joint states' time at its arrival
NO_TRUE_HANDS = (
    topics.GOAL,
    topics.GOAL_POSE,
    topics.PRACTICE_GOAL,
    topics.OBJECT_POSE,
    topics.HAND_POSE,
    topics.CAMERA_POSE,
)


def topic_types(bag: Contents) -> dict[str, str]:
    return {"/" + topic.name.lstrip("/"): topic.type for topic in bag.counts}


def read_hand(bag: Contents, chosen: str | None, space: str, frames: set[str], clock: Clock) -> TrackedHand:
    """From the `chosen` topic, or else from one of ours in the namespace `space`. `frames` name the base."""
    types = topic_types(bag)
    fitting = sorted(name for name, kind in types.items() if kind in (POSE, POINT))
    if chosen and chosen not in types:
        choices = f"Its poses and points: {listed(fitting)}" if fitting else "It has no poses or points"
        raise InputError(f"--hand-topic: {bag.path} has no topic {chosen}. {choices}")
    ours = [f"{space}/{name}" for name in (topics.TRACKED_HAND, topics.MARKER_POSE)]
    topic = chosen or next((name for name in ours if name in types), "")
    if topic not in types:
        others = [name for name in fitting if name.rpartition("/")[2] not in NO_TRUE_HANDS]
        return TrackedHand(
            None, f"no --hand-topic was given (the bag has {listed(others)})" if others else None
        )
    if topic not in fitting:
        return TrackedHand(None, f"{topic} is a {types[topic]}, and not a PoseStamped or a PointStamped")
    by_frame: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
    for name, rows in bag.hands[topic].items():
        by_frame[BASE if name in frames else name].append(rows.arrays())
    if not by_frame:
        return TrackedHand(None, f"{topic} has no message that can be read")
    # A hidden marker's messages may have no frame, and may be most of them.
    frame = max(by_frame, key=lambda name: sum(is_seen(values).sum() for _, values in by_frame[name]))
    times, values = map(np.concatenate, zip(*by_frame.pop(frame), strict=True))
    remarks = [f"{topic} was left out where it is in the frame {listed(map(repr, by_frame))}"] * bool(
        by_frame
    )
    if not is_near(values).any():
        return TrackedHand(None, f"{topic} has no finite position within {FARTHEST} m")
    by_arrival = times * [1, 0]
    if abs(apart := np.median(clock.place(*times.T) - clock.place(*by_arrival.T))) > OTHER_CLOCK:
        times = by_arrival
        remarks.append(
            f"{topic} is stamped by another clock, {abs(apart) / NANOSECONDS:.3g} s from the joint states', "
            "so the times at which it was recorded were used instead"
        )
    return TrackedHand(in_order(times, values, clock, Counter()), "; ".join(remarks) or None, frame == BASE)
