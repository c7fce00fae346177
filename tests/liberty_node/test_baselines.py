"""Each baseline's defining property."""

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import softplus

from armscout.training.rollouts import train
from liberty_node.agents import BASELINES
from liberty_node.baselines.dpba import Dpba
from liberty_node.baselines.episodes import EpisodeMemory
from liberty_node.baselines.icm import Icm
from liberty_node.baselines.ngu import Ngu
from liberty_node.baselines.ride import Ride
from liberty_node.baselines.rnd import Rnd
from liberty_node.baselines.vime import Vime
from liberty_node.config import BonusConfig
from liberty_node.shaping.bonus import Experience, Setup
from tests.helpers import new_run

pytestmark = pytest.mark.slow


def experience(states, actions, following, ended=None):
    never = np.zeros(states.shape[:2], bool)
    return Experience(
        states, actions, 0.0 * never, following, 0 * states, never, never if ended is None else ended
    )


def pushes(seed=0, centre=0.0, gain=0.5):
    """The action moves the first number, and the second is noise."""
    rng = np.random.default_rng(seed)
    states, actions = centre + rng.uniform(-1, 1, (64, 8, 2)), rng.uniform(-1, 1, (64, 8, 1))
    following = np.concatenate(
        [states[..., :1] + gain * actions, centre + rng.uniform(-1, 1, actions.shape)], -1
    )
    return experience(states, actions, following)


def walk(*points, ended=None):
    path = np.array(points, dtype=float)[:, None]
    return experience(path[:-1], np.zeros((len(path) - 1, 1, 1)), path[1:], ended)


def taught(kind, updates, lesson=pushes):
    bonus = kind(Setup(2, Box(-1, 1, (1,)), 0.8, BonusConfig(), 0))
    for seed in range(updates):
        bonus.update(lesson(seed), np.random.default_rng(seed))
    return bonus


@torch.no_grad()
def novelty(bonus, steps):
    return bonus.novelty(steps)


def test_rnd_falls_on_states_that_it_has_seen():
    fresh, rnd = taught(Rnd, 1), taught(Rnd, 150)
    seen = novelty(rnd, pushes(999)).mean()
    assert seen < 0.05 * novelty(fresh, pushes(999)).mean()
    assert seen < 0.05 * novelty(rnd, pushes(999, centre=2)).mean()


def test_icm_is_surprised_by_new_dynamics_and_ride_is_paid_for_what_actions_can_move():
    ride = taught(Ride, 300)  # which has ICM's models
    with torch.no_grad():
        known, reversed_ = (Icm.novelty(ride, pushes(999, gain=gain)).mean() for gain in (0.5, -0.5))
    assert reversed_ > 3 * known
    moved, noise = (
        novelty(ride, walk((0, 0), to, ended=np.ones((1, 1), bool))) for to in ((0.5, 0), (0, 0.5))
    )
    assert moved > 2 * noise


def test_ride_divides_by_the_root_of_the_visits_in_this_episode():
    ride, there, back = taught(Ride, 1), (1, 0), (0, 0)
    paid = novelty(ride, walk(back, there, back, there, back, there))[:, 0]
    assert paid / paid[0] == pytest.approx(np.array([1, 2, 2, 3, 3]) ** -0.5, rel=1e-4)


def test_ngu_falls_on_a_return_within_an_episode_and_recovers_in_the_next():
    ngu, loop = taught(Ngu, 20), [(-1, 0), (0, 0), (1, 0), (0, 1), (0, 0)]
    ended = np.array([[False], [False], [False], [True]])
    first, second = (novelty(ngu, walk(*loop, ended=ended))[:, 0] for _ in range(2))
    assert first[3] < 0.1 * first[0] and second[0] == pytest.approx(first[0], rel=0.01)


def test_the_memory_reaches_across_rollouts_but_not_across_episodes():
    memory = EpisodeMemory()
    memory.nearest(walk((0,), (5,), (7,), ended=np.array([[True], [False]])), torch.tensor, 2)
    nearest = memory.nearest(walk((7,), (1,), (2,), ended=np.array([[True], [False]])), torch.tensor, 3)
    assert nearest[:, 0].tolist() == [[16, 36, np.inf], [1, np.inf, np.inf]]


def test_dpba_learns_a_potential_whose_shaping_is_the_advice():
    def circling(seed):
        """Fast on one side and slow on the other."""
        turns = 0.1 * np.arange(513.0) + seed
        turns = turns + 0.7 * np.sin(turns)
        return walk(*np.stack([np.cos(turns), np.sin(turns)], -1))

    fresh, dpba, steps = taught(Dpba, 1, circling), taught(Dpba, 60, circling), circling(0.5)
    errors = [np.abs(novelty(each, steps) - each.advice(steps)).mean() for each in (fresh, dpba)]
    assert errors[1] < 0.15 * errors[0]


@pytest.mark.release
def test_without_rewards_dpba_follows_its_advice_to_move(monkeypatch):
    moved, update = [], Dpba.update

    def watched(dpba, steps, rng):
        moved.append(np.abs(steps.next_states - steps.states).mean())
        return update(dpba, steps, rng)

    monkeypatch.setattr(Dpba, "update", watched)
    list(train(new_run(agent="dpba", task="HalfCheetah-v5", reward="none", shaping_scale=0.1, steps=40_000)))
    assert moved[-1] > 1.1 * moved[0]


def test_vime_gains_less_from_dynamics_that_it_has_learned():
    vime = taught(Vime, 15)
    assert novelty(vime, pushes(999, centre=3)).mean() > 3 * novelty(vime, pushes(999)).mean()


def test_vimes_gain_is_the_divergence_after_a_small_newton_step():
    vime, steps, small = taught(Vime, 1), walk((0.3, -0.2), (0.9, 0.4)), 0.01
    gain = novelty(vime, steps).item()
    vime._noise.manual_seed(vime.moments.count)
    vime._misfit(vime.tensors_of(steps))[0].sum().backward()
    divergence = 0
    for layer in vime.layers:
        mean, rho = layer.mean.detach().double(), layer.rho.detach().double()
        std = softplus(rho)
        rho_curvature = 2 * (rho.sigmoid() / std) ** 2  # the paper's equation 16
        after = Normal(
            mean - small * std**2 * layer.mean.grad, softplus(rho - small * layer.rho.grad / rho_curvature)
        )
        divergence += kl_divergence(after, Normal(mean, std)).sum().item()
    assert divergence / small**2 == pytest.approx(gain, rel=0.02)


@pytest.mark.parametrize("agent", BASELINES)
def test_it_changes_what_ppo_learns_and_its_checkpoint_holds_all_of_it(agent):
    """Pendulum's episodes end with each rollout, so no episode's memory is lost."""
    settings = {
        "agent": agent,
        "task": "Pendulum-v1",
        "envs": 1,
        "rollout_steps": 200,
        "epochs": 1,
        "steps": 600,
    }
    whole, resumed, plain = new_run(**settings), new_run(**settings), new_run(**settings, shaping_scale=0)
    updates = train(whole)
    next(updates), next(updates)
    resumed.agent.restore({name: tensor.copy() for name, tensor in whole.agent.tensors().items()})
    resumed.progress = whole.progress.model_copy()
    last = next(updates)
    assert next(train(resumed)) == last
    assert list(train(plain))[-1].mean_return != last.mean_return
