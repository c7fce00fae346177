"""Finding reversed and seized joints, before any request is passed on.

Each joint is pushed one way and then as long the other, harder each time, until it answers. The answer is the
difference between the two pushes in the impulse that the model says the motion took, M Δv + d Δq. A torque
bias or a payload acts alike in both, so it drops out, and so does the motion of the other joints.

No loop is closed on a joint until its sign is known. All joints are pushed at once, because one with a bias
would drift while it waited for its turn.
"""

from collections.abc import Collection, Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.robot.joints import ArmState
from armscout_core.robot.stillness import MOVING, has_moved
from armscout_core.safety.law import SafetyLaw

PUSHES = (0.125, 0.1), (0.25, 0.1), (0.5, 0.1), (1, 0.1), (1, 0.5)  # a share of the torque limit, and s
ANSWER = 0.04  # rad/s of the joint's own, that the difference must be worth
BRAKING_SECONDS = 1.0  # at most


class SignTest:
    """Pushes all joints both ways, and tells which are reversed and which have seized."""

    def __init__(self, law: SafetyLaw, state: ArmState) -> None:
        self._law, self._start, self._state = law, state, state
        self._mass, self._damping = law.arm.kinematics.mass_matrix(state.position), law.arm.kinematics.damping
        self._signs = np.zeros_like(law.home)  # 0 while unknown
        self._has_moved = np.zeros_like(law.is_free)
        self._torque = np.zeros_like(law.home)
        self._steps = self._all_pushes()
        self.is_done = False

    def torque(self, state: ArmState) -> Array:
        """For the motors, (n,) in N·m. It takes each state once."""
        law, gap, self._state = self._law, state.seconds_since(self._state.stamp), state
        self._has_moved |= has_moved(state, self._start.position)
        push = next(self._steps, None)
        self.is_done = push is None
        hold = self._signs * law.hold(self._start.position, state).effort
        wanted = np.where(self._signs == 0, (push or 0.0) * law.torque.most, hold)
        elapsed = gap if 0 < gap < law.arm.period else law.arm.period
        self._torque = law.torque.clip(np.clip(wanted, *law.torque_rate.torques(self._torque, elapsed)))
        return self._torque

    def _all_pushes(self) -> Generator[float, None, None]:
        """Yields the share of its torque limit that each joint of unknown sign gets."""
        for share, seconds in PUSHES:
            # A torque acts about a period late, so each push is judged from its second state on.
            yield share
            start = self._state
            yield from self._push(share, seconds)
            yield -share
            middle = self._state
            yield from self._push(-share, seconds)
            yield 0.0
            answers = self._answers(self._mass, start, middle, seconds)
            # Friction can hold a light joint against its neighbour's jerk, which would read as its own push.
            alone = self._answers(np.diag(self._mass.diagonal()), start, middle, seconds)
            is_last = (share, seconds) == PUSHES[-1]
            needed = ANSWER + self._stopped_speeds(start, middle)
            is_clear = self._has_moved & ((np.abs(answers) > needed) & (answers * alone > 0) | is_last)
            self._signs = np.where(is_clear & (self._signs == 0), np.where(answers < 0, -1, 1), self._signs)
            if self._signs[self._law.free].all():
                break
        began = self._state.stamp
        while self._state.seconds_since(began) < BRAKING_SECONDS:
            yield 0.0
            if np.abs(self._state.velocity).max() < 2 * MOVING:
                return

    def _push(self, share: float, seconds: float) -> Generator[float, None, None]:
        """Goes on with one that began a period ago."""
        began = self._state.stamp
        while self._state.seconds_since(began) < seconds - 1.5 * self._law.arm.period:
            yield share

    def _stopped_speeds(self, start: ArmState, middle: ArmState) -> Array:
        """(n,) rad/s of each coasting joint that has stopped. Friction alone can answer with so much."""
        speed, way = np.abs(start.velocity), np.sign(start.velocity)
        has_stopped = np.minimum(way * middle.velocity, way * self._state.velocity) < MOVING
        return np.asarray(speed * ((speed > MOVING) & has_stopped))

    def _answers(self, mass: Array, start: ArmState, middle: ArmState, seconds: float) -> Array:
        """(n,) rad/s that the difference between the last two pushes is worth."""
        forth, back = self._mean_torque(mass, start, middle), self._mean_torque(mass, middle, self._state)
        return np.asarray((forth - back) * seconds / (mass.diagonal() + self._damping * seconds))

    def _mean_torque(self, mass: Array, start: ArmState, end: ArmState) -> Array:
        """(n,) N·m that the model needs for the motion between two states."""
        impulse = mass @ (end.velocity - start.velocity) + self._damping * (end.position - start.position)
        return np.asarray(impulse / max(end.seconds_since(start.stamp), 1e-3))

    @property
    def seized(self) -> list[int]:
        return [joint for joint in self._law.free if not self._signs[joint]]

    @property
    def reversed(self) -> list[int]:
        return [joint for joint in self._law.free if self._signs[joint] < 0]

    def corrected_law(self, too_weak: Collection[int] = ()) -> SafetyLaw:
        """Once it is done: the law with the seized joints locked, and the reversed ones turned round.

        Joints that are `too_weak` to be used are locked too.
        """
        law, seized = self._law, sorted([*self.seized, *too_weak])
        if seized == law.free:
            raise RunError("no joint moves; is the arm in torque mode?")
        return law.with_seized(seized, self._state.position, self.reversed)
