"""Noticing a joint that may have seized, from joint states and the torques that were asked for."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.stillness import has_moved
from armscout_core.safety.law import SafetyLaw

HARD_PUSH = 0.9  # of a joint's torque limit
CLEAR_SPEED = 0.15  # rad/s asked of a joint that is strong enough to follow any such wish
STALL_SECONDS = 1.5  # of hard pushing without motion, after which a joint is suspected
BLOCKED_SECONDS = 0.28  # the same, for one push in one direction while another joint moves
TAKING_EFFECT = 0.06  # s until a push shows in the joint states
IMPACT = 0.15  # rad/s that a joint loses at once against its push
LAW_BRAKING = 1.5  # rad/s² that the safety law may take away


@dataclass(frozen=True)
class Stall:
    """A joint that has not followed a push."""

    joint: int
    direction: float  # ±1


@dataclass
class _PushHistory:
    """One joint's latest push, which is an unbroken run of hard requests in one direction."""

    direction: float = 0.0  # ±1, or 0 while the request is not hard
    push_seconds: float = 0.0
    blocked_seconds: float = 0.0  # of this push, since the joint last moved
    stalled_seconds: float = 0.0  # of pushes either way, since the joint last moved
    expected_speed: float = 0.0  # rad/s along the push that it would still have, had nothing stopped it
    speed: float = 0.0  # rad/s along the push

    def add(self, direction: float, velocity: float, moved: bool, elapsed: float) -> None:
        is_same_push = direction != 0 and direction == self.direction
        self.direction, self.speed = direction, direction * velocity
        self.push_seconds = self.push_seconds + elapsed if is_same_push else 0.0
        self.blocked_seconds = self.blocked_seconds + elapsed if is_same_push and not moved else 0.0
        if moved:
            self.stalled_seconds = 0.0
        elif direction:
            self.stalled_seconds += elapsed
        if self.push_seconds > TAKING_EFFECT:
            self.expected_speed = max(self.expected_speed - LAW_BRAKING * elapsed, self.speed)
        else:
            self.expected_speed = 0.0

    def is_suspect(self, another_joint_moved: bool) -> bool:
        """A short failure counts only while the arm shows that it is in torque mode."""
        has_struck_something = self.expected_speed - max(self.speed, 0) > IMPACT
        has_push_failed = self.blocked_seconds > BLOCKED_SECONDS or has_struck_something
        return self.stalled_seconds > STALL_SECONDS or (has_push_failed and another_joint_moved)

    def excuse(self, moved: bool, elapsed: float) -> None:
        """Takes the last period back, because no hard push reached the joint."""
        if self.direction and not moved:
            self.stalled_seconds -= elapsed
        self.blocked_seconds = self.expected_speed = 0.0


class StallWatch:
    """Suspects a joint that hard pushes leave still for long, or that fails to move while others do."""

    def __init__(self, law: SafetyLaw, *, follows_velocities: bool = False) -> None:
        """A servo that `follows_velocities` seldom needs its whole torque, so its wish is the push."""
        self._law, self._hard = law, HARD_PUSH * law.torque.most
        self._follows_velocities, self._patience = follows_velocities, [BLOCKED_SECONDS] * len(law.home)
        self._last_stamp: int | None = None

    def reset(self) -> None:
        self._last_stamp = None

    def take(self, state: ArmState, command: JointCommand) -> Stall | None:
        """`command` answers `state`. Returns the first joint that it suspects."""
        request = command.effort
        if self._last_stamp is None:
            self._last_stamp, self._anchor = state.stamp, state.position
            self._joints = [_PushHistory() for _ in request]
        longest_gap = self._law.arm.profile.safety.state_timeout
        elapsed = min(max(state.seconds_since(self._last_stamp), 0), longest_gap)
        moved = has_moved(state, self._anchor).tolist()
        self._last_stamp, self._anchor = state.stamp, np.where(moved, state.position, self._anchor)

        if self._follows_velocities:
            return self._unheeded(command.select("velocity"), moved, elapsed)
        directions = np.where(np.abs(request) > self._hard, np.sign(request), 0.0).tolist()
        suspects = []
        for joint, history in enumerate(self._joints):
            history.add(directions[joint], state.velocity[joint], moved[joint], elapsed)
            if history.is_suspect(another_joint_moved=sum(moved) > moved[joint]):
                suspects.append(joint)
        if not suspects and all(history.stalled_seconds <= BLOCKED_SECONDS for history in self._joints):
            return None  # which saves working out the law

        gets_hard_push = np.abs(self._law.sustained(request, state)) > self._hard
        for joint in np.flatnonzero(~gets_hard_push).tolist():
            self._joints[joint].excuse(moved[joint], elapsed)
        return next((Stall(joint, directions[joint]) for joint in suspects if gets_hard_push[joint]), None)

    def _unheeded(self, wanted: Array, moved: list[bool], elapsed: float) -> Stall | None:
        """Fingers are left out, since they stall on what they hold."""
        for joint, history in enumerate(self._joints[: self._law.arm.hinge_count]):
            history.add(
                np.sign(wanted[joint]) * (abs(wanted[joint]) > CLEAR_SPEED), 0.0, moved[joint], elapsed
            )
            if history.stalled_seconds > self._patience[joint]:
                # Or an episode in which it is only held back would repeat for ever.
                self._patience[joint] *= 2
                return Stall(joint, history.direction)
        return None
