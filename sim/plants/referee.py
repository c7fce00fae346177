"""Sets targets and judges attempts at them, by the true hand."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.tasks.recover import MAX_DRAWS, RecoverTask

from .plant import Plant

REST_SECONDS = 0.3
REST_DISTANCE = 0.001  # m that the hand may move in that time


def draw_target(task: RecoverTask, plant: Plant, rng: np.random.Generator) -> Array:
    """Where the true hand is, in a configuration that the joints that are left can take without contact."""
    physics = plant.physics
    seized, start = list(physics.seized), plant.hand_at(physics.start)
    for _ in range(MAX_DRAWS):
        configuration = task.draw_configuration(rng)
        configuration[seized] = physics.start[seized]
        target = plant.hand_at(configuration)
        if task.is_fair_target(target, start) and physics.can_take(configuration):
            return target
    raise InputError("with these faults the arm cannot reach any valid target", "faults")


class Referee:
    """Follows the true hand through one attempt."""

    def __init__(self, tolerance: float, period: float) -> None:
        self._tolerance = tolerance
        self._path: deque[Array] = deque(maxlen=round(REST_SECONDS / period) + 1)

    def watch(self, hand: Array) -> None:
        """On every control period."""
        self._path.append(hand)

    def error(self, target: Array) -> float:
        """m from the hand to `target`."""
        return float(np.linalg.norm(self._path[-1] - target))

    def has_reached(self, target: Array) -> bool:
        """At rest within the tolerance."""
        if len(self._path) != self._path.maxlen or self.error(target) > self._tolerance:
            return False
        return bool(np.linalg.norm(np.array(self._path) - self._path[-1], axis=1).max() <= REST_DISTANCE)
