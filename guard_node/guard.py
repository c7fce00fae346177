"""What the guard decides. Times are seconds on a steady clock, passed in by the caller."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import servo_torque
from armscout_core.safety.leeway import Leeway
from armscout_core.tasks.arm_task import ArmTask
from guard_node.check.pulses import Pulses
from guard_node.watchdogs.joint_states import StateWatchdog, is_moving
from guard_node.watchdogs.motion import MotionWatch
from guard_node.watchdogs.punctuality import ADVICE, Punctuality

RELEASE_SECONDS = 1.5  # the longest that the guard brakes before it lets go
SHUTTING_DOWN = "the guard is shutting down"


class Mode(str, Enum):
    DISABLED = "disabled"  # sends nothing
    CHECKING = "checking"  # sends the check's pulses
    PASSING = "passing"  # sends the request, through the safety law
    HOLDING = "holding"  # brakes, then holds
    HALTED = "halted"  # trusts no feedback, so takes the driver's own stop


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
        self._peak_torque = task.profile.per_joint("max_torque")
        self.mode, self.reason = Mode.DISABLED, "not enabled yet"
        self.feed, self.punctuality = StateWatchdog(task), Punctuality()
        self.pulses: Pulses | None = None  # the last check's
        self.request: Request | None = None
        self._enabled = False
        self._latched: tuple[Mode, str] | None = None
        self._stale_since: float | None = None
        self._release: tuple[float, str] | None = None  # deadline, reason
        self._motion: MotionWatch | None = None
        self._hold_pose: Array | None = None
        self._leeway = Leeway()
        self._sent = self._sent_before_state = self._pulse = np.zeros_like(task.home)
        self._elapsed = self._period

    @property
    def arm(self) -> ArmState | None:
        return self.feed.arm

    @property
    def passes_requests(self) -> bool:
        return self._enabled and self._latched is None

    @property
    def is_releasing(self) -> bool:
        return self._release is not None

    @property
    def drives(self) -> bool:
        """Whether the arm should be in torque mode."""
        return self.mode not in (Mode.DISABLED, Mode.HALTED)

    def check(self) -> None:
        """Starts the pulses, on a fresh state."""
        assert self.arm is not None
        self.disable("")
        self.pulses, self._pulse = Pulses(self._task, self.arm), np.zeros_like(self._sent)
        self.mode, self.reason = Mode.CHECKING, "pulsing each joint"

    def enable(self) -> None:
        """Also clears a stop. Requests from before are forgotten."""
        if self.passes_requests:
            return
        if not self._enabled:
            self._sent = self._sent_before_state = np.zeros_like(self._sent)
        if self.pulses:
            self._motion = MotionWatch(self._task, self.pulses.breakaway)
        self._enabled, self._leeway = True, Leeway()
        self.request = self._latched = self._stale_since = self._release = None

    def disable(self, reason: str) -> None:
        """Lets go at once."""
        if self.pulses:
            self.pulses.break_off(reason)
        self._enabled, self._hold_pose, self._release = False, None, None
        self.mode, self.reason = Mode.DISABLED, reason

    def release(self, reason: str, now: float) -> None:
        """Brakes, and then disables itself."""
        if self.mode not in (Mode.PASSING, Mode.HOLDING):
            self.disable(reason)
        elif self._release is None:
            self.stop(reason)
            self._release = now + RELEASE_SECONDS, reason

    def stop(self, reason: str, mode: Mode = Mode.HOLDING) -> None:
        """Lasts until `enable`. The first reason stays, unless a halt follows a hold."""
        if self.mode is Mode.CHECKING:
            self.disable(reason)
        elif self._latched is None or (self._latched[0], mode) == (Mode.HOLDING, Mode.HALTED):
            self._latched = mode, reason

    def note_running(self, now: float) -> float:
        """Call before anything else is judged. Returns the s of a pause that has just ended, or 0."""
        if pause := self.punctuality.run(now):
            self.feed.excuse_pause(now - pause, now)
        if pause > self._safety.latch_after and self.drives:
            self.stop(f"{self.punctuality.confession(now, 0)}. {ADVICE}")
        return pause

    def take_state(self, arm: ArmState, now: float, age: float = 0.0) -> bool:
        """Returns whether the state is news."""
        last = self.arm
        if not self.feed.take(arm, now, age):
            return False
        # The rate limit counts from state to state, so a burst of requests gains nothing.
        gap = arm.seconds_since(last.stamp) if last else self._period
        self._elapsed = gap if 0 < gap < self._period else self._period
        self._sent_before_state = self._sent
        if self.feed.fault:
            self.stop(self.feed.fault, Mode.HALTED)
        elif self.mode is Mode.CHECKING and self.pulses:
            self._pulse = self.pulses.torque(arm)
            if self.pulses.is_done:
                self.disable("the check passed" if self.pulses.passed else "the check failed")
        elif self._motion and self.drives:
            if runaway := self._motion.runaway(arm):
                self.pulses = None  # its signs are in doubt
            if problem := runaway or self._motion.rigidity(arm, self._sent, gap):
                self.stop(problem, Mode.HALTED)
        return True

    def take_request(self, stamp: int, torque: Array, now: float) -> None:
        for joint in np.flatnonzero(np.abs(torque) > self._peak_torque):
            name = self._task.profile.joint_names[joint]
            return self.refuse_request(f"{torque[joint]:.3g} N·m is beyond what {name} can give")
        self.request = Request(stamp, torque, now)

    def refuse_request(self, reason: str) -> None:
        self.request = None
        if self._enabled:
            self.stop(f"malformed request: {reason}")

    def has_answer(self) -> bool:
        """Whether the last request answers the last state."""
        return self.request is not None and self.arm is not None and self.request.stamp == self.arm.stamp

    def is_overdue(self, now: float) -> bool:
        """Whether a timeout has passed that the last command did not reflect."""
        if self.mode is Mode.PASSING and self._lateness(now):
            return True
        if self.mode is Mode.HALTED:
            return self._latched is None and self._has_been_stale_too_long(now)
        return self.drives and bool(self.feed.staleness(now))

    def command(self, now: float) -> Array | None:
        if self.mode is Mode.CHECKING:
            if not (stale := self._staleness(now)):
                return self._pulse
            self.disable(stale)
        if not self._enabled:
            return None
        self.mode, self.reason = self._judge(now)
        arm = self.arm
        if self._release and (not self.drives or now > self._release[0] or not (arm and is_moving(arm))):
            self.disable(self._release[1])
            return None
        if arm is None or self.mode is Mode.HALTED:
            self._hold_pose, self._sent, self._leeway = None, np.zeros_like(self._sent), Leeway()
            return self._sent
        if self.mode is Mode.PASSING and self.request:
            self._hold_pose, wanted = None, self.request.torque
        else:
            wanted = self._brake_then_hold(arm)
        previous = self._sent_before_state
        self._sent = self._task.guarded_torque(wanted, arm, previous, self._elapsed, self._leeway)
        return self._sent

    def _judge(self, now: float) -> tuple[Mode, str]:
        """A message that is only late costs a moment of braking. One that stays away latches the stop."""
        if stale := self._staleness(now):
            verdict = Mode.HALTED, stale
        elif self.request is None:
            self._stale_since = None
            return self._latched or (Mode.HOLDING, "no torque request yet")
        elif late := self._lateness(now):
            verdict = Mode.HOLDING, late
        else:
            self._stale_since = None
            return self._latched or (Mode.PASSING, "requests are fresh")
        if self._stale_since is None and self.arm is not None:
            self._stale_since = now
        # A driver's own stop cannot be taken back unseen, so it gets no grace.
        if self._has_been_stale_too_long(now) or (stale and self._task.driver):
            self.stop(verdict[1], verdict[0])
        if self._latched and (self._latched[0] is Mode.HALTED or not stale):
            return self._latched
        return verdict

    def _has_been_stale_too_long(self, now: float) -> bool:
        return self._stale_since is not None and now - self._stale_since > self._safety.latch_after

    def _lateness(self, now: float) -> str:
        request, timeout = self.request, self._safety.request_timeout
        if request is None or self.arm is None:
            return "no torque request yet"
        if now - request.received > timeout or abs(self.arm.seconds_since(request.stamp)) > timeout:
            stale = f"stale request: none answers a joint state of the last {timeout:g} s"
            return self._owning_up(stale, now)
        return ""

    def _staleness(self, now: float) -> str:
        stale = self.feed.staleness(now)
        return stale and self._owning_up(stale, now)

    def _owning_up(self, reason: str, now: float) -> str:
        confession = self.punctuality.confession(now, within=self._safety.state_timeout)
        return f"{confession}, and then: {reason}" if confession else reason

    def _brake_then_hold(self, arm: ArmState) -> Array:
        if self._hold_pose is None and not is_moving(arm):
            self._hold_pose = arm.position
        target = arm.position if self._hold_pose is None else self._hold_pose
        return servo_torque(self._task.limits, target, arm.position, arm.velocity)
