"""A baseline that does not learn: damped least squares on the model's Jacobian."""

import numpy as np
from pydantic import Field

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.errors import InputError
from armscout_core.learning.agent import Agent
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Observation, Task


class JacobianConfig(RunConfig):
    knows_damage: bool = False
    """Plan with the free joints only. Otherwise the controller believes that all joints move."""
    hand_gain: float = Field(10.0, gt=0)
    """In 1/s. The hand's commanded speed is this times its distance from the goal."""
    damping: float = Field(0.05, gt=0)
    """The damping of the Jacobian's least-squares inverse, in m."""


class JacobianController(Agent):
    def __init__(self, task: Task, config: JacobianConfig) -> None:
        if not isinstance(task, ReachTask):
            raise InputError(f"{config.agent} needs a reach task, not {task.name}", "agent")
        super().__init__(task, config)
        self.config, self._arm = config, task
        self._inertia = task.kinematics.mass_matrix(task.home).diagonal()[task.free]

    def act(self, observation: Observation) -> Array:
        arm, free = self._arm, self._arm.free
        angles, speeds = np.split(observation.state, 2)
        jacobian = arm.kinematics.watched_points(arm.pose(angles))[1][0]
        if self.config.knows_damage:
            jacobian[:, arm.locked] = 0
        hand_velocity = self.config.hand_gain * (observation.goal - observation.achieved)
        damped = jacobian @ jacobian.T + self.config.damping**2 * np.eye(3)
        wanted = jacobian.T @ np.linalg.solve(damped, hand_velocity)
        wanted /= max(1.0, np.abs(wanted / arm.limits.speed).max())
        # The torque that would reach the wanted velocity by the next decision, and keep it.
        change = wanted[free] - speeds * arm.limits.speed[free]
        torque = self._inertia * change * arm.definition.decision_rate
        torque += arm.kinematics.damping[free] * wanted[free]
        return np.asarray(np.clip(torque / arm.limits.torque[free], -1, 1))
