"""The tasks of the two papers, and other Gymnasium ids."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from armscout.environments import ARMLESS_TASKS
from armscout.training.rollouts import evaluate, train
from armscout.training.tasks import load_task, make_env, make_training_env
from armscout_core.config.run_config import RunConfig
from tests.helpers import assert_refused, new_run


def play(env, policy, seed=0):
    """An episode's observations and rewards, and whether it reached the goal."""
    seen, rewards, is_over = [env.reset(seed=seed)[0]], [], False
    while not is_over:
        after, reward, terminated, truncated, info = env.step(np.array(policy(seen[-1])))
        seen.append(after)
        rewards.append(reward)
        is_over = terminated or truncated
    return np.array(seen), np.array(rewards), info.get("is_success")


@pytest.mark.parametrize("name", ARMLESS_TASKS)
def test_each_passes_gymnasiums_checker(name):
    check_env(make_env(RunConfig(task=name)).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("name", "policy", "is_goal"),
    [
        ("single-pendulum", lambda s: [np.sign(s[2])], lambda s: s[0] > np.cos(0.05)),
        ("mountain-car-hard", lambda s: [np.sign(s[1])], lambda s: s[0] >= 0.5),
        ("double-pendulum", lambda s: [np.sign(s[5])], lambda s: -s[0] - (s[0] * s[2] - s[1] * s[3]) > 1),
        ("cartpole-swing-up", lambda s: [np.sign(s[3] + 0.01 - s[1] - s[0])], lambda s: np.cos(s[2]) > 0.8),
        (
            "lunar-lander",
            lambda s: gymnasium.envs.box2d.lunar_lander.heuristic(LANDER, s),
            lambda s: max(abs(s[:2])) < 0.05,
        ),
        ("reacher", lambda s: [0.1, 0.02], lambda s: np.hypot(*s[8:]) < 0.015),
        ("hopper", lambda s: [0.1, 0.1, 1], lambda s: s[0] > 1.3),
    ],
)
def test_only_the_papers_goal_pays(name, policy, is_goal):
    env = make_env(RunConfig(task=name))
    seen, rewards, _ = next(episode for seed in range(30) if (episode := play(env, policy, seed))[2])
    assert rewards.tolist() == [0] * (len(rewards) - 1) + [1] == [is_goal(state) for state in seen[1:]]


class LANDER:
    class unwrapped:
        continuous = True


@pytest.mark.parametrize(
    ("name", "classic"), [("cartpole-swing-up", -100), ("lunar-lander", -100), ("hopper", -1000)]
)
def test_a_failure_costs_and_ends_the_episode(name, classic):
    for reward, last in (("task", -1), ("classic", classic)):
        env = make_env(RunConfig(task=name, reward=reward))
        _, rewards, reached = play(env, lambda _, env=env: -np.ones(env.action_space.shape), 1)
        assert rewards[-1] == last and not reached and (rewards[:-1] < 0).all() == (reward == "classic")


@pytest.mark.parametrize(
    ("ours", "theirs"), [("mountain-car-hard", "MountainCar-v0"), ("double-pendulum", "Acrobot-v1")]
)
def test_full_actions_are_those_of_the_discrete_original(ours, theirs):
    continuous = play(make_env(RunConfig(task=ours)), lambda s: [1 if s[-1] > 0 else -1])[0]
    discrete = play(gymnasium.make(theirs), lambda s: 2 if s[-1] > 0 else 0)[0]
    assert continuous == pytest.approx(discrete, abs=1e-4)


def test_the_chain_slips_and_charges_at_its_rates():
    env = make_env(RunConfig(task="chain", chain_length=8, chain_penalty_rate=0.3))
    episodes = [play(env, lambda _: 1, seed) for seed in range(300)]
    moves = np.concatenate([np.diff(seen.argmax(1)) for seen, _, _ in episodes])
    assert (moves < 1).mean() == pytest.approx(1 / 8, abs=0.02)
    assert np.concatenate([rewards[:-1] for _, rewards, _ in episodes]).mean() == pytest.approx(
        -0.3, abs=0.03
    )
    assert not play(env, lambda _: 0)[0].argmax(1).any()


def test_training_delays_or_hides_rewards_and_scoring_does_not():
    def rewards(make, **settings):
        return play(make(RunConfig(task="Pendulum-v1", **settings)), lambda _: [1.0])[1]

    dense, delayed = rewards(make_env, reward_delay=30), rewards(make_training_env, reward_delay=30)
    assert np.flatnonzero(delayed).tolist() == [29, 59, 89, 119, 149, 179, 199]
    assert delayed[delayed != 0] == pytest.approx(np.add.reduceat(dense, range(0, 200, 30)))
    assert not rewards(make_training_env, reward="none").any() and rewards(make_env, reward="none").all()


@pytest.mark.parametrize("name", ["HalfCheetah", "Hopper", "Walker2d", "Ant", "Swimmer", "Humanoid"])
def test_coverage_is_over_the_torsos_speeds(name):
    config = RunConfig(task=f"{name}-v5")
    body = make_env(config).unwrapped
    body.reset(seed=0)
    body.data.qvel[:] = 0
    body.data.qvel[[0, 2 if name in ("Ant", "Humanoid") else 1]] = 2.5, -7
    assert load_task(config).cells(body._get_obs()[None]) == {70}


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Blackjack-v1", "gymnasium.envs:CartPole-v1"])
def test_any_id_trains_and_is_scored(name):
    run = new_run(agent="ride", task=name, envs=2, rollout_steps=16, steps=64)
    assert list(train(run))[-1].episode > 0
    assert next(evaluate(run, 1, 0)).steps > 0


class Lamp(gymnasium.Env):
    """One half of a colour picture is lit, and naming it pays."""

    observation_space = gymnasium.spaces.Box(0, 255, (20, 20, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side, self.picture = self.np_random.integers(2), np.zeros((20, 20, 3), np.uint8)
        self.picture[10 * self.side :][:10] = 255
        return self.picture, {}

    def step(self, action):
        return self.picture, float(action == self.side), True, False, {}


@pytest.mark.slow
def test_liberty_learns_from_pixels_and_its_checkpoint_keeps_the_encoder():
    gymnasium.register("Lamp-v0", Lamp)
    settings = {"agent": "liberty-paper", "task": "Lamp-v0", "conv_width": 4, "envs": 4, "rollout_steps": 16}
    run, restored = new_run(**settings, minibatch=32, steps=320), new_run(**settings, seed=1)
    list(train(run))
    restored.agent.restore(run.agent.tensors())
    assert [record.total_reward for record in evaluate(restored, 20, 0)] == [1] * 20


@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        ("--reward-delay 10", ["--reward-delay", "does not apply to jaco-reach"]),
        ("--task hopper --chain-length 5", ["--chain-length", "does not apply to hopper"]),
        ("--task Hopper-v5 --agent ppo --reward classic", ["no classic reward"]),
        ("--task nowhere:Thing-v0", ["cannot import 'nowhere'"]),
        ("--task ALE/Pong-v5", ["emuq cannot learn from the pixels"]),
        ("--task reacher --agent rffq --fourier-order 3", ["4^12 features"]),
    ],
)
def test_refusals(armscout, flags, phrases):
    assert_refused(armscout("train", *flags.split(), "--out", "run"), *phrases)
