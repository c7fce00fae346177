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
SUDDEN, SHORTFALL = 0.075, 0.0012  # s at least over which a stop is measured, and m at least that it costs
STEADY_SHARE, STOPPED_SHARE = 0.6, 0.6  # of the wanted speed, that is steady; and of that, which a stop loses
CONFIRMING, CREEP = 0.14, 0.6  # s beyond the servos' delay, and the share of the shortfall that may come late
MOST_STRAIN = 0.004  # m by which a servo may fall behind, once it moves


class Ending(Enum):
    TOUCHED = "touched"
    STALLED = "stalled"  # without a sudden stop
    MISSED = "missed"  # it came to its end


@dataclass(frozen=True)
class Descent:
    """From the present destination."""

    velocity: Array  # (n,) rad/s, of one joint
    turn: float  # rad at most
    speed: float  # m/s towards the face
    height: Callable[[Array], float]  # m at the joint angles (n,), by the model

    @property
    def joint(self) -> int:
        return int(np.abs(self.velocity).argmax())

    def run(self, executor: Executor) -> Job[tuple[Ending, Array]]:
        """Also returns the angles (n,) at which the hand rested. The arm then stands, and may still press."""
        controller, start, joint = executor.controller, executor.destination, self.joint
        controller.follow(VelocityRamp(start, 0 * start, self.velocity / RAMP, RAMP), LARGE_LAG)
        seconds: list[float] = []
        heights: list[float] = []
        ending, steady_lag = Ending.MISSED, np.inf
        while abs(controller.reference()[0][joint] - start[joint]) < self.turn:
            yield
            seconds.append(executor.state.seconds)
            heights.append(self.height(executor.state.position))
            is_steady, shortfall = self._judge(np.array(seconds), np.array(heights))
            if shortfall:
                return (yield from self._confirm(executor, heights[-1] - CREEP * shortfall))
            lag = abs(controller.lag[joint] / self.velocity[joint]) * self.speed
            steady_lag = min(lag, steady_lag) if is_steady else steady_lag
            earlier = np.interp(seconds[-1] - WAITING, seconds, heights, left=np.inf)
            is_strained = executor.task.arm.is_servoed and lag > steady_lag + MOST_STRAIN
            if is_strained or earlier - heights[-1] < SHORTFALL:
                ending = Ending.STALLED
                break
        controller.stay(executor.state.position)
        return ending, executor.state.position

    def _judge(self, seconds: Array, heights: Array) -> tuple[bool, float]:
        """Whether the hand sank steadily until just now, and the m that it has then lost in a stop, or 0."""
        ages, sudden = seconds[-1] - seconds, max(SUDDEN, SHORTFALL / (STOPPED_SHARE * self.speed))
        is_before = (ages >= sudden) & (ages <= sudden + STEADY)
        if ages[0] < sudden + STEADY or is_before.sum() < 3:
            return False, 0.0
        rate, expected = np.polyfit(ages[is_before], heights[is_before], 1)
        if rate < STEADY_SHARE * self.speed:
            return False, 0.0
        shortfall = heights[-1] - expected
        return True, shortfall * (shortfall > max(STOPPED_SHARE * rate * sudden, SHORTFALL))

    def _confirm(self, executor: Executor, least_height: float) -> Job[tuple[Ending, Array]]:
        """A hand that is free catches up. A servo is already told to go further, so it gets no more."""
        controller, state = executor.controller, executor.state
        if is_servoed := executor.task.arm.is_servoed:
            controller.stay(state.position)
        else:
            controller.follow(Standstill(controller.reference()[0]), LARGE_LAG)
        end, rests = state.seconds + CONFIRMING + is_servoed * state.response.delay, []
        while executor.state.seconds < end:
            yield
            rests.append(executor.state.position)
        controller.stay(executor.state.position)
        lowest = self.height(np.mean(rests[len(rests) // 2 :], axis=0))
        return Ending.TOUCHED if lowest > least_height else Ending.STALLED, np.mean(rests, axis=0)
