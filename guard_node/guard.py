"""What the guard decides. Times are seconds on a steady clock, passed in by the caller."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.damage import Damage
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from guard_node.blind_stop import BlindStop
from guard_node.check.findings import first_to_fix
from guard_node.check.pulses import Pulses
from guard_node.check.sign_pulses import SignPulses
from guard_node.states import TRANSITIONS, Mode, State, Trigger, Verdict
from guard_node.watchdogs.contact import ContactWatch
from guard_node.watchdogs.joint_states import StateWatchdog, is_moving
from guard_node.watchdogs.motion import MotionWatch
from guard_node.watchdogs.punctuality import ADVICE, Punctuality
from guard_node.weight import Weight

RELEASE_SECONDS = 1.5  # the longest that the guard brakes before it lets go
SHUTTING_DOWN = "the guard is shutting down"
NO_REQUEST = "no torque request yet"


@dataclass(frozen=True)
class Request:
    stamp: int  # ns, of the state that it answers
    torque: Array  # (n,) N·m
    received: float


class Guard:
    """Its `state` changes only in `_fire`. `last_verdict` says what was last sent, and why."""

    def __init__(self, law: SafetyLaw) -> None:
        self._declared_law, self._arm, self._safety = law, law.arm, law.arm.profile.safety
        self._law = law  # with the inertia and any damage that the pulses have found
        self._enables_after_check = False
        self.state, self._state_reason = State.DISABLED, "not enabled yet"
        self.last_verdict = Verdict(Mode.DISABLED, self._state_reason)
        self.watchdog, self.punctuality = StateWatchdog(law.arm), Punctuality()
        self.weight = Weight(law.arm.profile, law.arm.driver, law.arm.kinematics.gravity_torques)
        self.pulses: Pulses | None = None  # the last check's, while it holds good
        self.request: Request | None = None
        self.closure: float | None = None  # of the gripper, from 0 for open to 1, if its driver says
        self._motion: MotionWatch | None = None
        self._contact = ContactWatch(law)
        self._blind_stop: BlindStop | None = None
        self._sent_since_state: deque[tuple[float, Array]] = deque(maxlen=1)  # each with its time
        self._lapsed_since: float | None = None  # when requests or joint states became stale
        self._release_deadline, self._release_reason = 0.0, ""
        self._hold_pose: Array | None = None
        self._relaxation = LimitRelaxation()
        self._zero = np.zeros_like(law.home)
        self._pulse = self._sent = self._sent_before_state = self._zero
        self._elapsed = self._arm.period

    @property
    def joint_state(self) -> ArmState | None:
        """The last valid one."""
        return self.watchdog.latest

    @property
    def declared_law(self) -> SafetyLaw:
        return self._declared_law

    @property
    def damage(self) -> Damage:
        """Declared, or found by the pulses."""
        return self._law.damage

    @property
    def law(self) -> SafetyLaw:
        """The one in force."""
        return self._law

    @property
    def must_find_damage(self) -> bool:
        """Whether no request may pass until the pulses have shown the reversed and the seized joints."""
        return self._declared_law.envelope.has_untold_faults and not (self.pulses and self.pulses.passed)

    @property
    def mode(self) -> Mode:
        return self.last_verdict.mode

    @property
    def reason(self) -> str:
        return self.last_verdict.reason

    @property
    def passes_requests(self) -> bool:
        return self.state is State.ENABLED

    @property
    def drives(self) -> bool:
        """Whether the arm should be in torque mode."""
        return self.mode not in (Mode.DISABLED, Mode.HALTED)

    def check(self) -> None:
        """Starts the pulses, on a fresh joint state."""
        assert self.joint_state is not None
        if self._fire(Trigger.CHECK, "pulsing each joint"):
            kind = SignPulses if self._declared_law.envelope.has_untold_faults else Pulses
            self.weight.carry(self.weight.declared_share, self.joint_state)
            self.pulses, self._pulse = kind(self._declared_law, self.joint_state, self.weight), self._zero
            self._hold_pose, self._enables_after_check = None, False
            self.last_verdict = Verdict(Mode.CHECKING, self._state_reason)

    def enable(self) -> None:
        """Also clears a stop. Requests from before are forgotten."""
        if self.must_find_damage:  # only in simulation: an arm's gate asks for a check before
            self.check()
            self._enables_after_check = True
            return
        was_disabled = self.state is State.DISABLED
        if not self._fire(Trigger.ENABLE, "enabled"):
            return
        if was_disabled:
            self._sent = self._sent_before_state = self._zero
        if self.joint_state:
            self.weight.carry(self.weight.share, self.joint_state)
        if self.pulses:
            self._motion = MotionWatch(self._law, self.pulses.breakaway)
        self._contact = ContactWatch(self._law, self.pulses.breakaway if self.pulses else None)
        self.request, self._lapsed_since, self._relaxation = None, None, LimitRelaxation()

    def hold(self, reason: str) -> None:
        """Brakes and holds until `enable`."""
        self._fire(Trigger.HOLD, reason)

    def halt(self, reason: str) -> None:
        """Takes the driver's own stop until `enable`."""
        self._fire(Trigger.HALT, self._release_reason if self.state is State.RELEASING else reason)

    def release(self, reason: str, now: float) -> None:
        """Brakes if it drives the arm, and then disables itself."""
        if not self.drives:
            self.disable(reason)
        elif self._fire(Trigger.RELEASE, self._state_reason if self.state is State.HELD else reason):
            self._release_deadline, self._release_reason = now + RELEASE_SECONDS, reason

    def disable(self, reason: str) -> None:
        """Lets go at once."""
        self._fire(Trigger.DISABLE, reason)

    def note_running(self, now: float) -> float:
        """Call before anything else is judged. Returns the s of a pause that has just ended, or 0."""
        if pause := self.punctuality.run(now):
            self.watchdog.excuse_pause(now - pause, now)
        if pause > self._safety.latch_after and self.drives:
            # The backstop has stopped the arm meanwhile. If it then holds itself, it is left so.
            stop = self.halt if self._arm.driver and self._arm.driver.mode_service else self.hold
            stop(f"{self.punctuality.confession(now, 0)}. {ADVICE}")
        return pause

    def note_lost_torques(self) -> None:
        """The last ones did not act, so an arm that has slowed or stood still has met nothing."""
        self._contact.forget()

    def take_state(self, joints: ArmState, now: float, age: float = 0.0) -> bool:
        """Returns whether the joint state is news, `age` s after its stamp."""
        last, period = self.joint_state, self._arm.period
        if not self.watchdog.take(joints, now, age):
            return False
        self._blind_stop, self._sent_since_state = None, deque([(now - age, self._sent)], maxlen=100)
        self.weight.follow(joints)
        # The rate limit counts from state to state, so a burst of requests gains nothing.
        gap = joints.seconds_since(last.stamp) if last else period
        self._elapsed = gap if 0 < gap < period else period
        self._sent_before_state = self._sent
        if self.watchdog.fault:
            self.halt(self.watchdog.fault)
        elif self.state is State.CHECKING:
            self._advance_check(joints)
        elif self.drives:
            self._watch_motion(joints, gap)
            if contact := self._contact.take(joints, self._sent, self.mode is Mode.PASSING, self.closure):
                self.hold(contact)
        return True

    def take_request(self, stamp: int, torque: Array, now: float) -> None:
        for joint in np.flatnonzero(np.abs(torque) > self._arm.peak_torque):
            name = self._arm.joint_names[joint]
            return self.refuse_request(f"{torque[joint]:.3g} N·m is beyond what {name} can give")
        self.request = Request(stamp, torque, now)

    def refuse_request(self, reason: str) -> None:
        self.request = None
        if self.passes_requests:  # the check uses no request, so a bad one does not end it
            self.hold(f"malformed request: {reason}")

    def has_answer(self) -> bool:
        """Whether the last request answers the last joint state."""
        joints = self.joint_state
        return self.request is not None and joints is not None and self.request.stamp == joints.stamp

    def is_overdue(self, now: float) -> bool:
        """Whether a timeout has passed that the last command did not reflect."""
        if self.mode is Mode.PASSING and self._lateness(now):
            return True
        if self.mode is Mode.HALTED:
            return self.passes_requests and self._has_lapsed_too_long(now)
        return self.drives and bool(self.watchdog.staleness(now))

    def brake_blindly(self, now: float) -> None:
        """Call every few ms. It acts only on an arm that the guard carries, and hears nothing of."""
        if self._blind_stop:
            self.weight.reckon(*self._blind_stop.advance(now))

    def command(self, now: float) -> Array | None:
        """The torque (n,) to send now, or None while disabled."""
        if self.state is State.CHECKING and (stale := self._staleness(now)):
            self.halt(stale)
        elif self.state not in (State.DISABLED, State.CHECKING):
            self._judge(now)
        if self.state is State.DISABLED:
            return None
        if self.state is State.CHECKING:
            return self._pulse
        self._sent = self._torque()
        self._sent_since_state.append((now, self._sent))
        return self._law.for_motors(self._sent)

    def _fire(self, trigger: Trigger, reason: str) -> bool:
        """Returns whether the present state answers `trigger`."""
        new = TRANSITIONS[self.state].get(trigger)
        if new is None:
            return False
        self.state, self._state_reason = new, reason
        if new in (State.DISABLED, State.HALTED):
            self._contact.forget()
        if new is State.DISABLED:
            if self.pulses:
                self.pulses.break_off(reason)
            self._hold_pose, self.last_verdict = None, Verdict(Mode.DISABLED, reason)
        return True

    def _advance_check(self, joints: ArmState) -> None:
        assert self.pulses
        pulses, last_pulse, self._pulse = self.pulses, self._pulse, self.pulses.torque(joints)
        if pulses.passed and pulses.corrected_law:
            self._adopt(pulses.corrected_law, last_pulse)
        elif pulses.passed:
            self._law = pulses.suited(self._declared_law)
            self.disable("the check passed")
        elif pulses.is_done:  # in simulation nobody runs `armscout check` to read why
            self.disable("the check failed" + f": {first_to_fix(pulses.findings)}" * (not self._arm.driver))

    def _adopt(self, law: SafetyLaw, last_pulse: Array) -> None:
        """It goes on holding, because an arm with a torque bias or a payload would drift if let go."""
        self._law, self.request, self._relaxation = law, None, LimitRelaxation()
        self._sent = self._sent_before_state = law.for_motors(last_pulse)
        self._fire(Trigger.CORRECT, "the check passed")
        self.last_verdict = Verdict(Mode.HOLDING, self._state_reason)
        assert self.pulses
        self._motion, self._lapsed_since = MotionWatch(law, self.pulses.breakaway), None
        if self._enables_after_check:
            self.enable()

    def _watch_motion(self, joints: ArmState, gap: float) -> None:
        if self._motion is None:
            return
        if runaway := self._motion.runaway(joints):
            self.pulses = None  # its signs are in doubt
            self.halt(runaway)
        elif rigidity := self._motion.rigidity(joints, self._sent, gap):
            self.halt(rigidity)

    def _judge(self, now: float) -> None:
        """Fires what the passing of time calls for, and then settles the verdict."""
        lapse = self._lapse(now)
        if lapse and lapse.mode is Mode.HALTED and self.drives and self.weight.share and self.pulses:
            assert self.joint_state
            measured = self.pulses.inertia, self.pulses.friction
            self._blind_stop = BlindStop(self._law, *measured, self.joint_state, list(self._sent_since_state))
        self._latch_lasting(lapse, now)
        if self.state is State.RELEASING and self._is_release_over(lapse, now):
            self.disable(self._release_reason)
        if self.state is not State.DISABLED:
            self.last_verdict = self._verdict(lapse)

    def _lapse(self, now: float) -> Verdict | None:
        """What stale messages call for, for as long as they are stale."""
        if stale := self._staleness(now):
            return Verdict(Mode.HALTED, stale)
        if self.request is not None and (late := self._lateness(now)):
            return Verdict(Mode.HOLDING, late)
        return None

    def _latch_lasting(self, lapse: Verdict | None, now: float) -> None:
        """A message that is only late costs a moment of braking. One that stays away stops the arm."""
        if lapse is None:
            self._lapsed_since = None
            return
        if self._lapsed_since is None and self.joint_state is not None:
            self._lapsed_since = now
        if lapse.mode is Mode.HALTED:
            # A driver's own stop cannot be taken back unseen, so it gets no grace.
            if self._arm.driver or self._has_lapsed_too_long(now):
                self.halt(lapse.reason)
        elif self._has_lapsed_too_long(now):
            self.hold(lapse.reason)

    def _is_release_over(self, lapse: Verdict | None, now: float) -> bool:
        if self.joint_state is None or (lapse and lapse.mode is Mode.HALTED):
            return True  # it cannot brake without feedback
        return now > self._release_deadline or not is_moving(self.joint_state)

    def _verdict(self, lapse: Verdict | None) -> Verdict:
        """A halt wins over a hold, and a stop's reason over a lapse's."""
        if self.state is State.HALTED:
            return Verdict(Mode.HALTED, self._state_reason)
        if lapse and lapse.mode is Mode.HALTED:
            return lapse
        if self.state in (State.HELD, State.RELEASING):
            return Verdict(Mode.HOLDING, self._state_reason)
        if self.request is None:
            return Verdict(Mode.HOLDING, NO_REQUEST)
        return lapse or Verdict(Mode.PASSING, "requests are fresh")

    def _torque(self) -> Array:
        joints = self.joint_state
        if joints is None or self.mode is Mode.HALTED:
            self._hold_pose, self._relaxation = None, LimitRelaxation()
            return self._zero
        if (wanted := self._contact.request(joints)) is not None:
            self._hold_pose = None
        elif self.mode is Mode.PASSING and self.request:
            self._hold_pose, wanted = None, self.request.torque
        else:
            wanted = self._brake_then_hold(joints)
        return self._law.limit_and_lock(
            wanted, joints, self._sent_before_state, self._elapsed, self._relaxation
        )

    def _brake_then_hold(self, joints: ArmState) -> Array:
        if self._hold_pose is None and not is_moving(joints):
            self._hold_pose = joints.position
        return (
            self._law.brake(joints) if self._hold_pose is None else self._law.servo(self._hold_pose, joints)
        )

    def _has_lapsed_too_long(self, now: float) -> bool:
        return self._lapsed_since is not None and now - self._lapsed_since > self._safety.latch_after

    def _lateness(self, now: float) -> str:
        request, joints, timeout = self.request, self.joint_state, self._safety.request_timeout
        if request is None or joints is None:
            return NO_REQUEST
        if now - request.received > timeout or abs(joints.seconds_since(request.stamp)) > timeout:
            return self._owning_up(
                f"stale request: none answers a joint state of the last {timeout:g} s", now
            )
        return ""

    def _staleness(self, now: float) -> str:
        stale = self.watchdog.staleness(now)
        return stale and self._owning_up(stale, now)

    def _owning_up(self, reason: str, now: float) -> str:
        confession = self.punctuality.confession(now, within=self._safety.state_timeout)
        return f"{confession}, and then: {reason}" if confession else reason
