"""Finding out which joints still move, at the start of a practice and whenever one lags."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

STRETCH = 0.08  # rad that each joint is turned
CREEPING = 0.003, 1.5  # rad that show that a joint may be only weak, and the further s that it then gets
LONGEST_TEST = 6.0  # s, about


def find_seized(executor: Executor) -> Job[Array]:
    """Turns each joint a little towards home, and the other way if that fails. Returns which stood still."""
    controller, start = executor.controller, executor.state.position
    homeward, is_still = np.where(start > executor.task.home, -1, 1), executor.model.is_movable.copy()
    for direction in (1, -1):
        yield from executor.start_towards(executor.destination + direction * homeward * STRETCH * is_still)
        end = executor.state.seconds + controller.motion.duration + 0.2
        is_creeping = False
        while is_still.any() and executor.state.seconds < end + CREEPING[1] * is_creeping:
            yield
            turned = np.abs(executor.state.position - start)
            is_still &= turned < STRETCH / 10
            is_creeping = bool((turned[is_still] > CREEPING[0]).any())
        while not is_still.any() and controller.is_moving and executor.state.seconds < end + 1:
            yield
        controller.stay(executor.state.position)
        if not is_still.any():
            break
    return is_still
