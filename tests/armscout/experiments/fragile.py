"""A user's own environments, which fail in their second episode. A sweep's plan plays the first."""

import os
import signal

import gymnasium

from sim.envs.chain import ChainEnv


class Failing(ChainEnv):
    episodes = 0

    def reset(self, **options):
        self.episodes += 1
        return super().reset(**options)

    def step(self, action):
        if self.episodes > 1 and not os.environ.get("MENDED"):
            self.fail()
        return super().step(action)

    def fail(self):
        raise ZeroDivisionError("in the user's code")


class Crashing(Failing):
    def fail(self):
        os.kill(os.getpid(), signal.SIGKILL)


for kind in (Failing, Crashing):
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=10)
