"""Between the hand's velocity and a reach task's observations and actions, through the arm's model."""

import numpy as np
from scipy.optimize import lsq_linear

from armscout_core.arrays import Array
from armscout_core.robot.stillness import MOVING
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Observation

DAMPING = 0.6  # goal radii per rad, of the least squares
POSTURE_RATE = 0.5  # 1/s at which the spare freedom returns to home
FRICTION_SPEED = 0.05  # rad/s over which the compensation of friction fades in
LEAST_RANGE = 1e-6  # rad/s between two bounds, which the solver needs to differ


class HandDrive:
    """Joint arrays hold the f free joints only. It keeps no state, so a recorded decision can be repeated."""

    def __init__(self, task: ReachTask, response_time: float) -> None:
        """A moving joint closes the gap to its wanted velocity in `response_time` s."""
        self._task, self._free = task, task.law.free
        self._model = model = task.arm.new_model()
        self.decision_time = 1 / task.definition.decision_rate
        self.response_time = max(response_time, self.decision_time)
        # One implicit Euler step: (M / T + D)(v' − v) = τ − Dv − Kq − friction, with M as at home.
        impedance = model.mass_matrix(task.home) / self.decision_time + np.diag(model.damping)
        self._impedance = impedance[np.ix_(self._free, self._free)]  # N·m per rad/s
        self._friction = (model.model.dof_frictionloss @ np.abs(model.linkage.matrix))[self._free]  # N·m
        self._damping = DAMPING * task.definition.goal_radius * np.eye(len(self._free))

    def hand_velocity(self, observation: Observation) -> Array:
        """(3,) m/s."""
        pose, velocity = self._joints(observation)
        return np.asarray(self._jacobian(pose) @ velocity)

    def action(self, hand_velocity: Array, observation: Observation) -> Array:
        """The task's action (f,) that steers the hand towards `hand_velocity` (3,) in m/s."""
        pose, velocity = self._joints(observation)
        wanted = self.joint_velocity(hand_velocity, pose)
        change = (wanted - velocity) * self._share_to_close(velocity)
        damping = self._model.damping[self._free] * velocity
        springs = (self._model.stiffness * pose)[self._free]
        friction = self._friction * np.tanh((velocity + change / 2) / FRICTION_SPEED)
        torque = self._impedance @ change + damping + springs + friction
        return np.asarray(np.clip(torque / self._task.law.torque.most[self._free], -1, 1))

    def velocity_behind(self, before: Observation, after: Observation) -> Array:
        """The hand velocity (3,) in m/s that `action` would have been steering towards in a recorded step."""
        pose, velocity = self._joints(before)
        change = self._joints(after)[1] - velocity
        return np.asarray(self._jacobian(pose) @ (velocity + change / self._share_to_close(velocity)))

    def joint_velocity(self, hand_velocity: Array, pose: Array) -> Array:
        """The u (f,) in rad/s that minimises |Ju − hand_velocity|² + λ²|u − u_home|² within the limits.

        u_home leads back to the home pose, so that the hand's position says much about the whole arm's.
        """
        homeward = POSTURE_RATE * (self._task.home - pose)[self._free]
        slowest, fastest = (bound[self._free] for bound in self._task.law.allowed_velocities(pose))
        fit = lsq_linear(
            np.vstack([self._jacobian(pose), self._damping]),
            np.concatenate([hand_velocity, self._damping @ homeward]),
            bounds=(slowest, np.maximum(fastest, slowest + LEAST_RANGE)),
            method="bvls",
        )
        return np.asarray(fit.x)

    def _share_to_close(self, velocity: Array) -> Array:
        """The share (f,) of the gap to its wanted velocity that each joint closes in one decision.

        A joint at rest gets a brisk push. If it has seized, that is what shows it to the controller.
        """
        return np.where(np.abs(velocity) < MOVING, 1.0, self.decision_time / self.response_time)

    def _joints(self, observation: Observation) -> tuple[Array, Array]:
        """All angles (n,) in rad, and the free joints' velocities (f,) in rad/s."""
        angles, speeds = np.split(observation.state, 2)
        return self._task.pose(angles), speeds * self._task.arm.top_speed[self._free]

    def _jacobian(self, pose: Array) -> Array:
        """(3, f) m/rad."""
        return np.asarray(self._model.watched_points(pose)[1][0][:, self._free])
