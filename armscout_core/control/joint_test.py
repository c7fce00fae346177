"""Finding out which joints still move, by pushing each in turn."""

from collections.abc import Callable, Generator
from enum import Enum, auto
from typing import TypeVar

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.stalls import HARD_PUSH, Stall
from armscout_core.errors import RunError
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.stillness import MOVING
from armscout_core.safety.law import SafetyLaw

BRAKING_SECONDS = 2.0
TRIAL_SECONDS = 1.0  # of full torque that a joint gets to prove itself, each way
TRIAL_ANGLE = 0.02  # rad that prove it

T = TypeVar("T")
Commands = Generator[JointCommand, None, T]


class Answer(Enum):
    """What a joint did when it was pushed in one direction."""

    MOVED = auto()
    STOOD = auto()
    FORBIDDEN = auto()  # the safety law held the push back, so it proves nothing


class JointTest:
    """Pushes each free joint in turn, and tells which have seized."""

    def __init__(self, law: SafetyLaw, latest: Callable[[], ArmState]) -> None:
        """`latest` gives the joint state that the next request answers."""
        self._law, self._latest, self._names = law, latest, law.arm.joint_names
        self._moving: list[int] = []

    def find_seized(self, stall: Stall | None) -> Commands[list[int]]:
        """Returns the free joints that move neither way. A joint that has stalled is pushed first."""
        suspects = []
        others = [joint for joint in self._law.free if stall is None or joint != stall.joint]
        for joint in [stall.joint, *others] if stall else others:
            if stall and joint == stall.joint:
                answers = yield from self._retry(stall)
            else:
                answers = yield from self._both_ways(joint, self._homeward(joint))
            if Answer.MOVED in answers:
                self._moving.append(joint)
            elif Answer.STOOD in answers:
                suspects.append(joint)
        return (yield from self._confirm(suspects)) if suspects else []

    def _retry(self, stall: Stall) -> Commands[list[Answer]]:
        angle = self._latest().position[stall.joint]
        answers = yield from self._both_ways(stall.joint, stall.direction)
        if answers == [Answer.STOOD, Answer.MOVED]:
            raise RunError(
                f"{self._names[stall.joint]} is blocked at {angle:.2f} rad, but turns the other way. Clear "
                "the obstacle, or move its home in the profile away from that angle"
            )
        return answers

    def _confirm(self, suspects: list[int]) -> Commands[list[int]]:
        """An arm can leave torque mode for a while, and then a healthy joint stands still too."""
        yield from self._require_torque_mode()
        seized = []
        for joint in suspects:
            homeward = self._homeward(joint)
            answer = yield from self._push(joint, homeward)
            if answer is Answer.FORBIDDEN:
                answer = yield from self._push(joint, -homeward)
            if answer is Answer.STOOD:
                seized.append(joint)
        yield from self._require_torque_mode()
        return seized

    def _require_torque_mode(self) -> Commands[None]:
        """A joint that has moved must still do so."""
        if self._moving:
            witness = self._moving[0]
            answers = yield from self._both_ways(witness, self._homeward(witness))
            if Answer.MOVED in answers:
                return
        stuck = ", ".join(self._names[joint] for joint in self._law.free)
        raise RunError(f"no joint moves; is the arm in torque mode? If so, all have seized: {stuck}")

    def _homeward(self, joint: int) -> float:
        return 1.0 if self._latest().position[joint] < self._law.home[joint] else -1.0

    def _both_ways(self, joint: int, direction: float) -> Commands[list[Answer]]:
        """The other way only if the first fails."""
        first = yield from self._push(joint, direction)
        if first is Answer.MOVED:
            return [first]
        second = yield from self._push(joint, -direction)
        return [first, second]

    def _push(self, joint: int, direction: float) -> Commands[Answer]:
        """Full torque on one joint, while the others hold."""
        yield from self._come_to_rest()  # or momentum would pass for an answer, or hide one
        start = state = self._latest()
        while direction * (state.position[joint] - start.position[joint]) <= TRIAL_ANGLE:
            command = self._pushing(joint, direction, start.position, state)
            if not 0 <= state.seconds_since(start.stamp) < TRIAL_SECONDS:
                return Answer.STOOD if self._is_allowed(command.effort, state, joint) else Answer.FORBIDDEN
            yield command
            state = self._latest()
        return Answer.MOVED

    def _pushing(self, joint: int, direction: float, start: Array, state: ArmState) -> JointCommand:
        """As hard and as fast as the law allows."""
        law, is_pushed = self._law, np.arange(len(start)) == joint
        hold = law.hold(start, state)
        return JointCommand(
            velocity=np.where(is_pushed, direction * law.speed.most, hold.select("velocity")),
            effort=np.where(is_pushed, direction * law.torque.most, hold.effort),
        )

    def _come_to_rest(self) -> Commands[None]:
        start = state = self._latest()
        while (
            np.abs(state.velocity).max() > MOVING and 0 <= state.seconds_since(start.stamp) < BRAKING_SECONDS
        ):
            yield self._law.hold(state.position, state)
            state = self._latest()

    def _is_allowed(self, request: Array, state: ArmState, joint: int) -> bool:
        """Whether the law gives `joint` nearly as much as it would far from every limit."""
        law = self._law
        allowed = np.sign(request[joint]) * law.sustained(request, state)[joint]
        in_the_open = min(law.torque.most[joint], law.response.gain[joint] * law.speed.most[joint])
        return bool(allowed > HARD_PUSH * in_the_open)
