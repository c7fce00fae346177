"""A button task as a Gymnasium environment."""

from typing import Any

import numpy as np
from gymnasium.spaces import Dict

from armscout_core.arrays import Array
from armscout_core.tasks.task import NO_TARGETS

from ..plants.button import Button
from .arm_env import ArmEnv, GoalObservation


class ButtonEnv(ArmEnv):
    """`arm_seed` fixes the button's place, which no observation shows. Each episode draws its start."""

    def __init__(self, task: str, arm_seed: int = 0, **arm: Any) -> None:
        super().__init__(task, **arm)
        self.button = Button.drawn(self.task, arm_seed)
        assert isinstance(self.observation_space, Dict)
        self.observation_space["desired_goal"] = NO_TARGETS

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        """As in a node, an episode starts from home if its own start presses the button."""
        super().reset(seed=seed, options=options)
        self.plant.reset(self.task.draw_start(self.np_random, self.task.home))
        if self.button.is_pressed(self.plant):
            self.plant.reset()
        self._arm.begin()
        self._goal = np.zeros(0)
        return self._observe(), {}

    def true_goal(self, told: Array) -> Array:
        return self.button.place

    def _is_reached(self, observation: GoalObservation) -> bool:
        return self.button.is_pressed(self.plant)
