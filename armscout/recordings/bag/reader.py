"""A bag in, a `Recording` out."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from armscout.recordings.bag import publishers, selection
from armscout.recordings.bag.contents import Contents, Rows
from armscout.recordings.bag.hand import read_hand, topic_types
from armscout.recordings.bag.ordering import Clock, in_order, is_sound, joint_series
from armscout.recordings.bag.selection import RecordedArm
from armscout.recordings.listing import listed
from armscout.recordings.recording import Recording, Source
from armscout.recordings.runs import Event, recorded_runs
from armscout.recordings.series import ABSURD, EFFORT, POSITION, VELOCITY, Series
from armscout.recordings.tracked_hand import without_lost_marker
from armscout.recordings.velocities import repair_velocities
from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile, load_profile
from armscout_core.errors import InputError
from armscout_core.robot.joint_messages import in_model_units
from armscout_core.robot.joints import JointReader, nearest_turn
from armscout_core.ros import topics


def read_bag(
    path: Path,
    topic: str | None = None,
    robot: str | RobotProfile | None = None,
    expected: RobotProfile | None = None,
    hand_topic: str | None = None,
    like: str | None = None,
) -> Recording:
    """`robot` replaces the bag's profile. `expected` is the one to assume if the bag has none.

    `like` is another bag's topic. With it, neither topic has to be in this bag.
    """
    hand_topic = hand_topic and "/" + hand_topic.lstrip("/")
    bag, given = Contents(path, hand_topic), load_profile(robot) if isinstance(robot, str) else robot
    if like:
        topic = like if like in bag.joints else None
        hand_topic = hand_topic if hand_topic in topic_types(bag) else None
    topic = selection.states_topic(bag, topic, given or expected)
    space, all_names = selection.namespace_of(bag, topic), selection.joint_names(bag, topic)
    events = sorted(bag.events[f"{space}/{topics.EVENTS}"], key=lambda event: event.heard)
    runs = recorded_runs(events, given, bag.warnings)
    profile, driver = (
        (runs[-1].task.arm.profile, runs[-1].task.arm.driver) if runs else (given or expected, None)
    )
    arm = _without_odd_joints(bag, topic, selection.find_arm(bag, topic, profile, driver))
    names = arm.profile.joint_names if arm.profile else arm.names
    frames = {part.base_frame for part in (arm.profile, arm.driver) if part and part.base_frame}

    states, clock, flaws = _joint_states(bag, topic, arm)
    # A run's own velocities stay as its controller saw them.
    is_differenced, warnings = repair_velocities(states, names, check_units=not runs)
    bag.warnings += warnings
    _place_events(events, clock)
    rewards = bag.rewards.get(f"{space}/{topics.AT_GOAL}")
    hand = read_hand(bag, hand_topic, space, frames, clock)
    counts = [(each.name, each.type, count) for each, count in sorted(bag.counts.items())]
    return Recording(
        Source(bag.path, topic, all_names, counts, flaws),
        names,
        arm.profile,
        states,
        is_differenced,
        is_profile_assumed=profile is None,
        is_stamped=clock.is_stamped,
        requests=_torques(bag, f"{space}/{topics.TORQUE_REQUEST}", names, clock),
        applied=_torques(bag, f"{space}/{topics.TORQUE_APPLIED}", names, clock),
        reference=_commanded(bag, space, arm, names, states, clock)
        or _reference(bag, topic, arm, states, clock),
        object_poses=_places(bag.poses[f"{space}/{topics.OBJECT_POSE}"], frames, 7, clock),
        goals=_places(bag.goals[f"{space}/{topics.GOAL}"], frames, 3, clock, by_arrival=True),
        practice_goals=_places(bag.goals[f"{space}/{topics.PRACTICE_GOAL}"], frames, 3, clock),
        rewards=in_order(*rewards.arrays(), clock, Counter()) if rewards else Series.empty(1),
        hand=without_lost_marker(hand, states),
        events=events,
        runs=runs,
        warnings=bag.warnings,
    )


def _without_odd_joints(bag: Contents, topic: str, arm: RecordedArm) -> RecordedArm:
    """A known robot keeps all its joints."""
    odd = [] if arm.profile else publishers.odd_joints(bag.joints[topic], arm.names)
    if not odd or odd == arm.names:
        return arm
    bag.warnings.append(f"left out, for lack of a position in most of the bag: {listed(odd)}")
    return RecordedArm([name for name in arm.names if name not in odd])


def _joint_states(bag: Contents, topic: str, arm: RecordedArm) -> tuple[Series, Clock, Counter[str]]:
    """In the model's units, with the clock that they set and the counts of their flaws."""
    messages = _filtered(bag, topic, arm.names)
    leading = (
        rows
        for layout, rows in messages.items()
        if arm.names[0] in layout.names and is_sound(layout, POSITION)
    )
    clock = Clock(np.concatenate([rows.arrays()[0] for rows in leading]))
    states, flaws = joint_series(messages, arm.names, (POSITION, VELOCITY, EFFORT), clock)
    if len(states) < 2:
        odd = listed(publishers.odd_joints(messages, arm.names))
        cause = f": it seldom or never has a finite position of {odd}" * bool(odd)
        raise InputError(f"{bag.path} has fewer than two whole joint states on {topic}{cause}")
    if not clock.is_stamped:
        bag.warnings.append(
            "the joint states have no stamps, so the times at which they were recorded were used instead"
        )
    if restarts := len(clock.restarts):
        bag.warnings.append(f"the stamps went back in time {restarts} times; what followed is placed after")
    if flaws["malformed"]:
        bag.warnings.append(f"{flaws['malformed']:,} malformed joint states were left out")
    angles, velocities, efforts = states.values.swapaxes(0, 1)
    angles[:], velocities[:] = in_model_units(arm.driver, angles, velocities)
    efforts *= (arm.driver and arm.driver.angle_signs) or 1
    if arm.profile:
        angles[:] = JointReader(arm.profile).continuous(angles)
    return states, clock, flaws


