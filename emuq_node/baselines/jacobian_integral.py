"""A baseline for a recover task that learns nothing: the model's Jacobian, with integral action."""

import numpy as np
from pydantic import Field

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.kinematics import differential_ik
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.robot.velocity_loop import VelocityLoop
from armscout_core.tasks.recover import RecoverTask, Senses
from armscout_core.tasks.task import Observation, Task

VELOCITY_GAIN, INTEGRAL_GAIN = 12.0, 30.0  # 1/s and 1/s², of each joint's velocity loop
SPEED_SHARE = 0.8  # of the top speeds
RANGE_SHARE = 0.93  # of each range about home, beyond which a joint is left out of the Jacobian
TRACKER_SMOOTHING = 0.15  # the weight of a new reading in the hand's correction


class JacobianIntegralConfig(RunConfig):
    """The gains of the Jacobian controller with integral action."""

    hand_gain: float = Field(5.0, gt=0)
    """In 1/s. The hand's commanded speed is this times its distance from the goal."""
    damping: float = Field(0.03, gt=0)
    """The damping of the Jacobian's least-squares inverse, in m."""


def require_fit(task: Task, config: JacobianIntegralConfig) -> RecoverTask:
    return RecoverTask.of(task, config.agent, "agent")


class JacobianIntegral(Agent):
    """Moves the hand straight towards the goal, by the model, with an integral term in each velocity loop.

    It holds still in practice. If a benchmark gives it a tracker at its targets, it steers by that.
    """

    def __init__(self, task: Task, config: JacobianIntegralConfig) -> None:
        super().__init__(task, config)
        self.config, self._task = config, require_fit(task, config)
        self._model = model = self._task.arm.new_model()
        self._mass = model.mass_matrix(self._task.home)
        self._loop = VelocityLoop(self._mass, VELOCITY_GAIN, model.damping)
        self._wanted: Array | None = None

    @property
    def joint_velocity(self) -> Array | None:
        return self._wanted

    def begin_episode(self, plan: EpisodePlan) -> None:
        super().begin_episode(plan)
        self._integral, self._correction = np.zeros_like(self._task.home), np.zeros(3)

    def act(self, observation: Observation) -> Array:
        senses, limit = Senses.of(observation.state), self._task.law.envelope.max_torque
        wanted = np.zeros_like(limit) if self.plan.learning else self._joint_velocities(observation, senses)
        self._wanted, lag = wanted, wanted - senses.velocity
        request = self._loop.torque(wanted, senses.position, senses.velocity, self._model.friction)
        request += INTEGRAL_GAIN * self._mass @ self._integral
        may_integrate = (np.abs(request) < limit) | (request * lag < 0)
        self._integral += lag * may_integrate / self._task.definition.decision_rate
        return np.concatenate([np.clip(request / limit, -1, 1), self._task.start])

    def _joint_velocities(self, observation: Observation, senses: Senses) -> Array:
        law, home = self._task.law, self._task.home
        if senses.has_reading and self.config.sensing == "tracker":
            self._correction += TRACKER_SMOOTHING * (senses.reading - observation.achieved - self._correction)
        hand_velocity = self.config.hand_gain * (observation.goal - observation.achieved - self._correction)
        jacobian = self._model.watched_points(senses.position)[1][0]
        pull = jacobian.T @ hand_velocity
        room = np.where(pull > 0, law.range.upper, law.range.lower) - home
        is_at_end = np.sign(pull) * (senses.position - home) > RANGE_SHARE * np.abs(room)
        is_usable = law.is_free & ~is_at_end
        wanted = differential_ik.solve(jacobian, hand_velocity, self.config.damping, is_free=is_usable)
        return differential_ik.scaled_within(wanted, SPEED_SHARE * law.speed.most)
