"""Finding out which joints still move, at the start of a practice and whenever one lags."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

STRETCH = 0.08  # rad that each joint is turned


def find_seized(executor: Executor) -> Job[Array]:
    """Turns each joint a little towards home, and the other way if that fails. Returns which stood still."""
    controller, start = executor.controller, executor.state.position
    homeward, is_still = np.where(start > executor.task.home, -1, 1), executor.model.is_movable.copy()
    for direction in (1, -1):
        yield from executor.start_towards(executor.destination + direction * homeward * STRETCH * is_still)
        end = executor.state.seconds + controller.motion.duration + 0.2
        while is_still.any() and executor.state.seconds < end:
            yield
            is_still &= np.abs(executor.state.position - start) < STRETCH / 10
        while not is_still.any() and controller.is_moving and executor.state.seconds < end + 1:
            yield
        controller.stay(executor.state.position)
        if not is_still.any():
            break
    return is_still
