"""What the drivers of such arms make of their commands, as their sources have it. Arrays are (n,)."""

from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array

from .servos import Servos

KINOVA_STEP, KINOVA_QUEUE = 0.01, 2000  # s that a message lasts, and how many can wait


class Command(NamedTuple):
    """One message. Only a trajectory has more than one row of values, and times."""

    values: Array  # (K, n)
    seconds: tuple[float, ...] = ()  # from its arrival


class Controller(ABC):
    """Gives the servos a goal for each timestep."""

    def __init__(self, servos: Servos) -> None:
        self._servos, self._goal = servos, servos.target

    @abstractmethod
    def take(self, command: Command) -> None: ...

    def goal(self, timestep: float) -> Array:
        return self._goal

    def deactivate(self) -> None:
        """The arm keeps its last goal."""


class ForwardPosition(Controller):
    """Keeps the last angles, and does not interpolate."""

    def take(self, command: Command) -> None:
        self._goal = command.values[0]


class ForwardVelocity(Controller):
    """Keeps the last velocities for ever."""

    _velocity: Array | float = 0.0

    def take(self, command: Command) -> None:
        self._velocity = command.values[0]

    def deactivate(self) -> None:
        """As `JointGroupVelocityController` does. A `ForwardCommandController` leaves the arm moving."""
        self._velocity = 0.0

    def goal(self, timestep: float) -> Array:
        """A joint that is held back saves up no more than its motor can give."""
        here, lead = self._servos.position, self._servos.reach
        self._goal = np.minimum(np.maximum(self._goal + self._velocity * timestep, here - lead), here + lead)
        return super().goal(timestep)


class KinovaVelocity(ForwardVelocity):
    """Each message, in degrees per second, is one step. They queue up, and without any the arm stops."""

    def __init__(self, servos: Servos) -> None:
        super().__init__(servos)
        self._queue: deque[Array] = deque(maxlen=KINOVA_QUEUE)
        self._left = 0.0  # s of the present step

    def take(self, command: Command) -> None:
        self._queue.append(np.radians(command.values[0]))

    def goal(self, timestep: float) -> Array:
        if self._left < timestep / 2:
            self._velocity, self._left = (self._queue.popleft(), KINOVA_STEP) if self._queue else (0.0, 0.0)
        self._left -= timestep
        return super().goal(timestep)


class JointTrajectory(Controller):
    """A new trajectory starts at once, from the measured angles unless its first time is 0."""

    _times: tuple[float, ...] = ()

    def take(self, command: Command) -> None:
        first = int(command.seconds[0] == 0)
        self._points = np.vstack([self._servos.position, command.values])[first:]
        self._times, self._clock = (0.0, *command.seconds)[first:], 0.0

    def goal(self, timestep: float) -> Array:
        if self._times and self._clock < self._times[-1] + timestep:
            self._clock += timestep
            row, share = divmod(np.interp(self._clock, self._times, range(len(self._times))), 1)
            before, after = self._points[int(row)], self._points[int(row + (share > 0))]
            self._goal = before + share * (after - before)
        return self._goal


CONTROLLERS: dict[str, type[Controller]] = {
    "forward_position": ForwardPosition,
    "forward_velocity": ForwardVelocity,
    "kinova_velocity": KinovaVelocity,
    "joint_trajectory": JointTrajectory,
}
