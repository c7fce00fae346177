"""An agent that learns from a vector environment in `train`, and from its episodes in a node."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.learning.abilities import BatchLearner, Update
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.learning.recent_choices import RecentChoices
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.task import Observation, Task, Transition
from liberty_node.additions.soft_contact import softened
from liberty_node.config import PpoConfig
from liberty_node.ppo.learner import Learner
from liberty_node.replay.learner import ReplayLearner
from liberty_node.rollout import Collector, Rollout, Step, as_command
from liberty_node.shaping.bonus import Bonus


class ActorCriticAgent(Agent, BatchLearner):
    """Gathers rollouts for its learner: PPO with any bonus, or with `replay_updates` the replay learner."""

    def __init__(self, task: Task, config: PpoConfig, bonus: type[Bonus] | None = None) -> None:
        super().__init__(task, config)
        self.config = config
        self.learner = (
            ReplayLearner(FetchTask.of(task), config)
            if config.replay_updates
            else Learner(task, config, bonus)
        )
        self.env_count = config.envs
        self.env_options = config.model_dump(include={"threads", "start_in_hand", "start_under_hand"})
        self._success_rate = np.zeros(1)  # of the last update's episodes
        self._collector: Collector | None = None
        self._live: list[Step] = []
        self._live_successes: list[bool] = []
        self._origin: Observation | None = None
        self._drawn = RecentChoices()  # before clipping

    @property
    def batch_learner(self) -> BatchLearner:
        return self

    def improve(self, envs: VectorEnv[Any, Any, Any], share_done: float, rng: np.random.Generator) -> Update:
        config, learner = self.config, self.learner
        if self._collector is None or self._collector.envs is not envs:
            self._collector = Collector(envs, self.limited)
        rollout, outcomes = self._collector.collect(
            lambda seen: learner.act(seen, rng), config.rollout_steps, rng
        )
        successes = [outcome.success for outcome in outcomes]
        rate = config.learning_rate * min(1.0, (1 - share_done) / max(config.decay_share, 1e-9))
        figures = self._update(rollout, successes, rate, rng)
        returns = [outcome.total_reward for outcome in outcomes]
        states = rollout.after.state.reshape(-1, *self.task.state_space.shape)
        return Update(len(states), successes, returns, figures, states)

    def begin_episode(self, plan: EpisodePlan) -> None:
        super().begin_episode(plan)
        self._origin = None
        self._cut()  # an abandoned episode never reached `end_episode`

    def act(self, observation: Observation) -> Array:
        self._origin = self._origin or observation
        drawn = self.learner.act(observation, self.plan.rng if self.plan.learning else None)
        if self.plan.learning:
            self._drawn.add(observation, drawn)
        return self.limited(drawn, observation)

    def limited(self, drawn: Array, seen: Observation) -> Array:
        """What the task gets, for what the learner has drawn."""
        command, limit = as_command(self.task, drawn), self.config.contact_speed
        if not limit:
            return command
        return softened(command, seen, np.array(FetchTask.of(self.task).definition.hand_speed), limit)

    def learn(self, transition: Transition) -> None:
        drawn = self._drawn.at(transition.before)
        assert self._origin is not None and drawn is not None
        if self._live and not np.array_equal(self._live[-1].after.state[0], transition.before.state):
            self._cut()  # a step in between was not trusted
        before, after, origin = (
            Observation(*(part[None] for part in seen.parts()))
            for seen in (transition.before, transition.after, self._origin)
        )
        reward, terminated = np.array([transition.reward]), np.array([transition.terminated])
        self._live.append(Step(before, drawn[None], reward, after, terminated, terminated, origin))

    def end_episode(self) -> dict[str, float]:
        self._cut()
        self._live_successes.append(bool(self._live and self._live[-1].reward[0] > 0))
        return self._update_from_live_steps() if len(self._live) >= self.config.live_steps else {}

    def end_training(self) -> dict[str, float]:
        return self._update_from_live_steps() if self._live else {}

    def _update_from_live_steps(self) -> dict[str, float]:
        rollout, successes = Rollout.of(self._live), self._live_successes
        self._live, self._live_successes = [], []
        return self._update(rollout, successes, self.config.live_learning_rate, self.plan.rng)

    def tensors(self) -> dict[str, Array]:
        return self.learner.tensors() | {"success_rate": self._success_rate}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        self.learner.restore(tensors)
        self._success_rate[:] = tensors["success_rate"]

    def _update(
        self, rollout: Rollout, successes: list[bool], learning_rate: float, rng: np.random.Generator
    ) -> dict[str, float]:
        if not all(np.isfinite(x).all() for x in (rollout.rewards, *rollout.after.parts())):
            raise RunError("the task gave a reward or an observation that is not finite")
        if successes:
            self._success_rate[:] = np.mean(successes)
        return self.learner.update(rollout, learning_rate, float(self._success_rate[0]), rng)

    def _cut(self) -> None:
        """Treats the last stored step as a time-out, so that no advantage runs across the gap."""
        if self._live:
            self._live[-1] = self._live[-1]._replace(ended=np.array([True]))
