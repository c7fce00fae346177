"""Gymnasium environments that are legal, but unusual."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box

import armscout


class Odd(gymnasium.Env):
    def __init__(self, actions=None, states=None, reward=1.0):
        self.action_space, self.observation_space = actions or Box(-1, 1, (1,)), states or Box(-1, 1, (2,))
        self._reward = reward

    def reset(self, *, seed=None, options=None):
        return np.zeros(2, np.float32), {}

    def step(self, action):
        assert self.action_space.dtype.kind == "f" or self.action_space.contains(action)
        return np.zeros(2, np.float32), self._reward, False, False, {}


def mean_return(monkeypatch, agent, **arguments):
    spec = gymnasium.envs.registration.EnvSpec("Odd-v0", Odd, kwargs=arguments, max_episode_steps=4)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    budget = {"steps": 16, "envs": 2, "rollout_steps": 8} if agent == "ppo" else {"episodes": 2}
    return armscout.evaluate(armscout.train(task=spec.id, agent=agent, **budget), episodes=1).mean_return


@pytest.mark.parametrize("agent", ["ppo", "emuq", "rffq", "dora"])
@pytest.mark.parametrize(
    "arguments",
    [
        {"actions": Box(0, 9, (2,), np.int32)},
        {"actions": Box(np.array([0, 3]), np.array([1, 3]), dtype=np.int64)},
        {"states": Box(np.float32([0, -1]), np.float32([0, 1]))},
        {"reward": np.ones(1)},
    ],
    ids=["whole actions", "a constant action", "a constant observation", "a reward in an array"],
)
@pytest.mark.filterwarnings("ignore:.*maximum and minimum values are equal")
def test_it_trains_and_is_scored(monkeypatch, agent, arguments):
    assert mean_return(monkeypatch, agent, **arguments) == 4


def test_a_reward_of_several_numbers_is_refused(monkeypatch):
    with pytest.raises(armscout.InputError, match=r"line \d+: step returned a reward of 3 numbers"):
        mean_return(monkeypatch, "ppo", reward=np.ones(3))
