"""Finding out which joints still move, from joint states and the torques that were asked for."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import servo_torque
from armscout_core.tasks.arm_task import ArmTask

MOVED = 0.005  # rad, clear of an encoder's noise
MOVING = 0.03  # rad/s, likewise; a joint that is shaken may never get further than MOVED
HARD_PUSH = 0.9  # of a joint's torque limit
STALL_SECONDS = 1.5  # of hard pushing without motion, after which a joint is in doubt
BLOCKED_SECONDS = 0.28  # likewise, for one push in one direction while another joint moves
TAKING_EFFECT = 0.06  # s until a push shows in the joint states
IMPACT = 0.15  # rad/s that a joint loses at once against its push
LAW_BRAKING = 1.5  # rad/s² that the safety law may take away
BRAKING_SECONDS = 2.0
TRIAL_SECONDS = 1.0  # of full torque that a joint gets to prove itself, each way
TRIAL_ANGLE = 0.02  # rad that prove it


@dataclass(frozen=True)
class Stall:
    joint: int
    direction: float  # ±1


def has_moved(arm: ArmState, anchor: Array) -> Array:
    """For each joint, since it stood at `anchor`."""
    return np.asarray((np.abs(arm.position - anchor) > MOVED) | (np.abs(arm.velocity) > MOVING))


class StallWatch:
    """A joint is in doubt if hard pushes leave it still for long, or if one fails while others move."""

    def __init__(self, task: ArmTask) -> None:
        self._task, self._hard = task, HARD_PUSH * task.limits.torque
        self._last: ArmState | None = None

    def reset(self) -> None:
        self._last = None

    def take(self, arm: ArmState, request: Array) -> Stall | None:
        if self._last is None:
            self._last, self._anchor = arm, arm.position
            self._direction, self._shaken, self._pushed, self._still, self._peak = np.zeros((5, len(request)))
        elapsed = np.clip(arm.seconds_since(self._last.stamp), 0, self._task.profile.safety.state_timeout)
        moved = has_moved(arm, self._anchor)
        self._last, self._anchor = arm, np.where(moved, arm.position, self._anchor)
        direction = np.sign(request) * (np.abs(request) > self._hard)
        goes_on, self._direction = (direction == self._direction) & (direction != 0), direction
        speed = direction * arm.velocity

        self._shaken = ~moved * (self._shaken + elapsed * np.abs(direction))  # s, pushed either way
        self._pushed = goes_on * (self._pushed + elapsed)  # s, in this direction
        self._still = ~moved * goes_on * (self._still + elapsed)
        self._peak = (self._pushed > TAKING_EFFECT) * np.maximum(self._peak - LAW_BRAKING * elapsed, speed)
        is_stopped = (self._still > BLOCKED_SECONDS) | (self._peak - np.maximum(speed, 0) > IMPACT)
        in_doubt = (self._shaken > STALL_SECONDS) | (is_stopped & (moved.sum() > moved))
        if (self._shaken > BLOCKED_SECONDS).any() or in_doubt.any():  # the law may be what holds it back
            is_allowed = np.abs(self._task.safe_torque(request, arm, request, 1.0)) > self._hard
            self._shaken -= ~moved * ~is_allowed * elapsed * np.abs(direction)
            self._still, self._peak, in_doubt = (is_allowed * x for x in (self._still, self._peak, in_doubt))
        joint = int(in_doubt.argmax())
        return Stall(joint, direction[joint]) if in_doubt[joint] else None


class Answer(Enum):
    """To a push on one joint in one direction."""

    MOVED = auto()
    STOOD = auto()
    FORBIDDEN = auto()  # the safety law held the push back, so it proves nothing


def find_seized(
    task: ArmTask, latest: Callable[[], ArmState], stall: Stall | None
) -> Generator[Array, None, list[int]]:
    """Yields requests that push each free joint in turn. Returns those that move neither way."""
    names = task.profile.joint_names
    moving: list[int] = []
    suspects: list[int] = []

    def homeward(joint: int) -> float:
        return 1.0 if latest().position[joint] < task.home[joint] else -1.0

    def both_ways(joint: int, direction: float) -> Generator[Array, None, list[Answer]]:
        first = yield from _push(task, latest, joint, direction)
        if first is Answer.MOVED:
            return [first]
        return [first, (yield from _push(task, latest, joint, -direction))]

    def require_torque_mode() -> Generator[Array, None, None]:
        if not moving or Answer.MOVED not in (yield from both_ways(moving[0], homeward(moving[0]))):
            stuck = ", ".join(names[joint] for joint in task.free)
            raise RunError(f"no joint moves; is the arm in torque mode? If so, all have seized: {stuck}")

    for joint in sorted(task.free, key=lambda joint: stall is not None and joint != stall.joint):
        in_doubt = stall is not None and joint == stall.joint
        angle = latest().position[joint]
        answers = yield from both_ways(joint, stall.direction if stall and in_doubt else homeward(joint))
        if in_doubt and answers == [Answer.STOOD, Answer.MOVED]:
            raise RunError(
                f"{names[joint]} is blocked at {angle:.2f} rad, but turns the other way. Clear the obstacle, "
                "or move its home in the profile away from that angle"
            )
        if Answer.MOVED in answers:
            moving.append(joint)
        elif Answer.STOOD in answers:
            suspects.append(joint)
    # An arm can leave torque mode for a while, unannounced, and then a healthy joint stands still too.
    seized = []
    if suspects:
        yield from require_torque_mode()
        for joint in suspects:
            if (yield from _push(task, latest, joint, homeward(joint))) is not Answer.MOVED:
                seized.append(joint)
        yield from require_torque_mode()
    return seized


def _push(
    task: ArmTask, latest: Callable[[], ArmState], joint: int, direction: float
) -> Generator[Array, None, Answer]:
    start = arm = latest()
    # From rest, or momentum would pass for an answer, or hide one.
    while np.abs(arm.velocity).max() > MOVING and 0 <= arm.seconds_since(start.stamp) < BRAKING_SECONDS:
        yield servo_torque(task.limits, arm.position, arm.position, arm.velocity)
        arm = latest()
    start, limits = arm, task.limits
    while direction * (arm.position[joint] - start.position[joint]) <= TRIAL_ANGLE:
        request = servo_torque(limits, start.position, arm.position, arm.velocity)
        request[joint] = direction * limits.torque[joint]
        if not 0 <= arm.seconds_since(start.stamp) < TRIAL_SECONDS:
            allowed = direction * task.safe_torque(request, arm, request, 1.0)[joint]
            in_the_open = min(limits.torque[joint], limits.gain[joint] * limits.speed[joint])
            return Answer.STOOD if allowed > HARD_PUSH * in_the_open else Answer.FORBIDDEN
        yield request
        arm = latest()
    return Answer.MOVED
