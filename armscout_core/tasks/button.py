"""Pressing a button whose place nobody tells, from any start."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.reach import ReachTask

TRIES, WAYPOINTS = 20, 8  # for a start; and on the way to it, which are checked


class ButtonTask(ReachTask):
    """A reach task with no targets. Only the reward shows the button, which lies where a target could."""

    description = "a button task"
    starts_anywhere = True

    def __init__(self, cell: Workcell) -> None:
        super().__init__(cell)
        self.take_reward_from("button")

    def draw_start(self, rng: np.random.Generator, position: Array) -> Array:
        """One to which the straight way is clear, or else home."""
        for _ in range(TRIES):
            shares = self.definition.target_travel * rng.uniform(-1, 1, len(self.law.free))
            start = self.joint_space.configuration(shares)
            if all(map(self._is_clear, np.linspace(position, start, WAYPOINTS + 1)[1:])):
                return start
        return self.home

    def _is_clear(self, configuration: Array) -> bool:
        law = self.law
        is_inside = law.box.excess(self.arm.kinematics.watched_points(configuration)[0]) < 0
        return is_inside and bool((law.shapes.gaps(configuration).near > 0).all())
