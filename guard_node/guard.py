"""What the guard decides. Times are seconds on a steady clock, passed in by the caller."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from armscout_core.arm_task import ArmTask
from armscout_core.arrays import Array
from armscout_core.joints import ArmState
from armscout_core.safety import servo_torque

AT_REST = 0.02  # rad/s


class Mode(str, Enum):
    DISABLED = "disabled"  # sends nothing
    PASSING = "passing"  # sends the request, through the safety law
    HOLDING = "holding"  # brakes, then holds
    BLIND = "blind"  # has no state to trust, so sends zero torque


@dataclass(frozen=True)
class Request:
    stamp: int  # ns, of the state that it answers
    torque: Array  # (n,) N·m
    received: float


class Guard:
    """`command` gives the torque to send now, or None while disabled, and sets `mode` and `reason`."""

    def __init__(self, task: ArmTask) -> None:
        self._task, self._safety = task, task.profile.safety
        self._period = 1 / task.profile.control_rate
        self.mode, self.reason = Mode.DISABLED, "not enabled yet"
        self.arm: ArmState | None = None
        self._arm_received = 0.0
        self._request: Request | None = None
        self._no_request = "no torque request yet"
        self._enabled = False
        self._stop_reason: str | None = None
        self._hold_pose: Array | None = None
        self._sent = self._sent_before_state = np.zeros_like(task.home)
        self._elapsed = self._period

    @property
    def passes_requests(self) -> bool:
        return self._enabled and self._stop_reason is None

    def enable(self) -> None:
        """Also clears a stop. Requests from before are forgotten."""
        if not self._enabled:
            self._sent = self._sent_before_state = np.zeros_like(self._sent)
        if not self.passes_requests:
            self.refuse_request("no torque request yet")
        self._enabled, self._stop_reason = True, None

    def disable(self, reason: str) -> None:
        self._enabled, self._hold_pose = False, None
        self.mode, self.reason = Mode.DISABLED, reason

    def stop(self, reason: str) -> None:
        """Brakes and holds until enabled again."""
        self._stop_reason = reason

    def take_state(self, arm: ArmState, now: float) -> bool:
        """Returns whether the state is news. A repeated stamp does not feed the watchdog."""
        if self.arm is not None and arm.stamp == self.arm.stamp:
            return False
        # The rate limit counts from state to state, so a burst of requests gains nothing.
        gap = arm.seconds_since(self.arm.stamp) if self.arm else self._period
        self._elapsed = gap if 0 < gap < self._period else self._period
        self._sent_before_state = self._sent
        self.arm, self._arm_received = arm, now
        return True

    def take_request(self, stamp: int, torque: Array, now: float) -> None:
        self._request = Request(stamp, torque, now)

    def refuse_request(self, reason: str) -> None:
        self._request, self._no_request = None, reason

    def has_answer(self) -> bool:
        """Whether the last request answers the last state."""
        return self._request is not None and self.arm is not None and self._request.stamp == self.arm.stamp

    def is_overdue(self, now: float) -> bool:
        """Whether a timeout has passed that the last command did not reflect."""
        if self.mode is Mode.PASSING and self._why_hold(now):
            return True
        return self._enabled and self.mode is not Mode.BLIND and self._is_blind(now)

    def command(self, now: float) -> Array | None:
        if not self._enabled:
            return None
        if self.arm is None or self._is_blind(now):
            self.mode, self.reason = Mode.BLIND, f"no valid joint state for {self._safety.state_timeout:g} s"
            self._hold_pose = None
            self._sent = np.zeros_like(self._sent)
            return self._sent
        reason = self._why_hold(now)
        if reason or self._request is None:
            self.mode, self.reason = Mode.HOLDING, reason
            wanted = self._brake_then_hold(self.arm)
        else:
            self.mode, self.reason = Mode.PASSING, "requests are fresh"
            self._hold_pose = None
            wanted = self._request.torque
        self._sent = self._task.safe_torque(wanted, self.arm, self._sent_before_state, self._elapsed)
        return self._sent

    def _is_blind(self, now: float) -> bool:
        return self.arm is None or now - self._arm_received > self._safety.state_timeout

    def _why_hold(self, now: float) -> str:
        """Empty if the request may pass."""
        if self._stop_reason:
            return self._stop_reason
        if self._request is None or self.arm is None:
            return self._no_request
        timeout = self._safety.request_timeout
        if (
            now - self._request.received > timeout
            or abs(self.arm.seconds_since(self._request.stamp)) > timeout
        ):
            return f"stale request: none answers a joint state of the last {timeout:g} s"
        return ""

    def _brake_then_hold(self, arm: ArmState) -> Array:
        if self._hold_pose is None and np.abs(arm.velocity).max() < AT_REST:
            self._hold_pose = arm.position
        target = arm.position if self._hold_pose is None else self._hold_pose
        return servo_torque(self._task.limits, target, arm.position, arm.velocity)
