"""Finding out which joints still move, at the start of a practice and whenever one lags."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

STRETCH = 0.08  # rad that each joint is turned
CREEPING = 0.003, 1.5  # rad that show that a joint may be only weak, and the further s that it then gets
LONGEST_TEST = 6.0  # s, about


def find_still(executor: Executor, was_one_way: Array) -> Job[tuple[Array, Array]]:
    """Turns each joint a little towards home, and the other way if that fails.

    Returns which stood still, and which turn only away from home. One that `was_one_way` is not turned away
    again, because each test would lower a weak joint further.
    """
    homeward = np.where(executor.state.position > executor.task.home, -1, 1)
    stays_away = yield from _stand_still(executor, homeward, executor.model.is_movable)
    is_still = yield from _stand_still(executor, -homeward, stays_away & ~was_one_way)
    return is_still | (stays_away & was_one_way), stays_away & ~is_still


def _stand_still(executor: Executor, ways: Array, is_tried: Array) -> Job[Array]:
    """Which of the joints that are tried do not turn their `ways`, which are ±1."""
    controller, start, is_still = executor.controller, executor.state.position, is_tried.copy()
    if not is_tried.any():
        return is_still
    yield from executor.start_towards(executor.destination + ways * STRETCH * is_tried)
    end, is_creeping = executor.state.seconds + controller.motion.duration + 0.2, False
    while is_still.any() and executor.state.seconds < end + CREEPING[1] * is_creeping:
        yield
        turned = np.abs(executor.state.position - start)
        is_still &= turned < STRETCH / 10
        is_creeping = bool((turned[is_still] > CREEPING[0]).any())
    while not is_still.any() and controller.is_moving and executor.state.seconds < end + 1:
        yield
    controller.stay(executor.state.position)
    return is_still
