"""Braking an arm whose weight the guard carries, when its joint states have stopped.

Left to coast, it would reach a configuration in which the last gravity torques no longer hold it, and fall.
"""

from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw

STEP = 0.005  # s


class BlindStop:
    """Brakes the motion that it predicts from the last joint state, by what the check has measured."""

    def __init__(
        self,
        law: SafetyLaw,
        inertia: Array,
        friction: Array,
        state: ArmState,
        sent: list[tuple[float, Array]],
    ) -> None:
        """`sent` has each torque since `state` with its time. Each array is (n,), in kg·m² or N·m."""
        self._law, self._model, self._most_friction = law, law.arm.kinematics, STEP * friction
        self._state, (self._time, self._torque) = state, sent[0]
        self._carried = self._model.gravity_torques(state.position)
        # What was measured beyond the model is put down to the rotors, which couple nothing.
        mass, at_home = self._model.mass_matrix(state.position), self._model.mass_matrix(law.home).diagonal()
        self._mass = mass + np.diag(inertia - at_home)
        if np.linalg.eigvalsh(self._mass).min() <= 0:
            self._mass = np.diag(inertia)
        self._mobility = np.linalg.inv(self._mass + STEP * np.diag(self._model.damping))
        self._friction = np.zeros_like(friction)  # N·m·s in the last step
        for time, torque in sent[1:]:
            self._run_to(time)
            self._torque = torque

    def advance(self, now: float) -> tuple[Array, Array]:
        """The angles that the arm should have by now, and the torques for the motors."""
        self._run_to(now)
        position = self._state.position
        self._torque = self._law.hold(position, self._state).effort
        self._carried = self._model.gravity_torques(position)
        return position, self._law.for_motors(self._torque)

    def _run_to(self, now: float) -> None:
        position, velocity = self._state.position, self._state.velocity
        while self._time + STEP <= now:
            torque = self._torque + self._carried - self._model.gravity_torques(position)
            velocity = self._after_friction(self._mass @ velocity + STEP * torque)
            position, self._time = position + STEP * velocity, self._time + STEP
        self._state = replace(self._state, position=position, velocity=velocity)

    def _after_friction(self, momentum: Array) -> Array:
        """The velocities, by one sweep of projected Gauss-Seidel from the last step's friction."""
        for joint, (row, most) in enumerate(zip(self._mobility, self._most_friction, strict=True)):
            stopping = self._friction[joint] - row @ (momentum + self._friction) / row[joint]
            self._friction[joint] = min(max(stopping, -most), most)
        return np.asarray(self._mobility @ (momentum + self._friction))
