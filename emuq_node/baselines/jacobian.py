"""A baseline that does not learn: damped least squares on the model's Jacobian."""

import numpy as np
from pydantic import Field

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.kinematics import differential_ik
from armscout_core.learning.agent import Agent
from armscout_core.robot.velocity_loop import VelocityLoop
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Observation, Task


class JacobianConfig(RunConfig):
    """The gains of the Jacobian controller."""

    knows_damage: bool = False
    """Plan with the free joints only. Otherwise the controller believes that all joints move."""
    hand_gain: float = Field(10.0, gt=0)
    """In 1/s. The hand's commanded speed is this times its distance from the goal."""
    damping: float = Field(0.05, gt=0)
    """The damping of the Jacobian's least-squares inverse, in m."""


def require_fit(task: Task, config: JacobianConfig) -> ReachTask:
    reach = ReachTask.of(task, config.agent, "agent")
    reach.require_targets(config.agent, "agent")
    return reach


class JacobianController(Agent):
    """Moves the hand straight towards the goal, by the model."""

    def __init__(self, task: Task, config: JacobianConfig) -> None:
        super().__init__(task, config)
        self.config, self._reach = config, require_fit(task, config)
        self._model = model = self._reach.arm.new_model()
        inertia = np.diag(model.mass_matrix(self._reach.home).diagonal())
        self._loop = VelocityLoop(inertia, self._reach.definition.decision_rate, model.damping)
        self._wanted: Array | None = None

    @property
    def joint_velocity(self) -> Array | None:
        return self._wanted

    def act(self, observation: Observation) -> Array:
        task, law, config = self._reach, self._reach.law, self.config
        shares, speeds = np.split(observation.state, 2)
        angles, velocity = task.joint_space.configuration(shares), np.zeros_like(task.home)
        velocity[law.free] = speeds * law.speed.most[law.free]
        wanted = differential_ik.solve(
            self._model.watched_points(angles)[1][0],
            config.hand_gain * (observation.goal - observation.achieved),
            config.damping,
            is_free=law.is_free if config.knows_damage else None,
        )
        self._wanted = differential_ik.scaled_within(wanted, law.speed.most) * law.is_free
        return task.actions.action_of(self._loop.torque(self._wanted, angles, velocity))
