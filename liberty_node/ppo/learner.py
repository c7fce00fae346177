"""From a rollout to a better policy: PPO, with a bonus and hindsight imitation if they are on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch

from armscout_core.arrays import Array
from armscout_core.tasks.task import Observation, Task
from liberty_node.additions.hindsight import Hindsight
from liberty_node.additions.views import make_view, plain_view
from liberty_node.config import BonusConfig, LibertyConfig, PpoConfig
from liberty_node.networks.actor_critic import ActorCritic, Sampler, action_size, arrays_of, load_arrays
from liberty_node.networks.moments import Moments, RewardScale
from liberty_node.networks.optimiser import Optimiser, require_finite
from liberty_node.networks.pixels import ConvEncoder
from liberty_node.ppo.advantages import advantages
from liberty_node.ppo.descent import optimise
from liberty_node.ppo.objective import Batch, Imitation
from liberty_node.rollout import Rollout, as_command
from liberty_node.shaping.bonus import Bonus, Experience, Setup
from liberty_node.shaping.unpaid import UnpaidReward


class Learner:
    """The networks, their scaling and any bonus, which each rollout updates."""

    def __init__(self, task: Task, config: PpoConfig, bonus: type[Bonus] | None = None) -> None:
        self._task, self._config, space = task, config, task.action_space
        torch.set_num_threads(1)  # the networks are too small to share
        self.view = make_view(task, config)
        self._size = self.view.size(task)
        self._encoder, self._fixed_encoder = self._new_encoder(), self._new_encoder()
        self.network = ActorCritic(
            self._encoder or self._size,
            space,
            config.hidden_size,
            config.activation,
            config.initial_std,
            config.seed,
        ).to(config.device)
        self._optimiser = Optimiser(self.network, config.learning_rate)
        self.moments, self._reward_scale = Moments(self._size), RewardScale(config.gamma)
        self._hindsight = Hindsight(task, self.view, config.hindsight_goal, self._size + action_size(space))
        self.shaping: Bonus | None = None
        size = self._fixed_encoder.size if self._fixed_encoder else plain_view(config).size(task)
        if bonus and isinstance(config, BonusConfig) and config.shaping_scale:
            self.shaping = bonus(Setup(size, space, config.gamma, config, config.seed, config.device))
        self.unpaid: UnpaidReward | None = None
        self._pays_in_advance = isinstance(config, LibertyConfig) and config.unpaid_reward
        if self._pays_in_advance or (isinstance(config, LibertyConfig) and config.earned_in_metric):
            self.unpaid = UnpaidReward(size, action_size(space), config.gamma, config.seed)
        self._sampler = Sampler(self.network)

    def act(self, seen: Observation, rng: np.random.Generator | None) -> Array:
        """Unclipped or one-hot actions in the task's frame. Without `rng`, the likeliest."""
        features = self.view.features(seen)
        inputs = self._encoder.encode(features) if self._encoder else self.moments.normalise(features)
        return self.view.to_task(self._sampler.act(inputs, rng), seen)

    def update(
        self, rollout: Rollout, learning_rate: float, success_rate: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """`rollout` must come from the present policy. Returns figures for the run's metrics."""
        rewards, figures = self._shaped_rewards(rollout, rng)
        features = self.view.features(rollout.before)
        batch, imitation = self.batch(rollout, features, rewards), self._imitation(rollout, success_rate, rng)
        self._optimiser.set_learning_rate(learning_rate)
        figures |= optimise(self.network, self._optimiser, batch, imitation, self._config, rng)
        require_finite(
            self._optimiser.is_finite()
            and bool(np.isfinite(list(figures.values())).all())
            and (self.shaping is None or self.shaping.is_finite())
        )
        if not self._encoder:
            self.moments.update(features)  # only now, or the update would see other inputs than the policy
        self._sampler = Sampler(self.network)
        return figures | {"learning_rate": learning_rate}

    def batch(self, rollout: Rollout, features: Array, rewards: Array) -> Batch:
        config, network = self._config, self.network
        inputs, next_inputs = self._inputs(features), self._inputs(self.view.features(rollout.after))
        actions = self._tensor(self.view.from_task(rollout.actions, rollout.before))
        with torch.no_grad():
            encoded = network.encoder(inputs), network.encoder(next_inputs)
            values, next_values = (network.critic(x)[..., 0].numpy(force=True) for x in encoded)
            log_probabilities = network.log_probability(network.actor(encoded[0]), actions)
        gains = advantages(
            rewards, values, next_values, rollout.terminated, rollout.ended, config.gamma, config.gae_lambda
        )
        standardised, returns = (gains - gains.mean()) / (gains.std() + 1e-8), gains + values
        columns = inputs, actions, log_probabilities, self._tensor(standardised), self._tensor(returns)
        return Batch(*(column.flatten(0, 1) for column in columns))

    def tensors(self) -> dict[str, Array]:
        """Those named `training.*` only serve an exact resume, and may be left out."""
        return {
            **arrays_of(self.network, "network."),
            "observation_moments": self.moments.table,
            "return_moments": self._reward_scale.moments.table,
            "training.hindsight_rows": self._hindsight.rows,
            "training.hindsight_counts": self._hindsight.counts,
            **self._optimiser.arrays("training.network."),
            **(self.shaping.tensors() if self.shaping else {}),
            **(self.unpaid.tensors() if self.unpaid else {}),
        }

    def restore(self, tensors: Mapping[str, Array]) -> None:
        load_arrays(self.network, tensors, "network.")
        self.moments.table = tensors["observation_moments"].reshape(self.moments.table.shape)
        self._reward_scale.moments.table = tensors["return_moments"].reshape(3, 1)
        self._hindsight.rows = tensors.get("training.hindsight_rows", self._hindsight.rows)
        self._hindsight.counts = tensors.get("training.hindsight_counts", self._hindsight.counts)
        self._optimiser.load(tensors, "training.network.")
        if self.shaping:
            self.shaping.restore(tensors)
        if self.unpaid:
            self.unpaid.restore(tensors)
        self._sampler = Sampler(self.network)

    def _new_encoder(self) -> ConvEncoder | None:
        if not self._task.has_pixels:
            return None
        generator = torch.Generator().manual_seed(self._config.seed)
        return ConvEncoder(self._size, self._config.conv_width, generator).to(self._config.device)

    def _shaped_rewards(self, rollout: Rollout, rng: np.random.Generator) -> tuple[Array, dict[str, float]]:
        """Normalised. Each potential then learns from this rollout, and may give figures."""
        rewards = np.sign(rollout.rewards) if self._config.clip_rewards else rollout.rewards
        if not (self.shaping or self.unpaid):
            return self._reward_scale.scale(rewards, rollout.ended), {}
        steps = self._experience(rollout)
        if self.unpaid:
            advances, earned = self.unpaid.shape(replace(steps, rewards=rewards))
            self.unpaid.update()
            rewards = rewards + advances * self._pays_in_advance
            steps = replace(steps, rewards=earned)  # for the metric's reward term
        rewards = self._reward_scale.scale(rewards, rollout.ended)
        if not self.shaping:
            return rewards, {}
        return rewards + self.shaping.rewards(steps), self.shaping.update(steps, rng)

    def _experience(self, rollout: Rollout) -> Experience:
        """In the task's own frame: the aligned one moves from step to step."""
        features = plain_view(self._config).features
        states, next_states, origins = map(features, (rollout.before, rollout.after, rollout.origins))
        if self._fixed_encoder:  # a bonus sees pixels through random features, which do not drift
            states, next_states, origins = map(self._fixed_encoder.encode, (states, next_states, origins))
        actions = rollout.actions if self.network.is_discrete else as_command(self._task, rollout.actions)
        return Experience(
            states, actions, rollout.rewards, next_states, origins, rollout.terminated, rollout.ended
        )

    def _imitation(self, rollout: Rollout, success_rate: float, rng: np.random.Generator) -> Imitation | None:
        weight = self._config.hindsight_weight * (1 - success_rate / self._config.hindsight_until)
        if weight <= 0:
            return None
        self._hindsight.add(rollout, rng)
        features, actions = np.hsplit(self._hindsight.rows, [self._size])
        if not len(features):
            return None
        return Imitation(self._tensor(self.moments.normalise(features)), self._tensor(actions), weight)

    def _inputs(self, features: Array) -> torch.Tensor:
        if self._encoder:  # pixels stay bytes until then
            return torch.as_tensor(features, device=self._config.device)
        return self._tensor(self.moments.normalise(features))

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._config.device)
