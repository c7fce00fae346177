"""What `sim_node` and a replay ask of a simulated arm."""

from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.dynamics_file import ArmDynamics
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState


class Plant(ABC):
    """Moves as told, up to the motors' peak torque. The safety law is the caller's job."""

    @abstractmethod
    def state(self) -> ArmState:
        """With the object, if the task has one."""

    def exact_state(self) -> ArmState:
        """Without the sensors' noise."""
        return self.state()

    @abstractmethod
    def effort(self) -> Array:
        """N·m at each joint, gravity included, as a driver reports it."""

    @abstractmethod
    def step(self, torque: Array) -> None:
        """Holds `torque` (n,) N·m for one control period."""

    @abstractmethod
    def place(self, state: ArmState) -> None:
        """Puts the free joints, and any object, into a recorded state."""

    @abstractmethod
    def place_object(self, rng: np.random.Generator) -> None:
        """Draws a new place for the object, if there is one."""

    @abstractmethod
    def seize(self, joints: Collection[int]) -> None:
        """Jams exactly these joints where they stand, or raises an `InputError` if it cannot."""

    def match(self, dynamics: ArmDynamics) -> None:
        """Takes these in place of the model's."""
        raise InputError("only the reach and recover tasks take dynamics", "dynamics")
