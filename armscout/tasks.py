"""Tasks by name, as an agent sees them and as Gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from armscout_core.config import TaskConfig
from armscout_core.errors import InputError, unknown_choice
from armscout_core.reach import load_reach_task, reach_task_names
from armscout_core.task import Observation, Task
from sim.reach_env import ReachEnv

Env = gymnasium.Env[Any, Any]
ARMLESS_TASKS = {"mountain-car": "armscout/MountainCar-v0"}


def load_task(config: TaskConfig) -> Task:
    if config.task in reach_task_names():
        return load_reach_task(config)
    if config.task not in ARMLESS_TASKS:
        raise InputError(unknown_choice("task", config.task, [*reach_task_names(), *ARMLESS_TASKS]), "task")
    for key in ("locked", "robot"):
        if getattr(config, key) is not None:
            raise InputError(f"{config.task} has no arm, so it takes no {key}", key)
    env = make_env(config)
    assert isinstance(env.observation_space, Box)
    assert isinstance(env.action_space, Box | Discrete)
    return Task(config.task, env.observation_space, env.action_space)


def make_env(config: TaskConfig) -> Env:
    if config.task in ARMLESS_TASKS:
        return gymnasium.make(ARMLESS_TASKS[config.task], disable_env_checker=True)
    return ReachEnv(config.task, config.locked, config.robot)


def as_observation(seen: Any) -> Observation:
    if isinstance(seen, dict):
        return Observation(seen["observation"], seen["achieved_goal"], seen["desired_goal"])
    return Observation(seen, np.empty(0), np.empty(0))
