"""One arm's part of a bag, in the model's joints and units and on one clock."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from armscout.bags import mending, selection
from armscout.bags.contents import Contents, Event, Rows
from armscout.bags.hand import read_hand, topic_types, without_lost_marker
from armscout.bags.series import (
    ABSURD,
    EFFORT,
    POSITION,
    VELOCITY,
    Clock,
    Series,
    in_order,
    is_sound,
    joint_series,
)
from armscout.bags.velocities import mend_units
from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile, load_profile
from armscout_core.errors import InputError
from armscout_core.robot.joint_messages import in_model_units
from armscout_core.robot.joints import NANOSECONDS, ArmState, JointReader, MalformedMessage
from armscout_core.robot.tracking import Tracker
from armscout_core.ros import topics
from armscout_core.tasks.arm_task import ArmTask

SAME_MOMENT = 5_000_000  # ns between a torque's stamp and its state's, whose parts may differ
SMOOTHING = 0.15  # s over which velocities are worked out from the angles


class Missing(Exception):
    """Says why a bag cannot answer a question."""


class Recording:
    """`states` holds (N, 3, n) angles, velocities and efforts; `requests` and `applied` (N, n) torques."""

    def __init__(
        self,
        path: Path,
        topic: str | None = None,
        robot: str | None = None,
        expected: RobotProfile | None = None,
        hand_topic: str | None = None,
        like: str | None = None,
    ) -> None:
        """`robot` replaces the bag's profile. `expected` is the one to assume if the bag has none.

        `like` is another bag's topic. With it, neither topic has to be in this bag.
        """
        hand_topic = hand_topic and "/" + hand_topic.lstrip("/")
        bag, given = Contents(path, hand_topic), load_profile(robot) if robot else None
        self.path, self.warnings, self.counts = bag.path, bag.warnings, bag.counts
        if like:
            topic = like if like in bag.joints else None
            hand_topic = hand_topic if hand_topic in topic_types(bag) else None
        self.topic = selection.states_topic(bag, topic, given or expected)
        space = selection.namespace_of(bag, self.topic)
        self.events = sorted(bag.events[f"{space}/{topics.EVENTS}"], key=lambda event: event.heard)
        self.runs = selection.recorded_runs(self.events, given, self.warnings)
        self.task = task = self.runs[-1].task if self.runs else None
        profile, driver = (task.arm.profile, task.arm.driver) if task else (given or expected, None)
        self.is_profile_assumed = profile is None  # by the joints' names, if one fits
        arm = selection.find_arm(bag, self.topic, profile, driver)
        if arm.profile is None:
            arm = self._without_odd_joints(bag, arm)
        self.profile, self.all_names = arm.profile, selection.joint_names(bag, self.topic)
        self.names = arm.profile.joint_names if arm.profile else arm.names

        self._base_frames = {
            part.base_frame for part in (arm.profile, arm.driver) if part and part.base_frame
        }

        self._read_states(bag, arm)
        self._place_events()
        self.requests = self._torques(bag, f"{space}/{topics.TORQUE_REQUEST}")
        self.applied = self._torques(bag, f"{space}/{topics.TORQUE_APPLIED}")
        self.poses = self._in_base_frame(bag.poses[f"{space}/{topics.OBJECT_POSE}"], 7)
        self.goals = self._in_base_frame(bag.goals[f"{space}/{topics.GOAL}"], 3, by_arrival=True)
        self.practice_goals = self._in_base_frame(bag.goals[f"{space}/{topics.PRACTICE_GOAL}"], 3)
        rewards = bag.rewards.get(f"{space}/{topics.AT_GOAL}")
        self.rewards = in_order(*rewards.arrays(), self.clock, Counter()) if rewards else None
        hand = read_hand(bag, hand_topic, f"{space}/{topics.TRACKED_HAND}", self._base_frames, self.clock)
        self.hand = without_lost_marker(hand, self.states)

    @property
    def position(self) -> Array:
        return self.states.values[:, 0]

    @property
    def velocity(self) -> Array:
        return self.states.values[:, 1]

    @property
    def effort(self) -> Array:
        """NaN where the driver gave none."""
        return self.states.values[:, 2]

    @property
    def is_simulated(self) -> bool:
        """By `sim_node`, which stamps with a clock of its own."""
        return bool(self.named("sim"))

    @property
    def is_in_lockstep(self) -> bool:
        return any("lock-step" in event.message for event in self.named("sim"))

    def seconds(self, stamps: Array | int) -> Array:
        """Since the first joint state."""
        return np.asarray((stamps - self.states.stamps[0]) / NANOSECONDS)

    def smooth_velocity(self) -> Array:
        """As `velocity`, but smoothed where it is from the angles, whose plain differences are noisy."""
        if not self.is_differenced.any():
            return self.velocity
        from scipy.signal import savgol_filter  # slow to import

        seconds = self.seconds(self.states.stamps)
        span = 2 * max(round(SMOOTHING / 2 / float(np.median(np.diff(seconds)))), 1) + 1
        columns = np.column_stack([seconds, np.unwrap(self.position, axis=0)])
        changes = savgol_filter(columns, span, 2, deriv=1, axis=0, mode="nearest")
        return np.where(self.is_differenced, changes[:, 1:] / changes[:, :1], self.velocity)

    def named(self, name: str) -> list[Event]:
        return [event for event in self.events if event.name == name]

    def require_real_motion(self) -> None:
        if self.named("replay"):
            raise Missing("it is a recording of a replay, in which the torques did not move the arm")

    def state(self, row: int, task: ArmTask) -> ArmState:
        """As a controller had it, with the object if its pose was fresh."""
        stamp, tracked = int(self.states.stamps[row]), None
        if task.has_object:
            frame, timeout = task.arm.profile.base_frame, task.arm.profile.safety.state_timeout
            tracker = Tracker(frame, 1 / task.definition.decision_rate, timeout)
            first, last = np.searchsorted(self.poses.stamps, [stamp - task.step_ns, stamp], side="right")
            for index in range(max(first - 1, 0), last):
                try:
                    tracker.take(
                        int(self.poses.stamps[index]), frame, *np.split(self.poses.values[index], [3])
                    )
                except MalformedMessage:
                    continue
            tracked = None if tracker.problem(stamp) else tracker.latest()
        return ArmState(stamp, self.position[row].copy(), self.velocity[row].copy(), tracked)

    def is_under(self, task: ArmTask) -> Array:
        """For each state, whether the run of that time had the same task and damage."""
        is_same = np.array([run.task.identity() == task.identity() for run in self.runs] or [True])
        starts = [run.event.stamp for run in self.runs[1:]]
        return np.asarray(is_same[np.searchsorted(starts, self.states.stamps, side="right")])

    def is_in_mode(self, *modes: str) -> Array:
        """For each state, whether the guard was in one of `modes`; true before its first event."""
        changes = sorted(self.named("guard"), key=lambda event: event.stamp)
        is_in = np.array([True, *(event.values.get("mode") in modes for event in changes)])
        return np.asarray(
            is_in[np.searchsorted([e.stamp for e in changes], self.states.stamps, side="right")]
        )

    def _without_odd_joints(self, bag: Contents, arm: selection.RecordedArm) -> selection.RecordedArm:
        odd = mending.odd_joints(bag.joints[self.topic], arm.names)
        if not odd or odd == arm.names:
            return arm
        self.warnings.append(f"left out, for lack of a position in most of the bag: {selection.listed(odd)}")
        return selection.RecordedArm([name for name in arm.names if name not in odd])

    def _mended(self, messages: mending.Messages, names: list[str]) -> mending.Messages:
        try:
            dropped = mending.drop_second_sources(messages, names)
        except ValueError as error:
            raise InputError(f"{self.path}, {self.topic}: {error}. Record each on its own topic") from error
        if dropped:
            left_out = f"{dropped:,} messages of the one that looks like a placeholder were left out"
            self.warnings.append(f"two sources of the same joints disagree; {left_out}")
        if frozen := mending.clear_frozen_stamps(messages):
            self.warnings.append(f"the stamps of {frozen:,} joint states do not advance, and were ignored")
        return messages

    def _read_states(self, bag: Contents, arm: selection.RecordedArm) -> None:
        messages = self._mended(bag.joints.pop(self.topic), arm.names)
        leading = (
            rows
            for layout, rows in messages.items()
            if arm.names[0] in layout.names and is_sound(layout, POSITION)
        )
        self.clock = Clock(np.concatenate([rows.arrays()[0] for rows in leading]))
        self.states, self.flaws = joint_series(messages, arm.names, (POSITION, VELOCITY, EFFORT), self.clock)
        if len(self.states) < 2:
            odd = selection.listed(mending.odd_joints(messages, arm.names))
            cause = f": it seldom or never has a finite position of {odd}" * bool(odd)
            raise InputError(f"{self.path} has fewer than two whole joint states on {self.topic}{cause}")
        if not self.clock.is_stamped:
            self.warnings.append(
                "the joint states have no stamps to use, so the times at which they were recorded stand in"
            )
        if restarts := len(self.clock.restarts):
            self.warnings.append(
                f"the stamps went back in time {restarts} times; what followed is placed after"
            )
        if self.flaws["malformed"]:
            self.warnings.append(f"{self.flaws['malformed']:,} malformed joint states were left out")
        self.position[:], self.velocity[:] = in_model_units(arm.driver, self.position, self.velocity)
        self.effort[:] *= (arm.driver and arm.driver.angle_signs) or 1
        if arm.profile:
            self.position[:] = JointReader(arm.profile).continuous(self.position)
        seconds = self.seconds(self.states.stamps)
        self.velocity[~(np.abs(self.velocity) < ABSURD)] = np.nan
        if not self.runs:  # a run's own velocities stay as its controller saw them
            self.warnings += mend_units(seconds, self.position, self.velocity, self.names)
        self.is_differenced = is_absent = np.isnan(self.velocity)  # (N, n)
        if is_absent.any():
            rates = np.gradient(np.unwrap(self.position, axis=0), seconds, axis=0)
            self.velocity[is_absent] = rates[is_absent]
            self.warnings.append("velocities are missing, so differences of the angles stand in")

    def _place_events(self) -> None:
        given = [event.values.get("state_stamp") for event in self.events]
        stamps = [stamp if isinstance(stamp, int) and 0 < stamp < 2**62 else 0 for stamp in given]
        heard = np.array([event.heard for event in self.events], np.int64)
        placed, following = self.clock.place(heard, np.array(stamps, np.int64)).tolist(), 2**62
        for event, own, stamp in reversed(list(zip(self.events, stamps, placed, strict=True))):
            # One with no stamp may have been kept for a recorder that came late.
            event.stamp = following = stamp if own else min(stamp, following)

    def _torques(self, bag: Contents, topic: str) -> Series:
        series, flaws = joint_series(bag.joints.pop(topic, {}), self.names, (EFFORT,), self.clock)
        if flaws["malformed"]:
            self.warnings.append(f"{flaws['malformed']:,} malformed messages on {topic} were left out")
        return Series(series.stamps, series.heard, series.values[:, 0])

    def _in_base_frame(self, by_frame: Mapping[str, Rows], width: int, by_arrival: bool = False) -> Series:
        parts = [by_frame[frame].arrays() for frame in by_frame if frame in self._base_frames]
        times = np.concatenate([np.zeros((0, 2), np.int64), *(part[0] for part in parts)])
        values = np.concatenate([np.zeros((0, width)), *(part[1] for part in parts)])
        is_finite = (np.abs(values) < ABSURD).all(axis=1)
        times = times * [1, not by_arrival]
        return in_order(times[is_finite], values[is_finite], self.clock, Counter())
