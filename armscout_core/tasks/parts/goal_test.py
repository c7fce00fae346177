"""When a goal counts as reached, and whether that ends the episode."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class GoalTest:
    """A goal test by distance, under which an episode ends as soon as it passes."""

    tolerance: float = -np.inf  # m. By default only the environment can tell, so nothing passes here.

    def reached(self, achieved: Array, goal: Array) -> Array:
        """Over any leading shape."""
        return np.asarray(np.linalg.norm(achieved - goal, axis=-1) <= self.tolerance)

    def terminates(self, reached: bool) -> bool:
        """Whether an episode ends with a step that has, or has not, reached the goal."""
        return reached


class LastStepTest(GoalTest):
    """A goal test under which an episode runs to its time limit, and only its last step is judged."""

    def terminates(self, reached: bool) -> bool:
        return False
