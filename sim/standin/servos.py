"""The position loops inside an arm that takes angles or velocities."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array

from ..plants.plant import Plant

BANDWIDTH = 25.0  # rad/s
TOP_SPEED = 1.5  # times the profile's, at which a stiff arm chases a far target
# An STS3215 at LeRobot's gain:
STIFFNESS = 1 / np.radians(3.4)  # N·m per rad
MOST_SAG = 0.06  # rad, for an arm that is heavier than the SO-101
PLAY, DEAD_BAND, DELAY, SPEED = np.radians(1), np.radians(0.4), 0.05, 2400 * 2 * np.pi / 4096
STEP = 2 * np.pi / 4096  # rad, of its encoder


class Servos:
    """Stiff servos, on top of the arm's own gravity compensation. Arrays are (n,)."""

    def __init__(self, plant: Plant, timestep: float) -> None:
        self._plant, self._timestep, arm = plant, timestep, plant.task.arm
        self._top_speed = TOP_SPEED * arm.top_speed
        inertia = arm.kinematics.mass_matrix(plant.task.home).diagonal()
        self._stiffness, self._damping = BANDWIDTH**2 * inertia, 2 * BANDWIDTH * inertia
        self.reset()

    @property
    def position(self) -> Array:
        return np.asarray(self._plant.data.qpos[self._plant.physics.driven])

    @property
    def reach(self) -> Array:
        """rad of error at which each motor now gives all that it has."""
        damping = self._damping * np.abs(self._velocity)
        return np.asarray((self._plant.task.arm.peak_torque + damping) / self._stiffness)

    def reset(self) -> None:
        """They hold the arm where it stands."""
        self.target = self.position

    def torque(self, goal: Array) -> Array:
        """N·m for one timestep, towards the angles `goal`."""
        step = self._top_speed * self._timestep
        self.target = self.target + np.minimum(np.maximum(goal - self.target, -step), step)
        return np.asarray(self._stiffness * self._error() - self._damping * self._velocity)

    def read(self, angles: Array) -> Array:
        return angles

    @property
    def _velocity(self) -> Array:
        return np.asarray(self._plant.data.qvel[self._plant.physics.driven])

    def _error(self) -> Array:
        return np.asarray(self.target - self.position)


class HobbyServos(Servos):
    """Soft and late ones with play, which carry the arm's weight by sagging."""

    def __init__(self, plant: Plant, timestep: float) -> None:
        super().__init__(plant, timestep)
        model, physics, home = plant.task.arm.kinematics, plant.physics, plant.task.home
        stiffness = max(STIFFNESS, np.abs(model.gravity_torques(home)).max() / MOST_SAG)
        links = model.mass_matrix(home).diagonal() - model.model.dof_armature[physics.driven]
        physics.rotors[:] = stiffness / BANDWIDTH**2
        physics.refresh()
        self._stiffness, self._top_speed = np.full_like(home, stiffness), np.full_like(home, SPEED)
        self._damping = 2 * np.sqrt(stiffness * (links + physics.rotors))

    def reset(self) -> None:
        """At rest, with the sag that carries the arm."""
        sag = self._plant.physics.weight_at(self.position) / self._stiffness
        self.target = self._taken_up = self.position + sag + DEAD_BAND * np.sign(sag) * (np.abs(sag) > STEP)
        self._on_the_way = deque([self.target] * round(DELAY / self._timestep))

    def torque(self, goal: Array) -> Array:
        self._on_the_way.append(goal)
        return super().torque(self._on_the_way.popleft())

    def read(self, angles: Array) -> Array:
        return np.asarray(np.rint(angles / STEP) * STEP)

    def _error(self) -> Array:
        self._taken_up = np.minimum(
            np.maximum(self._taken_up, self.target - PLAY / 2), self.target + PLAY / 2
        )
        error = self._taken_up - self.position
        return np.asarray(error - np.minimum(np.maximum(error, -DEAD_BAND), DEAD_BAND))
