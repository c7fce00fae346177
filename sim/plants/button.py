"""The button of a button task. It is a proximity switch, so the hand passes through it."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.node_config import FaultyArmConfig
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.button import ButtonTask

from .plant import Plant

BUTTON_STREAM = 12  # beside the streams of a run's episodes


@dataclass(frozen=True)
class Button:
    """It is on while the true hand is near."""

    place: Array  # (3,) m
    radius: float  # m

    @classmethod
    def drawn(cls, task: ArmTask, seed: int) -> "Button":
        return cls(task.draw_target(np.random.default_rng([seed, BUTTON_STREAM])), task.tolerance)

    @classmethod
    def of_node(cls, task: ArmTask, config: FaultyArmConfig) -> "Button | None":
        if config.button:
            return cls(np.array(config.button[:3]), config.button[3])
        return cls.drawn(task, config.seed) if isinstance(task, ButtonTask) else None

    def is_pressed(self, plant: Plant) -> bool:
        return bool(np.linalg.norm(plant.true_hand() - self.place) <= self.radius)
