"""Guarding an arm that follows angles or velocities by its own servos. Requests are velocities (n,) in rad/s.

For both kinds the guard keeps a commanded angle, the integral of the velocities that it has let through.
"""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.command import UNMEASURED
from armscout_core.robot.joints import IMPLAUSIBLE_SPEED, ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.safety.velocity_law import limit_velocity
from guard_node.check.servo_pulses import LONGEST_STEP, ServoPulses
from guard_node.interfaces.interface import CommandInterface
from guard_node.interfaces.servo_retreat import ServoRetreat
from guard_node.states import Mode, Verdict
from guard_node.watchdogs.following import FollowingWatch, Slip
from guard_node.watchdogs.joint_states import is_moving
from guard_node.weight import Weight

TAKEN_OVER = 0.15  # rad from its command, at which something else has moved the arm
GIVING_RATE, LONGEST_LOAD = 10.0, 1.5  # 1/s at which a command gives way to a load, and s for which it may
LOCK_SLACK = 0.01  # rad within which a locked joint is left alone


class ServoInterface(CommandInterface):
    """Limits velocities, holds by standing still, and stops for a joint that does not follow."""

    slip: ClassVar[Slip]

    def __init__(self, law: SafetyLaw) -> None:
        self.law = self._declared_law = law
        self._arm, self.weight = law.arm, Weight(law.arm.profile, None, None)
        self._pulses: ServoPulses | None = None
        self._following: FollowingWatch | None = None  # from the first check on
        self._retreat: ServoRetreat | None = None
        self._relaxation, self._response = LimitRelaxation(), UNMEASURED
        self._play = self._zero = np.zeros_like(law.home)
        self._angles, self._velocity = law.home, self._zero  # as last sent; never before `_anchor`
        self._before = self._angles, self._velocity  # the last joint state, from which a new setpoint steps
        self._moves = np.ones_like(law.is_free)  # false for a joint that has seized
        self._elapsed, self._has_sent, self._has_lost_commands = 0.0, True, False
        self._yields = law.envelope.on_contact == "yield"  # as where it pushes things along a table
        self._loaded_for = 0.0  # s for which a joint has been behind

    @property
    @abstractmethod
    def check_setpoint(self) -> Array:
        """The part of the present command that the driver takes."""

    def applied(self, setpoint: Array) -> Array:
        return self._angles

    def withhold(self) -> Array:
        self._angles, self._velocity = self._before[0], self._zero
        return self.check_setpoint

    def objection(self, request: Array) -> str:
        for joint in np.flatnonzero(np.abs(request) > IMPLAUSIBLE_SPEED * self._arm.top_speed):
            return f"{request[joint]:.3g} rad/s is beyond what {self._arm.joint_names[joint]} can give"
        return ""

    def start(self, state: ArmState | None, was_disabled: bool) -> None:
        assert state  # the gate has asked for a check
        self._relaxation = LimitRelaxation()
        if was_disabled or self._has_lost_commands:
            self._anchor(state)

    def let_go(self) -> None:
        self._velocity = self._zero

    def note_lost_commands(self) -> None:
        self._retreat, self._has_lost_commands = None, True

    def take_state(self, state: ArmState, gap: float, measured_at: float) -> None:
        # A step counts from state to state, so a burst of requests gains nothing.
        self._elapsed = float(np.clip(gap + self._elapsed * (not self._has_sent), 0, LONGEST_STEP))
        self._before, self._has_sent = (self._angles, self._velocity), False

    def watch(self, state: ArmState, gap: float, is_passing: bool, closure: float | None) -> Verdict | None:
        if self._has_lost_commands:
            self._anchor(state)
        following, names = self._following, self._arm.joint_names
        assert following
        following.take(state, self._angles, gap)
        joint = int((np.abs(following.excess) / following.tolerance).argmax())
        excess = abs(following.excess[joint])
        if excess > TAKEN_OVER + following.tolerance[joint]:
            return Verdict(
                Mode.HALTED, f"{names[joint]} is {excess:.2f} rad from its command; something moved it"
            )
        if self._retreat:
            return self._judge_retreat(self._retreat, state)
        if is_passing and self._has_frozen(state, following):
            return Verdict(Mode.HALTED, "the joint states are frozen, or the arm follows no command")
        self._loaded_for = (self._loaded_for + gap) * (excess > following.tolerance[joint] / 2)
        if not is_passing or excess <= following.tolerance[joint] or self._is_a_load(state, following):
            return None
        upwards = self._hand_levers(state)[2] if self._yields else None
        self._retreat = ServoRetreat(state, joint, following, upwards)
        return None if self._yields else self._retreat.verdict(names)

    def limit(self, request: Array, state: ArmState, now: float) -> Array:
        if self._retreat:
            return self.hold(state, now)
        law, previous = self.law, self._before[1]
        ahead = state.position + self._response.delay * self._response.pace * previous
        away = self._relaxation.lock_angles(law.home, state.position) - state.position
        locking = law.approach_rate * away * (np.abs(away) > LOCK_SLACK)
        wanted = np.where(law.is_free, request, locking) * self._moves
        velocity = limit_velocity(law, wanted, ahead, previous, self._elapsed, self._relaxation)
        return self._step(self._given_way(velocity) * self._moves)

    def hold(self, state: ArmState, now: float) -> Array:
        """The command stops at once. Were it set to the measured angles, a sagging arm would creep down."""
        if self._retreat is None:
            if self._following and self._before[1].any():
                self._following.let_coast(state)
            return self._step(self._zero)
        seconds = max(self._elapsed, 1e-3) * self._response.pace
        return self._step(self.law.speed.clip((self._retreat.target - self._before[0]) / seconds))

    def stop(self, now: float) -> Array:
        self._velocity, self._has_lost_commands = self._zero, True
        return self.check_setpoint

    @property
    def check(self) -> ServoPulses | None:
        return self._pulses

    def start_check(self, state: ArmState, knows_order: bool) -> None:
        self._anchor(state)
        self._pulses = ServoPulses(self._declared_law, state, self._angles, knows_order)

    def advance_check(self, state: ArmState) -> ServoPulses:
        pulses = self._pulses
        assert pulses
        self._angles, self._velocity = pulses.command(state)
        if pulses.passed:
            self._response, self._play, self._moves = pulses.response, pulses.play, ~pulses.has_seized
            self.law = pulses.corrected_law or self._declared_law
            self._watch_from(state)
        elif pulses.is_done:
            self._following = None
        return pulses

    def forget_check(self) -> None:
        self._pulses = self._following = None

    @abstractmethod
    def _resting_command(self, state: ArmState) -> Array:
        """The commanded angles under which the arm stays at `state`."""

    def _has_frozen(self, state: ArmState, following: FollowingWatch) -> bool:
        return False

    def _is_a_load(self, state: ArmState, following: FollowingWatch) -> bool:
        """A weak joint may fall behind for a moment as it pushes, but the hand never presses down."""
        if not self._yields or self._loaded_for > LONGEST_LOAD:
            return False
        blocked = self._hand_levers(state) @ following.excess  # m, at the hand
        return is_moving(state) and bool(blocked[2] > -np.linalg.norm(blocked[:2]))

    def _hand_levers(self, state: ArmState) -> Array:
        """(3, n) m/rad."""
        return np.asarray(self._arm.watched_points(state.position)[1][0] * self.law.is_free)

    def _given_way(self, velocity: Array) -> Array:
        """A joint under a load is told no further. If it is pushed back, the others slow down."""
        assert self._following
        excess, tolerance = self._following.excess, self._following.tolerance
        pressed = excess - np.clip(excess, -tolerance, tolerance)
        giving = self.law.speed.clip(-GIVING_RATE * pressed)
        is_pressing = pressed * (velocity - giving) > 0
        share = max(1 - float(np.abs(is_pressing * pressed).max()) / TAKEN_OVER, 0)
        return np.where(is_pressing, giving, share * velocity)

    def _anchor(self, state: ArmState) -> None:
        self._angles, self._velocity = self._resting_command(state), self._zero
        self._watch_from(state)

    def _watch_from(self, state: ArmState) -> None:
        self._before, self._retreat, self._has_lost_commands = (self._angles, self._velocity), None, False
        self._following = FollowingWatch(self.slip, self._response, self._play, self._angles, state)

    def _step(self, velocity: Array) -> Array:
        self._angles = self._before[0] + self._response.pace * velocity * self._elapsed
        self._velocity, self._has_sent = velocity, True
        return self.check_setpoint

    def _judge_retreat(self, retreat: ServoRetreat, state: ArmState) -> Verdict | None:
        """A joint that does not go back either has seized. It is then spared, and the others can go on."""
        if not retreat.is_over(state, self._angles):
            return None
        has_moved = retreat.has_moved(state)
        if retreat.is_given_up or (has_moved.any() if self._yields else has_moved[retreat.joint]):
            self._velocity = self._zero
            self._watch_from(state)
            return None
        retreat.give_up()
        if self._yields:
            return retreat.verdict(self._arm.joint_names)
        self._moves[retreat.joint] &= not retreat.had_company
        return None


class PositionInterface(ServoInterface):
    """For an arm that takes angles. Its stop is to keep the last: zero would be a leap."""

    slip = Slip(own=0.15, others=0.05, steady=0.0, most=5.0)

    @property
    def check_setpoint(self) -> Array:
        return self._angles

    def _resting_command(self, state: ArmState) -> Array:
        """The last one, unless the arm has been moved since."""
        following = self._following
        if following and (np.abs(following.unwound(state) - self._angles) < 2 * following.tolerance).all():
            return self._angles
        return state.position


class VelocityInterface(ServoInterface):
    """For an arm that takes velocities. It keeps moving in silence, so its stop is zero, repeated."""

    slip = Slip(own=0.5, others=0.0, steady=0.01, most=np.inf)

    @property
    def check_setpoint(self) -> Array:
        return self._velocity

    def _resting_command(self, state: ArmState) -> Array:
        return state.position

    def _has_frozen(self, state: ArmState, following: FollowingWatch) -> bool:
        return following.is_frozen(state)
