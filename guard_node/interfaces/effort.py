"""Guarding an arm that takes torques. They are (n,), in N·m on top of gravity compensation."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from guard_node.check.pulses import Pulses
from guard_node.check.ramp_pulses import RampPulses
from guard_node.check.sign_pulses import SignPulses
from guard_node.interfaces.blind_stop import BlindStop
from guard_node.interfaces.interface import CommandInterface
from guard_node.states import Mode, Verdict
from guard_node.watchdogs.contact import ContactWatch
from guard_node.watchdogs.joint_states import is_moving
from guard_node.watchdogs.motion import MotionWatch
from guard_node.weight import Weight


class EffortInterface(CommandInterface):
    """Limits by the safety law, holds by its servo, stops with zero torque, and checks by pulses."""

    def __init__(self, law: SafetyLaw) -> None:
        self.law = self._declared_law = law
        self._arm = arm = law.arm
        self.weight = Weight(arm.profile, arm.driver, arm.kinematics.gravity_torques)
        self._pulses: Pulses | None = None
        self._motion: MotionWatch | None = None
        self._contact = ContactWatch(law)
        self._blind_stop: BlindStop | None = None
        self._hold_angles: Array | None = None
        self._relaxation = LimitRelaxation()
        self._zero = np.zeros_like(law.home)
        self._pulse = self._sent = self._sent_before_state = self._zero
        self._sent_since_state: deque[tuple[float, Array]] = deque(maxlen=1)  # each with its time
        self._elapsed = arm.period

    def withhold(self) -> Array:
        return self._zero

    def objection(self, request: Array) -> str:
        for joint in np.flatnonzero(np.abs(request) > self._arm.peak_torque):
            return f"{request[joint]:.3g} N·m is beyond what {self._arm.joint_names[joint]} can give"
        return ""

    def start(self, state: ArmState | None, was_disabled: bool) -> None:
        if was_disabled:
            self._sent = self._sent_before_state = self._zero
        if state:
            self.weight.carry(self.weight.share, state)
        if self._pulses:
            self._motion = MotionWatch(self.law, self._pulses.breakaway)
        self._contact = ContactWatch(self.law, self._pulses.breakaway if self._pulses else None)
        self._relaxation = LimitRelaxation()

    def let_go(self) -> None:
        self._hold_angles = None

    def note_lost_commands(self) -> None:
        self._contact.forget()

    def take_state(self, state: ArmState, gap: float, measured_at: float) -> None:
        self._blind_stop, self._sent_since_state = None, deque([(measured_at, self._sent)], maxlen=100)
        self.weight.follow(state)
        # The rate limit counts from state to state, so a burst of requests gains nothing.
        self._elapsed = gap if 0 < gap < self._arm.period else self._arm.period
        self._sent_before_state = self._sent

    def watch(self, state: ArmState, gap: float, is_passing: bool, closure: float | None) -> Verdict | None:
        if self._motion:
            if runaway := self._motion.runaway(state):
                self.forget_check()  # its signs are in doubt
                return Verdict(Mode.HALTED, runaway)
            if rigidity := self._motion.rigidity(state, self._sent, gap):
                return Verdict(Mode.HALTED, rigidity)
        contact = self._contact.take(state, self._sent, is_passing, closure)
        return Verdict(Mode.HOLDING, contact) if contact else None

    def limit(self, request: Array, state: ArmState, now: float) -> Array:
        retreat, self._hold_angles = self._contact.request(state), None
        return self._send_limited(request if retreat is None else retreat, state, now)

    def hold(self, state: ArmState, now: float) -> Array:
        if (retreat := self._contact.request(state)) is not None:
            return self.limit(retreat, state, now)
        if self._hold_angles is None and not is_moving(state):
            self._hold_angles = state.position
        target = state.position if self._hold_angles is None else self._hold_angles
        return self._send_limited(self.law.hold(target, state).effort, state, now)

    def stop(self, now: float) -> Array:
        self._hold_angles, self._relaxation = None, LimitRelaxation()
        return self._send(self._zero, now)

    def lose_feedback(self, last: ArmState) -> None:
        """Only an arm whose weight the guard carries must be braked blindly."""
        if self.weight.share and self._pulses:
            measured = self._pulses.inertia, self._pulses.friction
            self._blind_stop = BlindStop(self.law, *measured, last, list(self._sent_since_state))

    def poll(self, now: float) -> None:
        if self._blind_stop:
            self.weight.reckon(*self._blind_stop.advance(now))

    @property
    def check(self) -> Pulses | None:
        return self._pulses

    @property
    def check_setpoint(self) -> Array:
        return self._pulse

    def start_check(self, state: ArmState, knows_order: bool) -> None:
        law = self._declared_law
        self.weight.carry(self.weight.declared_share, state)
        procedure = SignPulses if law.envelope.has_untold_faults else RampPulses
        self._pulses = Pulses(law, state, self.weight, lambda pulses: procedure(pulses).torques())
        self._pulse, self._hold_angles = self._zero, None

    def advance_check(self, state: ArmState) -> Pulses:
        assert self._pulses
        pulses, last_pulse, self._pulse = self._pulses, self._pulse, self._pulses.torque(state)
        if pulses.passed and pulses.corrected_law:  # the guard goes on to hold, from the last pulse's torque
            self.law = law = pulses.corrected_law
            self._sent = self._sent_before_state = law.for_motors(last_pulse)
            self._motion, self._relaxation = MotionWatch(law, pulses.breakaway), LimitRelaxation()
        elif pulses.passed:
            self.law = pulses.suited(self._declared_law)
        return pulses

    def forget_check(self) -> None:
        self._pulses = None

    def _send_limited(self, wanted: Array, state: ArmState, now: float) -> Array:
        before, elapsed = self._sent_before_state, self._elapsed
        return self._send(self.law.limit_and_lock(wanted, state, before, elapsed, self._relaxation), now)

    def _send(self, torque: Array, now: float) -> Array:
        """Remembers a torque as it acts, and returns it as the motors must be told."""
        self._sent = torque
        self._sent_since_state.append((now, torque))
        return self.law.for_motors(torque)
