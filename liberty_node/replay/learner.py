"""From a rollout to a better policy, by replay: DDPG on stored steps with relabelled goals."""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np
import torch
from torch import nn

from armscout_core.arrays import Array
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.task import Observation
from liberty_node.additions.views import make_view
from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import action_size, arrays_of, load_arrays, mlp
from liberty_node.networks.moments import Moments
from liberty_node.networks.optimiser import Optimiser, require_finite
from liberty_node.networks.perceptron import Perceptron
from liberty_node.replay.buffer import ReplayBuffer
from liberty_node.replay.gradients import actor_gradient, critic_gradient, value_targets
from liberty_node.rollout import Rollout

RANDOM_STEPS, RANDOM_SHARE = 800, 0.2  # with random actions: the first ones, and a share of the rest
FIRST_LOGIT = -2.0  # of every value, since success is at first rare
# Of the way that each average goes at each of the actor's steps.
CRITIC_FOLLOWING, ACTOR_FOLLOWING = 0.04, 0.02
DRAWN_AT_ONCE = 40  # minibatches


class ReplayLearner:
    """An actor and a critic, each with a running average of its weights. The actor's is the policy."""

    def __init__(self, task: FetchTask, config: PpoConfig) -> None:
        torch.set_num_threads(1)  # the networks are too small to share
        self._config, self.view, self._buffer = config, make_view(task, config), ReplayBuffer(task)
        size, actions = self.view.size(task), action_size(task.action_space)
        generator, hidden = torch.Generator().manual_seed(config.seed), config.hidden_size
        actor = mlp(size, hidden, actions, generator, config.activation, gain=0.01)
        critic = mlp(size + actions, hidden, 1, generator, config.activation, gain=0.1)
        nn.init.constant_(critic.get_parameter("4.bias"), FIRST_LOGIT)
        networks = {"actor": actor, "critic": critic}
        self.network = nn.ModuleDict(
            networks | {f"mean_{name}": deepcopy(each) for name, each in networks.items()}
        )
        self._optimisers = {name: Optimiser(each, config.learning_rate) for name, each in networks.items()}
        # Only now, since an optimiser moves its network's weights.
        self._actor, self._critic, self._mean_actor, self._mean_critic = map(
            Perceptron, self.network.values()
        )
        self.moments = Moments(size)

    def act(self, seen: Observation, rng: np.random.Generator | None) -> Array:
        """In the task's frame. With `rng` it explores."""
        actor = self._mean_actor if rng is None else self._actor
        actions = self.view.to_task(np.tanh(actor.forward(self._inputs(seen))), seen)
        if rng is None:
            return actions
        is_random = rng.random((*actions.shape[:-1], 1)) < (RANDOM_SHARE if self._is_learning else 1)
        noisy = rng.normal(actions, self._config.initial_std)
        return np.where(is_random, rng.uniform(-1, 1, actions.shape), noisy)

    def update(
        self, rollout: Rollout, learning_rate: float, success_rate: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Returns figures for the run's metrics."""
        config = self._config
        self._buffer.add(rollout)
        self.moments.update(self.view.features(rollout.before))
        for optimiser in self._optimisers.values():
            optimiser.set_learning_rate(learning_rate)
        count, losses = round(config.replay_updates * rollout.rewards.size) * self._is_learning, list[float]()
        while len(losses) < count:
            losses += self._descend(min(DRAWN_AT_ONCE, count - len(losses)), rng)
        require_finite(all(each.is_finite() for each in self._optimisers.values()))
        return ({"value_loss": float(np.mean(losses))} if losses else {}) | {"learning_rate": learning_rate}

    def tensors(self) -> dict[str, Array]:
        """Those named `training.*` only serve further training, and may be left out."""
        tensors = arrays_of(self.network, "network.") | {"observation_moments": self.moments.table}
        for name, optimiser in self._optimisers.items():
            tensors |= optimiser.arrays(f"training.{name}.")
        return tensors | {"training.replay": self._buffer.rows}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        load_arrays(self.network, tensors, "network.")
        self.moments.table = tensors["observation_moments"].reshape(self.moments.table.shape)
        self._buffer.keep(tensors.get("training.replay", self._buffer.rows))
        for name, optimiser in self._optimisers.items():
            optimiser.load(tensors, f"training.{name}.")

    @property
    def _is_learning(self) -> bool:
        return self.moments.count >= RANDOM_STEPS

    def _descend(self, count: int, rng: np.random.Generator) -> list[float]:
        """So many steps of the critic, and half as many of the actor. Returns the critic's losses."""
        config, losses = self._config, []
        steps = self._buffer.draw(count * config.minibatch, config.relabelled_share, rng)
        actions = self.view.from_task(steps.actions, steps.before).astype(np.float32)
        columns = self._inputs(steps.before), actions, steps.reached, self._inputs(steps.after)
        minibatches = zip(*(np.split(column, count) for column in columns), strict=True)
        for number, (inputs, taken, reached, after) in enumerate(minibatches):
            targets = value_targets(self._mean_actor, self._mean_critic, reached, after, config.gamma)
            gradient, loss = critic_gradient(self._critic, inputs, taken, targets)
            self._optimisers["critic"].step(torch.from_numpy(gradient))
            losses.append(loss)
            if number % 2 == 0:
                gradient = actor_gradient(self._actor, self._critic, inputs, config.action_cost)
                self._optimisers["actor"].step(torch.from_numpy(gradient))
                self._mean_critic.move_towards(self._critic, CRITIC_FOLLOWING)
                self._mean_actor.move_towards(self._actor, ACTOR_FOLLOWING)
        return losses

    def _inputs(self, seen: Observation) -> Array:
        return self.moments.normalise(self.view.features(seen))
