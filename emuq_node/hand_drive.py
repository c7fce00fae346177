"""Between the hand's velocity and a reach task's observations and actions, through the arm's model."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics import differential_ik
from armscout_core.robot.command import JointCommand
from armscout_core.robot.stillness import MOVING
from armscout_core.robot.velocity_loop import VelocityLoop
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Observation

DAMPING = 0.6  # goal radii per rad, of the least squares
POSTURE_RATE = 0.5  # 1/s at which the null space returns to home
FRICTION_SPEED = 0.05  # rad/s over which the compensation of friction fades in


class HandDrive:
    """A servo on the hand's velocity. It keeps no state, so a recorded decision can be repeated.

    Joint velocities are those of the f free joints, except in a command.
    """

    def __init__(self, task: ReachTask, response_time: float) -> None:
        """A moving joint closes the gap to its wanted velocity in `response_time` s."""
        self._task, self._free = task, task.law.free
        self._model = model = task.arm.new_model()
        self.decision_time = 1 / task.definition.decision_rate
        self.response_time = max(response_time, self.decision_time)
        free = self._free
        self._loop = VelocityLoop(
            model.mass_matrix(task.home)[np.ix_(free, free)],
            task.definition.decision_rate,
            model.damping[free],
            stiffness=model.stiffness[free],
        )

    def hand_velocity(self, observation: Observation) -> Array:
        """(3,) m/s."""
        angles, velocity = self._joints(observation)
        return np.asarray(self._jacobian(angles) @ velocity)

    def command(self, hand_velocity: Array, observation: Observation) -> JointCommand:
        """Steers the hand towards `hand_velocity` (3,) in m/s, until the next decision."""
        free, (angles, velocity) = self._free, self._joints(observation)
        change = (self.joint_velocity(hand_velocity, angles) - velocity) * self._share_to_close(velocity)
        friction = self._model.friction[free] * np.tanh((velocity + change / 2) / FRICTION_SPEED)
        wanted, torque = np.zeros((2, len(angles)))
        wanted[free] = velocity + change
        torque[free] = self._loop.torque(wanted[free], angles[free], velocity) + friction
        return JointCommand(velocity=wanted, effort=self._task.law.torque.clip(torque))

    def velocity_behind(self, before: Observation, after: Observation) -> Array:
        """The hand velocity (3,) in m/s towards which `command` would have steered in a recorded step."""
        angles, velocity = self._joints(before)
        change = self._joints(after)[1] - velocity
        return np.asarray(self._jacobian(angles) @ (velocity + change / self._share_to_close(velocity)))

    def joint_velocity(self, hand_velocity: Array, angles: Array) -> Array:
        """The u (f,) in rad/s that minimises |Ju − hand_velocity|² + λ²|u − u_home|² within the limits.

        u_home leads back to home, so that the hand's position says much about the whole arm's.
        """
        homeward = POSTURE_RATE * (self._task.home - angles)[self._free]
        slowest, fastest = (bound[self._free] for bound in self._task.law.allowed_velocities(angles))
        damping = DAMPING * self._task.definition.goal_radius
        return differential_ik.solve_bounded(
            self._jacobian(angles), hand_velocity, damping, homeward, (slowest, fastest)
        )

    def _share_to_close(self, velocity: Array) -> Array:
        """The share (f,) of the gap to its wanted velocity that each joint closes in one decision.

        A joint at rest gets a brisk push. If it has seized, that is what shows it to the controller.
        """
        return np.where(np.abs(velocity) < MOVING, 1.0, self.decision_time / self.response_time)

    def _joints(self, observation: Observation) -> tuple[Array, Array]:
        """All angles (n,) in rad, and the free joints' velocities (f,) in rad/s."""
        shares, speeds = np.split(observation.state, 2)
        return self._task.joint_space.configuration(shares), speeds * self._task.arm.top_speed[self._free]

    def _jacobian(self, angles: Array) -> Array:
        """(3, f) m/rad."""
        return np.asarray(self._model.watched_points(angles)[1][0][:, self._free])
