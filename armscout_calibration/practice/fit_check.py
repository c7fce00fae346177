"""Whether a stored model still fits the arm: one short motion there and back, and a look at the hand."""

from collections.abc import Callable

import numpy as np

from armscout_calibration.sensors.monitor import HandMonitor
from armscout_core.scheduler import Job
from armscout_motion.near_home import NearHome
from armscout_motion.tracking.executor import Executor

SWING = 0.35  # rad that each joint turns, which gives the dynamics enough windows to be surprised by
TRIES = 20  # to find a swing that is clear


def check_fit(
    executor: Executor, near_home: NearHome, monitor: Callable[[], HandMonitor], rng: np.random.Generator
) -> Job[bool]:
    """What is wrong shows in the dynamics' surprises and as a slip, as it does at any other time.

    It always returns True: a motion that is given up shows as a stuck joint.
    """
    start = executor.state.position
    for _ in range(TRIES):
        angles = np.clip(start + SWING * rng.choice([-1, 1], len(start)), *near_home.bounds())
        if near_home.is_clear(start, angles):
            if (yield from executor.move(angles)):
                yield from executor.settle(0.3)
                while not (monitor().offset() or monitor().is_blind):
                    yield
                yield from executor.move(start)
                yield from executor.settle(0.3)
            break
        yield
    return True
