"""One joint turns slowly until the hand meets something, which only the joint states show.

A touch is a sudden stop of a steady motion. Friction and a weak motor slow a joint gradually, and an arm that
has not yet started is not steady.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor
from armscout_motion.tracking.follower import LARGE_LAG
from armscout_motion.tracking.motions import Standstill, VelocityRamp

RAMP, STEADY, WAITING = 0.15, 0.2, 1.2  # s: to reach the speed, at it before a stop, and without any progress
SUDDEN = 0.075  # s at least, over which a stop is measured
STEADY_SHARE, STOPPED_SHARE = 0.6, 0.6  # of the wanted speed, that is steady; and of that, which a stop loses
CONFIRMING, CREEP = 0.14, 0.6  # s of pressing by torques, and the share of the shortfall that may come late
MOST_STRAIN = 3.0  # times the shortfall, by which a servo may fall behind once it moves
RECALL = 4.0  # times its speed, at which a servo is called back
HISTORY = 1000  # joint states


class Ending(Enum):
    """How a descent ended."""

    TOUCHED = "touched"
    STALLED = "stalled"  # without a sudden stop
    MISSED = "missed"  # it came to its end


@dataclass(frozen=True)
class Descent:
    """From the present destination."""

    velocity: Array  # (n,) rad/s, of one joint
    turn: float  # rad at most
    speed: float  # m/s towards the face
    shortfall: float  # m that the hand must fall behind, for a stop
    height: Callable[[Array], float]  # m at the joint angles (n,), by the model

    @property
    def joint(self) -> int:
        return int(np.abs(self.velocity).argmax())

    def run(self, executor: Executor) -> Job[tuple[Ending, Array]]:
        """Also returns the angles (n,) at which the hand rested. The arm then stands, and may still press."""
        controller, start, joint = executor.controller, executor.destination, self.joint
        is_servoed = executor.task.arm.is_servoed
        yield from executor.wait(is_servoed * executor.state.response.delay)  # for the last motion to end
        controller.follow(VelocityRamp(start, 0 * start, self.velocity / RAMP, RAMP), LARGE_LAG)
        seconds: list[float] = []
        heights: list[float] = []
        ending, steady_lag = Ending.MISSED, np.inf
        while abs(controller.reference()[0][joint] - start[joint]) < self.turn:
            yield
            state = executor.state
            seconds.append(state.seconds)
            heights.append(self.height(state.position))
            history = np.array(seconds[-HISTORY:]), np.array(heights[-HISTORY:])
            is_steady, has_stopped = self._judge(*history)
            if has_stopped and (is_servoed or not executor.is_held_back(joint)):
                return (yield from self._confirm(executor, heights[-1] - CREEP * self.shortfall))
            lag = abs(controller.lag[joint] / self.velocity[joint]) * self.speed
            steady_lag = min(lag, steady_lag) if is_steady else steady_lag
            earlier = np.interp(seconds[-1] - WAITING, *history, left=np.inf)
            if (is_servoed and lag > steady_lag + MOST_STRAIN * self.shortfall) or (
                earlier - heights[-1] < self.shortfall
            ):
                ending = Ending.STALLED
                break
        controller.stay(executor.state.position)
        return ending, executor.state.position

    def _judge(self, seconds: Array, heights: Array) -> tuple[bool, bool]:
        """Whether the hand sank steadily until just now, and whether it has then stopped."""
        ages, sudden = seconds[-1] - seconds, max(SUDDEN, self.shortfall / (STOPPED_SHARE * self.speed))
        is_before = (ages >= sudden) & (ages <= sudden + STEADY)
        if ages[0] < sudden + STEADY or is_before.sum() < 3:
            return False, False
        rate, then = np.polyfit(ages[is_before] - sudden, heights[is_before], 1)
        if rate < STEADY_SHARE * self.speed:
            return False, False
        due = min(rate, self.speed) * sudden  # a joint that has caught up rightly slows down
        return True, then - heights[-1] < (1 - STOPPED_SHARE) * due

    def _confirm(self, executor: Executor, least_height: float) -> Job[tuple[Ending, Array]]:
        """A free hand goes on. A servo is already told to go further, so it is called back at once."""
        controller, state, rests = executor.controller, executor.state, []
        if executor.task.arm.is_servoed:
            controller.stay(state.position)
            controller.follow(
                VelocityRamp(state.position, -RECALL * self.velocity, 0 * self.velocity, 0.0), np.inf
            )
            end = state.seconds + state.response.delay
        else:
            controller.follow(Standstill(controller.reference()[0]), LARGE_LAG)
            end = state.seconds + CONFIRMING
        while executor.state.seconds < end:
            yield
            rests.append(executor.state.position)
        controller.stay(executor.state.position)
        early, late = (np.mean(half, axis=0) for half in np.array_split([state.position, *rests], 2))
        return Ending.TOUCHED if self.height(late) > least_height else Ending.STALLED, early
