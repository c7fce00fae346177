"""A baseline that does not learn: damped least squares on the model's Jacobian."""

import numpy as np
from pydantic import Field

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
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


def require_fit(task: Task, config: JacobianConfig) -> ReachTask:
    return ReachTask.of(task, config.agent, "agent")


class JacobianController(Agent):
    def __init__(self, task: Task, config: JacobianConfig) -> None:
        super().__init__(task, config)
        self.config, self._reach = config, require_fit(task, config)
        self._model = self._reach.arm.new_model()
        self._inertia = self._model.mass_matrix(self._reach.home).diagonal()[self._reach.law.free]

    def act(self, observation: Observation) -> Array:
        task, law, free = self._reach, self._reach.law, self._reach.law.free
        angles, speeds = np.split(observation.state, 2)
        jacobian = self._model.watched_points(task.pose(angles))[1][0]
        if self.config.knows_damage:
            jacobian[:, task.damage.locked] = 0
        hand_velocity = self.config.hand_gain * (observation.goal - observation.achieved)
        damped = jacobian @ jacobian.T + self.config.damping**2 * np.eye(3)
        wanted = jacobian.T @ np.linalg.solve(damped, hand_velocity)
        wanted /= max(1.0, np.abs(wanted / law.speed.most).max())
        # The torque that would reach the wanted velocity by the next decision, and keep it.
        change = wanted[free] - speeds * law.speed.most[free]
        torque = self._inertia * change * task.definition.decision_rate
        torque += self._model.damping[free] * wanted[free]
        return np.asarray(np.clip(torque / law.torque.most[free], -1, 1))
