"""How even a healthy arm's motors and encoders differ from their model."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState

from ..physics import Physics
from .part import Part, Transmission
from .tolerances import EncoderDiscs

ROTORS, FRICTIONS = (0.7, 1.4), (0.8, 1.2)  # times the model's
ANGLE_NOISE, SPEED_NOISE = 0.0002, 0.004  # standard deviations in rad and rad/s


class Spread(Part):
    """Each rotor's inertia and each joint's friction, drawn around the model's."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def attach(self, physics: Physics) -> None:
        rotors, frictions = self.factors(physics.rotors.shape)
        physics.rotors *= rotors
        physics.friction *= frictions
        physics.refresh()

    def factors(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        return self._rng.uniform(*ROTORS, shape), self._rng.uniform(*FRICTIONS, shape)


class LateTorque(Part):
    """A delay of one control period on each torque, unless a matched arm brings a delay of its own."""

    def __init__(self) -> None:
        self._is_replaced = False

    def reset(self) -> None:
        self._waiting: Array | None = None

    def before_period(self, torque: Array) -> Array:
        if self._is_replaced:
            return torque
        due, self._waiting = self._waiting, np.array(torque)
        return np.zeros_like(torque) if due is None else due

    def after_match(self) -> None:
        self._is_replaced = True


class Latency(Transmission):
    """A matched arm's delay until a torque acts, to the nearest timestep."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._on_the_way: deque[Array] = deque()

    @property
    def timesteps(self) -> int:
        return round(float(self.seconds / self.physics.model.opt.timestep))

    def reset(self) -> None:
        self._on_the_way.clear()

    def presend(self, torques: Array) -> None:
        """After a reset: the torques (k, n) of the k timesteps before, which have yet to act."""
        self._on_the_way = deque(torques)

    def transmit(self, command: Array) -> Array:
        self._on_the_way.append(np.array(command))
        is_due = len(self._on_the_way) > self.timesteps
        return self._on_the_way.popleft() if is_due else np.zeros_like(command)


class NoisyEncoders(Part):
    """Noise on the joints' angles and velocities, which is drawn once for each moment."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def reset(self) -> None:
        self._reading: ArmState | None = None

    def after_period(self) -> None:
        self._reading = None

    def read(self, exact_state: Callable[[], ArmState], discs: EncoderDiscs | None) -> ArmState:
        if self._reading is None:
            true = exact_state()
            noise = self.rng.standard_normal((2, len(true.position)))
            position = true.position + ANGLE_NOISE * noise[0]
            position = discs.read(position) if discs else position
            self._reading = replace(true, position=position, velocity=true.velocity + SPEED_NOISE * noise[1])
        return self._reading
