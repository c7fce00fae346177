import runpy

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from scipy.stats import norm

from armscout import LibertyShaping
from liberty_node.config import ShapingConfig
from liberty_node.shaping.bonus import Experience, Setup
from liberty_node.shaping.metric import gaussian_w2
from liberty_node.shaping.potential import Shaping, shaping_rewards
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("horizon", "terminates", "expected"),
    [
        (1, False, [2 - 2, 4 - 4, 8 - 8, 3 - 1]),
        (1, True, [2 - 2, 4 - 4, 0 - 8, 3 - 1]),
        (2, False, [4 - 2, 8 - 4, 8 - 8, 3 - 1]),
        (4, False, [8 - 2, 8 - 4, 8 - 8, 3 - 1]),
        (4, True, [0 - 2, 0 - 4, 0 - 8, 3 - 1]),
    ],
)
def test_shaping_rewards_on_paper(horizon, terminates, expected):
    """Φ runs 2, 4, 8, 16 in one episode, and then 1, 6 in the next. γ is 1/2."""
    potentials, following, ended = (np.array(x)[:, None] for x in ([2, 4, 8, 1], [4, 8, 16, 6], [0, 0, 1, 0]))
    found = shaping_rewards(potentials, following, (ended == 1) & terminates, ended == 1, 0.5, horizon)
    assert found[:, 0].tolist() == expected


def test_the_closed_form_w2_is_the_distance_between_quantile_functions():
    shares = (np.arange(100_000)[:, None] + 0.5) / 100_000
    first, second = ([1.0, -2], [0.5, 3]), ([0.0, 1], [2.0, 1])
    expected = np.square(norm.ppf(shares, *first) - norm.ppf(shares, *second)).mean(axis=0).sum() ** 0.5
    assert gaussian_w2(*map(torch.tensor, (*first, *second))).item() == pytest.approx(expected, rel=1e-4)


def fitted(inverse_dynamics):
    """x moves by the action and pays x > 0; y is noise that nothing depends on. The policy is −sign(x)."""
    rng = np.random.default_rng(0)
    states = rng.normal(size=(4096, 1, 2))
    actions = -0.5 * np.sign(states[..., :1]) + rng.uniform(-0.5, 0.5, (4096, 1, 1))
    following = np.concatenate([states[..., :1] + actions, rng.normal(size=(4096, 1, 1))], axis=-1)
    never = np.zeros((4096, 1), bool)
    steps = Experience(states, actions, 1.0 * (states[..., 0] > 0), following, 0 * states, never, never)
    shaping = Shaping(Setup(2, Box(-1, 1, (1,)), 0.9, ShapingConfig(inverse_dynamics=inverse_dynamics), 0))
    assert not shaping.rewards(steps).any()
    losses = [shaping.update(steps, rng) for _ in range(100)][-1]
    return shaping, steps, losses


@pytest.mark.release
def test_the_models_learn_the_dynamics_and_the_metric_ignores_noise():
    shaping, steps, losses = fitted(inverse_dynamics=True)
    assert losses["inverse_loss"] < 0.01
    _, std = shaping.model.predict_next(torch.tensor([0.5, 0.5]), torch.tensor([-0.5]))
    assert std[0] < 0.1 and 0.85 < std[1] < 1.15
    points = np.array([[-1.0, 0], [1, -1]]), np.array([[1.0, 0], [1, 1]])
    across_x, across_y = shaping.distance(*points)
    assert across_x > 2 * across_y
    assert shaping.potential(steps.next_states, steps.origins).mean() == pytest.approx(0.1, rel=0.1)
    assert shaping.potential(steps.origins, steps.origins).max() == 0

    ablated, _, losses = fitted(inverse_dynamics=False)
    assert "inverse_loss" not in losses and ablated.distance(*points)[0] < across_x - 0.4


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
def test_the_wrappers_bonuses_cancel_over_an_episode_unless_it_times_out(name):
    env = LibertyShaping(gymnasium.make(name), gamma=0.9, update_every=500)
    env.action_space.seed(0)
    episodes = []
    while sum(map(len, episodes)) < 750:
        start, _ = env.reset(seed=len(episodes))
        episodes.append([])
        terminated = truncated = False
        while not (terminated or truncated):
            last, reward, terminated, truncated, info = env.step(env.action_space.sample())
            episodes[-1].append(reward - info["task_reward"])
    bonuses = np.array(episodes[-1])
    assert not any(episodes[0]) and np.abs(bonuses).max() > 1e-3
    left = 0 if terminated else env._shaping.potential(last, start)
    assert bonuses @ 0.9 ** np.arange(len(bonuses)) == pytest.approx(0.9 ** len(bonuses) * left, abs=1e-6)


@pytest.mark.release
def test_the_stable_baselines3_example_learns():
    example = runpy.run_path(str(ROOT / "docs/examples/stable_baselines3_ppo.py"))
    assert example["mean_return"] > 100  # random actions score about 22
    assert len(np.unique(example["model"].rollout_buffer.rewards)) > 100  # the task's own is always 1