def _filtered(bag: Contents, topic: str, names: list[str]) -> publishers.Messages:
    messages = bag.joints.pop(topic)  # so that their memory is freed once they are arrays
    try:
        dropped = publishers.drop_second_publishers(messages, names)
    except ValueError as error:
        raise InputError(f"{bag.path}, {topic}: {error}. Record each on its own topic") from error
    if dropped:
        left_out = f"{dropped:,} messages of the one that looks like a placeholder were left out"
        bag.warnings.append(f"two sources of the same joints disagree; {left_out}")
    if frozen := publishers.clear_frozen_stamps(messages):
        bag.warnings.append(f"the stamps of {frozen:,} joint states do not advance, and were ignored")
    return messages


def _place_events(events: list[Event], clock: Clock) -> None:
    given = [event.values.get("state_stamp") for event in events]
    stamps = [stamp if isinstance(stamp, int) and 0 < stamp < 2**62 else 0 for stamp in given]
    heard = np.array([event.heard for event in events], np.int64)
    placed, following = clock.place(heard, np.array(stamps, np.int64)).tolist(), 2**62
    for event, own, stamp in reversed(list(zip(events, stamps, placed, strict=True))):
        # One with no stamp may have been kept for a recorder that came late.
        event.stamp = following = stamp if own else min(stamp, following)


def _torques(bag: Contents, topic: str, names: list[str], clock: Clock) -> Series:
    series, flaws = joint_series(bag.joints.pop(topic, {}), names, (EFFORT,), clock)
    if flaws["malformed"]:
        bag.warnings.append(f"{flaws['malformed']:,} malformed messages on {topic} were left out")
    return Series(series.stamps, series.heard, series.values[:, 0])


def _commanded(
    bag: Contents, space: str, arm: RecordedArm, names: list[str], states: Series, clock: Clock
) -> Series | None:
    """By the guard. An arm that takes velocities was never told those angles, and drifts from them."""
    if not (arm.driver and arm.driver.interface == "position"):
        return None
    series = joint_series(
        bag.joints.pop(f"{space}/{topics.POSITION_APPLIED}", {}), names, (POSITION,), clock
    )[0]
    return _in_the_same_turns(series, series.values[:, 0], states) if len(series) > 1 else None


def _reference(bag: Contents, states_topic: str, arm: RecordedArm, states: Series, clock: Clock) -> Series:
    """From the controller that has all of the arm's joints, and of several the one nearest to its states."""
    found = {
        topic: series
        for topic, messages in sorted(bag.references.items())
        if len(series := joint_series(messages, arm.names, (POSITION,), clock)[0]) > 1
    }
    if not found:
        return Series.empty(len(arm.names))
    space = states_topic.rpartition("/")[0] + "/"
    series = found[max(found, key=lambda topic: (topic.startswith(space), len(found[topic])))]
    return _in_the_same_turns(
        series, series.values[:, 0] * ((arm.driver and arm.driver.angle_signs) or 1), states
    )


def _in_the_same_turns(series: Series, angles: Array, states: Series) -> Series:
    measured = states.values[states.nearest(series.stamps), POSITION]
    return Series(series.stamps, series.heard, nearest_turn(angles, measured))


def _places(
    by_frame: Mapping[str, Rows], frames: set[str], width: int, clock: Clock, by_arrival: bool = False
) -> Series:
    """The finite points or poses that are in one of the base's `frames`."""
    parts = [by_frame[frame].arrays() for frame in by_frame if frame in frames]
    times = np.concatenate([np.zeros((0, 2), np.int64), *(part[0] for part in parts)])
    values = np.concatenate([np.zeros((0, width)), *(part[1] for part in parts)])
    is_finite = (np.abs(values) < ABSURD).all(axis=1)
    times = times * [1, not by_arrival]
    return in_order(times[is_finite], values[is_finite], clock, Counter())
