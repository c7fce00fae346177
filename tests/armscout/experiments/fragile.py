"""A user's own environments, which fail."""

import os
import signal

import gymnasium

from sim.envs.chain import ChainEnv


class Failing(ChainEnv):
    def step(self, action):
        if os.environ.get("MENDED"):
            return super().step(action)
        raise ZeroDivisionError("in the user's code")


class Crashing(ChainEnv):
    def step(self, action):
        if os.environ.get("MENDED"):
            return super().step(action)
        os.kill(os.getpid(), signal.SIGKILL)


for kind in (Failing, Crashing):
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=10)
