"""What the guard decides. Times are seconds on a steady clock, passed in by the caller."""

from collections.abc import Callable

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check.findings import first_to_fix
from guard_node.interfaces.effort import EffortInterface
from guard_node.interfaces.interface import Check, CommandInterface
from guard_node.interfaces.servo import PositionInterface, VelocityInterface
from guard_node.states import TRANSITIONS, Mode, State, Trigger, Verdict
from guard_node.watchdogs.joint_states import StateWatchdog, is_moving
from guard_node.watchdogs.punctuality import ADVICE, Punctuality
from guard_node.watchdogs.timeouts import NO_REQUEST, Request, Timeouts

INTERFACES: dict[str, Callable[[SafetyLaw], CommandInterface]] = {
    "effort": EffortInterface,
    "position": PositionInterface,
    "velocity": VelocityInterface,
}
RELEASE_SECONDS = 1.5  # the longest that the guard brakes before it lets go
SHUTTING_DOWN = "the guard is shutting down"


class Guard:
    """The state machine that decides whether to pass requests, hold, stop or check.

    Its `interface` works out the setpoints for that. Its `state` changes only in `_fire`.
    """

    def __init__(self, law: SafetyLaw) -> None:
        self.declared_law, self._arm = law, law.arm
        self.interface: CommandInterface = INTERFACES[law.arm.command_interface](law)
        self.state, self._state_reason = State.DISABLED, "not enabled yet"
        self._verdict = Verdict(Mode.DISABLED, self._state_reason)  # what was last sent, and why
        self.watchdog, self.punctuality = StateWatchdog(law.arm), Punctuality()
        self._timeouts = Timeouts(law.arm, self.watchdog, self.punctuality)
        self.closure: float | None = None  # of the gripper, from 0 for open to 1, if its driver says
        self._enables_after_check = False
        self._release_deadline, self._release_reason = 0.0, ""

    @property
    def joint_state(self) -> ArmState | None:
        """The last valid one."""
        return self.watchdog.latest

    @property
    def request(self) -> Request | None:
        return self._timeouts.request

    @property
    def law(self) -> SafetyLaw:
        """The one in force, with the inertia and any damage that the pulses have found."""
        return self.interface.law

    @property
    def pulses(self) -> Check | None:
        """The last check's, while it holds good."""
        return self.interface.check

    @property
    def must_find_damage(self) -> bool:
        """Whether no request may pass until the pulses have shown the reversed and the seized joints."""
        return self.declared_law.envelope.has_untold_faults and not (self.pulses and self.pulses.passed)

    @property
    def mode(self) -> Mode:
        return self._verdict.mode

    @property
    def reason(self) -> str:
        return self._verdict.reason

    @property
    def passes_requests(self) -> bool:
        return self.state is State.ENABLED

    @property
    def drives(self) -> bool:
        """Whether the driver should be taking the guard's setpoints, and not its own stop."""
        return self.mode not in (Mode.DISABLED, Mode.HALTED)

    def check(self, knows_order: bool = False) -> None:
        """Starts the pulses, on a fresh joint state. `knows_order` is the link's."""
        assert self.joint_state is not None
        if self._fire(Trigger.CHECK, "pulsing each joint"):
            self.interface.start_check(self.joint_state, knows_order)
            self._verdict, self._enables_after_check = Verdict(Mode.CHECKING, self._state_reason), False

    def enable(self) -> None:
        """Also clears a stop. Requests from before are forgotten."""
        if self.must_find_damage:  # only in simulation: an arm's gate asks for a check before
            self.check()
            self._enables_after_check = True
            return
        was_disabled = self.state is State.DISABLED
        if self._fire(Trigger.ENABLE, "enabled"):
            self.interface.start(self.joint_state, was_disabled)
            self._timeouts.reset()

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
        if pause > self._arm.profile.safety.latch_after and self.drives:
            # The backstop has stopped the arm meanwhile. If it then holds itself, it is left so.
            stop = self.halt if self._arm.driver and self._arm.driver.mode_service else self.hold
            stop(f"{self.punctuality.recent_pause(now, 0)}. {ADVICE}")
        return pause

    def take_state(self, joints: ArmState, now: float, age: float = 0.0) -> bool:
        """Returns whether the joint state is news, `age` s after its stamp."""
        last = self.joint_state
        if not self.watchdog.take(joints, now, age):
            return False
        gap = joints.seconds_since(last.stamp) if last else self._arm.period
        self.interface.take_state(joints, gap, now - age)
        if self.watchdog.fault:
            self.halt(self.watchdog.fault)
        elif self.state is State.CHECKING:
            self._advance_check(joints)
        elif self.drives:
            self._stop_for(self.interface.watch(joints, gap, self.mode is Mode.PASSING, self.closure))
        return True

    def take_request(self, stamp: int, setpoint: Array, now: float) -> None:
        if objection := self.interface.objection(setpoint):
            self.refuse_request(objection)
        else:
            self._timeouts.request = Request(stamp, setpoint, now)

    def refuse_request(self, reason: str) -> None:
        self._timeouts.request = None
        if self.passes_requests:  # the check uses no request, so a bad one does not end it
            self.hold(f"malformed request: {reason}")

    def has_answer(self) -> bool:
        """Whether the last request answers the last joint state."""
        request, joints = self.request, self.joint_state
        return request is not None and joints is not None and request.stamp == joints.stamp

    def is_overdue(self, now: float) -> bool:
        """Whether a timeout has passed that the last command did not reflect."""
        if self.mode is Mode.PASSING and self._timeouts.stale_request(now):
            return True
        if self.mode is Mode.HALTED:
            return self.passes_requests and self._timeouts.has_lapsed_too_long(now)
        return self.drives and bool(self.watchdog.staleness(now))

    def command(self, now: float) -> Array | None:
        """The setpoint (n,) to send now, or None while disabled."""
        if self.state is State.CHECKING and (stale := self._timeouts.stale_state(now)):
            self.halt(stale)
        elif self.state not in (State.DISABLED, State.CHECKING):
            self._judge(now)
        if self.state is State.DISABLED:
            return None
        if self.state is State.CHECKING:
            return self.interface.check_setpoint
        request, joints = self.request, self.joint_state
        if joints is None or self.mode is Mode.HALTED:
            return self.interface.stop(now)
        if self.mode is Mode.PASSING and request:
            return self.interface.limit(request.setpoint, joints, now)
        return self.interface.hold(joints, now)

    def _fire(self, trigger: Trigger, reason: str) -> bool:
        """Returns whether the present state answers `trigger`."""
        new = TRANSITIONS[self.state].get(trigger)
        if new is None:
            return False
        self.state, self._state_reason = new, reason
        if new in (State.DISABLED, State.HALTED):
            self.interface.note_lost_commands()
        if new is State.DISABLED:
            if self.pulses:
                self.pulses.break_off(reason)
            self.interface.let_go()
            self._verdict = Verdict(Mode.DISABLED, reason)
        return True

    def _stop_for(self, verdict: Verdict | None) -> None:
        if verdict:
            stop = self.halt if verdict.mode is Mode.HALTED else self.hold
            stop(verdict.reason)

    def _advance_check(self, joints: ArmState) -> None:
        check = self.interface.advance_check(joints)
        if check.passed and check.corrected_law:
            # It goes on holding, because an arm with a torque bias or a payload would drift if let go.
            self._timeouts.reset()
            self._fire(Trigger.CORRECT, "the check passed")
            self._verdict = Verdict(Mode.HOLDING, self._state_reason)
            if self._enables_after_check:
                self.enable()
        elif check.passed:
            self.disable("the check passed")
        elif check.is_done:  # in simulation nobody runs `armscout check` to read why
            self.disable("the check failed" + f": {first_to_fix(check.findings)}" * (not self._arm.driver))

    def _judge(self, now: float) -> None:
        """Fires what the passing of time calls for, and then settles the verdict.

        A message that is only late costs a moment of braking. One that stays away stops the arm.
        """
        lapse, joints = self._timeouts.lapse(now), self.joint_state
        is_blind = lapse is not None and lapse.mode is Mode.HALTED
        if is_blind and self.drives and joints:
            self.interface.lose_feedback(joints)
        # A driver's own stop cannot be taken back unseen, so it gets no grace.
        if lapse and (self._timeouts.has_lapsed_too_long(now) or (is_blind and self._arm.driver)):
            self._stop_for(lapse)
        # It cannot brake without feedback.
        if self.state is State.RELEASING and (
            is_blind or joints is None or now > self._release_deadline or not is_moving(joints)
        ):
            self.disable(self._release_reason)
        if self.state is not State.DISABLED:
            self._verdict = self._verdict_under(lapse)

    def _verdict_under(self, lapse: Verdict | None) -> Verdict:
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
