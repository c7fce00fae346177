"""Time-outs, resets and normalisers, against values worked out on paper."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from armscout_core.errors import RunError
from armscout_core.learning.agent import EpisodePlan
from armscout_core.tasks.parts.goal_test import GoalTest
from armscout_core.tasks.task import Task, Transition, as_observation
from liberty_node.agent import ActorCriticAgent
from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import ActorCritic, Sampler, mlp
from liberty_node.networks.moments import Moments, RewardScale
from liberty_node.networks.optimiser import Optimiser
from liberty_node.ppo.advantages import advantages
from liberty_node.ppo.gradient import DirectGradient
from liberty_node.ppo.learner import Learner
from liberty_node.ppo.objective import Batch, Imitation, clipped_loss, loss
from liberty_node.rollout import Collector, as_command

LINE = Box(-np.inf, np.inf, (1,), np.float64)
TASK = Task("counting", LINE, Box(-1, 1, (1,)), GoalTest(), (-1.0, 1.0))


class Counting(gymnasium.Env):
    """Episode k shows 10k, 10k + 1, ... and pays 1 a step."""

    observation_space, action_space = LINE, TASK.action_space

    def __init__(self, length, terminates=False, reward=1.0):
        self.length, self.terminates, self.reward, self.episode = length, terminates, reward, -1

    def reset(self, *, seed=None, options=None):
        self.episode, self.steps = self.episode + 1, 0
        return np.array([10.0 * self.episode]), {}

    def step(self, action):
        assert self.steps < self.length and abs(action[0]) <= 1
        self.steps += 1
        ends = self.steps == self.length
        seen, info = np.array([10.0 * self.episode + self.steps]), {"is_success": self.terminates}
        return seen, self.reward, ends and self.terminates, ends and not self.terminates, info


def together(*envs):
    return SyncVectorEnv([lambda env=env: env for env in envs], autoreset_mode=AutoresetMode.DISABLED)


def collect(collector, length):
    return collector.collect(lambda seen: np.zeros_like(seen.state), length, np.random.default_rng(0))


def column(*values):
    return np.array(values)[:, None]


@pytest.mark.parametrize(
    ("terminated", "ended", "expected"),
    [
        # δ = (1 + 2 − 2, 2 + 4 − 4, 3 + 3 − 1) = (1, 2, 5), and γλ = 1/4.
        (False, False, [1 + (2 + 5 / 4) / 4, 2 + 5 / 4, 5]),
        (False, True, [1 + 2 / 4, 2, 5]),  # a time-out keeps γV(s′) = 4, but not the next episode's δ
        (True, True, [1 - 2 / 4, -2, 5]),  # a termination keeps neither
    ],
)
def test_advantages_when_the_second_step_ends_an_episode_or_not(terminated, ended, expected):
    flags = column(False, terminated, False), column(False, ended, False)
    found = advantages(column(1.0, 2, 3), column(2, 4, 1), column(4, 8, 6), *flags, gamma=0.5, lam=0.5)
    assert found[:, 0].tolist() == expected


def test_no_step_spans_a_reset_and_episodes_go_on_across_rollouts():
    collector = Collector(together(Counting(2), Counting(3, terminates=True)), lambda action, _: action)
    rollout, outcomes = collect(collector, 5)
    assert rollout.before.state[..., 0].T.tolist() == [[0, 1, 10, 11, 20], [0, 1, 2, 10, 11]]
    assert rollout.after.state[..., 0].T.tolist() == [[1, 2, 11, 12, 21], [1, 2, 3, 11, 12]]
    assert rollout.origins.state[..., 0].T.tolist() == [[0, 0, 10, 10, 20], [0, 0, 0, 10, 10]]
    assert rollout.ended.T.tolist() == [[0, 1, 0, 1, 0], [0, 0, 1, 0, 0]]
    assert rollout.terminated.T.tolist() == [[0, 0, 0, 0, 0], [0, 0, 1, 0, 0]]
    assert [(o.success, o.total_reward) for o in outcomes] == [(False, 2), (True, 3), (False, 2)]
    rollout, outcomes = collect(collector, 1)
    assert rollout.before.state.ravel().tolist() == [21, 12]
    assert rollout.origins.state.ravel().tolist() == [20, 10]
    assert [outcome.total_reward for outcome in outcomes] == [2, 3]


def test_returns_bootstrap_from_the_last_observation_and_not_from_the_reset():
    learner = Learner(TASK, PpoConfig(gamma=0.5, gae_lambda=1))
    learner.network.critic = torch.nn.Identity()  # V(s) = s
    envs = together(Counting(2), Counting(2, terminates=True))
    rollout, _ = collect(Collector(envs, lambda action, _: as_command(TASK, action)), 2)
    returns = learner.batch(rollout, rollout.before.state, rollout.rewards).returns.reshape(2, 2).T
    # Timed out: 1 + V(2)/2 = 2, and 1 + 2/2 = 2. Terminated: 1, and 1 + 1/2.
    assert returns.numpy() == pytest.approx(np.array([[2, 2], [1.5, 1]]), abs=1e-5)


def test_moments_combine_batches_and_clip():
    moments = Moments(1)
    moments.update(column(1.0, 3))
    moments.update(column(5.0, 7, 9))
    assert moments.table[:, 0] == pytest.approx([5, 5, 8])
    assert moments.normalise(column(5 + 8**0.5, -1000))[:, 0] == pytest.approx([1, -10])


def test_the_reward_scale_forgets_an_episode_at_its_end_but_not_at_a_rollouts():
    scale = RewardScale(gamma=0.5)
    scale.scale(column(2.0, 2, 4), column(False, True, False))  # sums 2, 3, 4
    scaled = scale.scale(column(1.0), column(False))  # and 1 + 4/2 = 3: mean 3, variance 1/2
    assert scaled.item() == pytest.approx(2**0.5, rel=1e-5)


def test_an_update_starts_from_the_inputs_that_the_policy_acted_on():
    agent, envs = (
        ActorCriticAgent(TASK, PpoConfig(rollout_steps=8, epochs=1, minibatch=8)),
        together(Counting(3)),
    )
    for _ in range(3):
        assert agent.improve(envs, 0, np.random.default_rng(0)).figures["kl"] == pytest.approx(0, abs=1e-9)
    assert agent.learner.moments.table[0].item() == 24


def test_normalisers_are_saved_and_evaluation_leaves_them_alone():
    config = PpoConfig(rollout_steps=8)
    agent, restored = (
        ActorCriticAgent(TASK, config),
        ActorCriticAgent(TASK, config.model_copy(update={"seed": 1})),
    )
    agent.improve(together(Counting(3)), 0, np.random.default_rng(0))
    restored.restore(agent.tensors())
    seen = [as_observation(np.array([x])) for x in (0.0, 15, 40, 15)]
    for each in (agent, restored):
        each.begin_episode(EpisodePlan(1, np.empty(0), False, np.random.default_rng()))
    actions = [restored.act(observation).item() for observation in seen]
    assert actions == [agent.act(observation).item() for observation in seen]
    assert actions[1] == actions[3] != actions[0]
    assert restored.tensors()["observation_moments"][1].item() == np.mean([0, 1, 2, 10, 11, 12, 20, 21])


def test_the_clipped_loss():
    ratios, gains = torch.tensor([1.5, 0.5, 1.5, 0.5]), torch.tensor([1.0, 1, -2, -2])
    assert clipped_loss(ratios.log(), gains, 0.2).item() == pytest.approx(-(1.2 + 0.5 - 3 - 1.6) / 4)


@pytest.mark.parametrize("activation", ["tanh", "elu"])
@pytest.mark.parametrize("space", [Box(-1, 1, (3,)), Discrete(3)])
def test_the_numpy_actor_draws_from_the_distribution_that_torch_scores(space, activation):
    network, inputs = ActorCritic(4, space, 16, activation, 0.5, seed=0), torch.tensor([1.0, -2, 0.5, 3])
    with torch.no_grad():
        network.actor[-1].weight *= 100
        outputs = network.actor(inputs)
        drawn = Sampler(network).act(np.tile(inputs.numpy(), (20_000, 1)), np.random.default_rng(0))
        expected = (
            torch.distributions.OneHotCategorical(logits=outputs)
            if network.is_discrete
            else torch.distributions.Independent(torch.distributions.Normal(outputs, 0.5), 1)
        )
        assert drawn.mean(axis=0) == pytest.approx(expected.mean.numpy(), abs=0.015)
        assert drawn.std(axis=0) == pytest.approx(expected.stddev.numpy(), abs=0.015)
        some = torch.tensor(drawn[:9], dtype=torch.float32)
        assert torch.allclose(network.log_probability(outputs, some), expected.log_prob(some), atol=1e-5)
        assert torch.isclose(network.entropy(outputs), expected.entropy())


@pytest.mark.slow
def test_the_flat_optimiser_is_adam_with_clipped_gradients():
    ours, plain = (mlp(3, 8, 2, torch.Generator().manual_seed(0)) for _ in range(2))
    optimiser, adam = Optimiser(ours, 0.01), torch.optim.Adam(plain.parameters(), 0.01, eps=1e-5)
    for size in (10, 0.01, 3):
        optimiser.descend(size * ours(torch.ones(3)).square().sum())
        adam.zero_grad()
        (size * plain(torch.ones(3)).square().sum()).backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        adam.step()
    for found, expected in zip(ours.parameters(), plain.parameters(), strict=True):
        assert torch.allclose(found, expected, atol=1e-6)


def test_a_reward_that_is_not_finite_stops_training():
    with pytest.raises(RunError, match="not finite"):
        ActorCriticAgent(TASK, PpoConfig()).improve(
            together(Counting(3, reward=np.nan)), 0, np.random.default_rng(0)
        )


def test_live_learning_cuts_at_gaps_and_episode_ends_and_waits_for_enough_steps():
    agent, rollouts = ActorCriticAgent(TASK, PpoConfig(live_steps=5)), []
    agent.learner.update = lambda rollout, *_: rollouts.append(rollout) or {}
    for starts in ([0, 1, 3], [10, 11]):  # the step from 2 was not trusted
        assert not rollouts
        agent.begin_episode(EpisodePlan(1, np.empty(0), True, np.random.default_rng(0)))
        for start in starts:
            before, after = (as_observation(np.array([x], float)) for x in (start, start + 1))
            agent.learn(Transition(before, agent.act(before), 0.0, after, False))
        agent.end_episode()
    assert rollouts[0].ended[:, 0].tolist() == [0, 1, 1, 0, 1] and not rollouts[0].terminated.any()
    assert rollouts[0].origins.state.ravel().tolist() == [0, 0, 0, 10, 10]


@pytest.mark.parametrize("activation", ["tanh", "elu"])
@pytest.mark.parametrize("imitates", [False, True])
def test_the_direct_gradient_is_autograds(activation, imitates):
    draw = partial(torch.randn, generator=torch.Generator().manual_seed(0))
    network = ActorCritic(5, Box(-1, 1, (3,)), 16, activation, std=0.6, seed=0)
    config = PpoConfig(entropy_weight=0.02)
    optimiser, gradient = Optimiser(network, 0.1), DirectGradient(network, config)
    optimiser.step(draw(sum(map(torch.numel, network.parameters()))))  # which it must follow
    inputs, actions = draw(64, 5), draw(64, 3)
    present = network.log_probability(network.actor(inputs), actions).detach()
    batch = Batch(inputs, actions, present + 0.3 * draw(64), draw(64), draw(64))  # some ratios are clipped
    imitation = Imitation(draw(20, 5), draw(20, 3), 0.3) if imitates else None
    expected = torch.autograd.grad(loss(network, batch, imitation, config), list(network.parameters()))
    assert torch.allclose(
        gradient(batch, imitation), torch.cat([each.ravel() for each in expected]), atol=1e-5
    )
