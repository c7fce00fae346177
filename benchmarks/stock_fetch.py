"""Prints the steps per second of a Gymnasium-Robotics task. `liberty_speed` runs it in the stock venv."""

import sys
import time

import gymnasium
import gymnasium_robotics

STEPS = 1000

gymnasium.register_envs(gymnasium_robotics)
env = gymnasium.make(sys.argv[1], disable_env_checker=True)
env.reset(seed=0)
actions = [env.action_space.sample() for _ in range(STEPS)]
started = time.perf_counter()
for action in actions:
    if env.step(action)[3]:
        env.reset()
print(STEPS / (time.perf_counter() - started))
