"""The hooks by which a plant calls its parts."""

from abc import ABC, abstractmethod

import mujoco

from armscout_core.arrays import Array

from ..physics import Physics

NO_MASS = 1e-9  # kg
# A body whose mass is set once the model is compiled.
POINT_MASS = {"ipos": [0, 0, 0], "mass": NO_MASS, "inertia": [1e-12] * 3, "explicitinertial": True}


class Part:
    """Something that is added to an arm in MuJoCo. It overrides only the hooks that it needs."""

    fingers: tuple[str, ...] = ()  # the model's names for finger joints that it needs to move

    def build(self, spec: mujoco.MjSpec) -> None:
        """Changes the model before it is compiled."""

    def attach(self, physics: Physics) -> None:
        """Once the model is compiled. A batched plant has no such physics, and does not call it."""
        self.physics = physics

    def reset(self) -> None:
        """After the arm has been put at its start."""

    def before_period(self, torque: Array) -> Array:
        """Returns the torque that goes on to the motors in this control period."""
        return torque

    def after_period(self) -> None:
        """When a control period has passed."""

    def after_match(self) -> None:
        """When the arm has been given a recorded arm's dynamics."""


class Transmission(Part, ABC):
    """A part between a command and the joints, which acts on every timestep of the physics."""

    @abstractmethod
    def transmit(self, command: Array) -> Array:
        """What goes on to the next one, or from the last to the motors in N·m."""
