"""Finding reversed and seized joints, before any request is passed on.

No sign is trusted yet, so no loop is closed on a joint until its own is known. All joints are pushed at once,
one way and then the other: a joint with a torque bias or a payload would drift while it waited for its turn.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.robot.joints import ArmState
from armscout_core.robot.stillness import MOVED, MOVING
from armscout_core.safety.law import SafetyLaw

ANSWER = 0.08  # of a joint's top speed, which ends a push
RAMP_SECONDS = 0.15  # from no torque to the limit
FIRST_PUSH_SECONDS, SECOND_PUSH_SECONDS = 0.6, 1.2  # at most
BRAKING_SECONDS = 1.0  # likewise


class _Stage(Enum):
    FIRST_PUSH = auto()
    SECOND_PUSH = auto()
    KNOWN = auto()


@dataclass
class _Joint:
    stage: _Stage = _Stage.FIRST_PUSH
    since: float = 0.0  # s into the test, at which the stage began
    first_answer: float = 0.0  # its speed at the end of the first push, as a share of ANSWER
    has_moved: bool = False
    sign: float = 1.0

    def take(self, answer: float, seconds: float) -> None:
        """`answer` is its speed as a share of ANSWER."""
        pushed = seconds - self.since
        if self.stage is _Stage.FIRST_PUSH and (abs(answer) > 1 or pushed > FIRST_PUSH_SECONDS):
            self.stage, self.since, self.first_answer = _Stage.SECOND_PUSH, seconds, answer
        elif self.stage is _Stage.SECOND_PUSH:
            has_turned_back = abs(answer) > 1 and (
                answer * self.first_answer < 0 or abs(self.first_answer) < 1
            )
            if (has_turned_back and pushed > 2 * RAMP_SECONDS) or pushed > SECOND_PUSH_SECONDS:
                self.stage, self.since = _Stage.KNOWN, seconds
                self.sign = 1.0 if self.first_answer >= answer or not self.has_moved else -1.0


class SignTest:
    def __init__(self, law: SafetyLaw, state: ArmState) -> None:
        self._law, self._start, self._state = law, state, state
        self._joints = {joint: _Joint() for joint in law.free}
        mass = law.arm.kinematics.mass_matrix(state.position)
        # A joint's momentum answers only its own torque, however the joints are coupled.
        self._answers = mass / (mass.diagonal() * ANSWER * law.arm.top_speed)[:, None]
        self._torque = np.zeros_like(law.home)
        self.is_done = False

    def torque(self, state: ArmState) -> Array:
        """For the motors, (n,) in N·m. It takes each state once."""
        law, seconds = self._law, state.seconds_since(self._start.stamp)
        elapsed, self._state = min(state.seconds_since(self._state.stamp), 2 * law.arm.period), state
        answers = self._answers @ state.velocity
        moved = np.abs(state.position - self._start.position) > MOVED
        wanted = law.servo(self._start.position, state)
        for index, joint in self._joints.items():
            joint.has_moved |= bool(moved[index] or abs(state.velocity[index]) > MOVING)
            joint.take(answers[index], seconds)
            if joint.stage is _Stage.KNOWN:
                wanted[index] *= joint.sign
            else:
                step = law.torque.most[index] * elapsed / RAMP_SECONDS
                wanted[index] = self._torque[index] + (step if joint.stage is _Stage.FIRST_PUSH else -step)
        self._torque = law.torque.clip(np.clip(wanted, *law.torque_rate.torques(self._torque, elapsed)))
        if all(joint.stage is _Stage.KNOWN for joint in self._joints.values()):
            braked = seconds - max(joint.since for joint in self._joints.values())
            is_slow = (np.abs(state.velocity) < ANSWER * law.arm.top_speed).all()
            self.is_done = bool(is_slow or braked > BRAKING_SECONDS)
        return self._torque

    @property
    def seized(self) -> list[int]:
        return [index for index, joint in self._joints.items() if not joint.has_moved]

    @property
    def reversed(self) -> list[int]:
        return [index for index, joint in self._joints.items() if joint.sign < 0]

    def corrected_law(self) -> SafetyLaw:
        """Once it is done: the law with the seized joints locked, and the reversed ones turned round."""
        law, seized = self._law, self.seized
        if seized == law.free:
            raise RunError("no joint moves; is the arm in torque mode?")
        angles = {joint: float(self._state.position[joint]) for joint in seized}
        damage = replace(
            law.damage,
            locked=sorted([*law.damage.locked, *seized]),
            locked_at=law.damage.locked_at | angles,
            reversed=self.reversed,
        )
        return law.with_damage(damage)
