"""What every reader gives: one arm's motion as arrays, in the model's joints and units and on one clock."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from armscout.recordings.runs import Event, RecordedRun
from armscout.recordings.series import EFFORT, POSITION, VELOCITY, Series
from armscout.recordings.tracked_hand import TrackedHand
from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile
from armscout_core.robot.joints import NANOSECONDS, ArmState, MalformedMessage
from armscout_core.robot.tracking import Tracker
from armscout_core.tasks.arm_task import ArmTask

SMOOTHING = 0.15  # s over which velocities are worked out from the angles


@dataclass(frozen=True)
class Source:
    """The file that a recording was read from. It is for messages and reports, and no analysis uses it."""

    path: Path
    topic: str | None  # of the joint states. A table has none, and no times of arrival.
    joint_names: list[str]  # all on that topic, the arm's or not
    message_counts: list[tuple[str, str, int]]  # each topic's name, type and count
    flaws: Counter[str]  # how many joint states were out_of_order, repeated or malformed


@dataclass(frozen=True)
class Recording:
    """N states of an arm with n joints, and whatever else was recorded beside them."""

    source: Source
    names: list[str]  # of the joints, in the profile's order
    profile: RobotProfile | None  # None for a robot that we do not know
    states: Series  # (N, 3, n): angles, velocities and efforts
    is_differenced: Array  # (N, n): whether a velocity was computed from the angles
    is_profile_assumed: bool = False  # from the joints' names alone
    is_stamped: bool = True  # or else the stamps are the times of arrival
    requests: Series = field(default_factory=Series.empty)  # (n,) N·m that the controller asked for
    applied: Series = field(default_factory=Series.empty)  # (n,) N·m that the guard passed on
    reference: Series = field(default_factory=Series.empty)  # (n,) rad that a position controller was told
    object_poses: Series = field(default_factory=Series.empty)  # m, and a quaternion's w, x, y, z
    goals: Series = field(default_factory=Series.empty)  # m
    practice_goals: Series = field(default_factory=Series.empty)  # m
    rewards: Series = field(default_factory=Series.empty)  # 1 or 0
    hand: TrackedHand = field(default=TrackedHand(None))
    events: list[Event] = field(default_factory=list)
    runs: list[RecordedRun] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # what the reader repaired or left out

    @property
    def task(self) -> ArmTask | None:
        """Of the last run."""
        return self.runs[-1].task if self.runs else None

    @property
    def position(self) -> Array:
        return self.states.values[:, POSITION]

    @property
    def velocity(self) -> Array:
        return self.states.values[:, VELOCITY]

    @property
    def effort(self) -> Array:
        """NaN where the driver gave none."""
        return self.states.values[:, EFFORT]

    @property
    def is_simulated(self) -> bool:
        """By `sim_node`, which stamps with a clock of its own."""
        return bool(self.named("sim"))

    @property
    def is_table(self) -> bool:
        return self.source.topic is None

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

    def state(self, row: int, task: ArmTask) -> ArmState:
        """As a controller had it, with the object if its pose was fresh."""
        stamp, tracked = int(self.states.stamps[row]), None
        if task.scene:
            frame, timeout = task.arm.profile.base_frame, task.arm.profile.safety.state_timeout
            tracker = Tracker(frame, 1 / task.definition.decision_rate, timeout)
            poses = self.object_poses
            first, last = np.searchsorted(poses.stamps, [stamp - task.step_ns, stamp], side="right")
            for index in range(max(first - 1, 0), last):
                try:
                    tracker.take(
                        int(poses.stamps[index]),
                        frame,
                        *np.split(poses.values[index], [3]),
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
