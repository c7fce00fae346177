"""Tasks by name, as an agent sees them and as Gymnasium environments."""

import warnings
from typing import Any

import gymnasium
import mujoco
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from armscout_core.agent import BatchAgent
from armscout_core.arm_tasks import arm_task_names, load_arm_task
from armscout_core.config import TaskConfig
from armscout_core.errors import InputError, unknown_choice
from armscout_core.fetch import FetchTask
from armscout_core.task import Task
from sim.fetch_env import FetchEnv, FetchVectorEnv
from sim.reach_env import ReachEnv

Env = gymnasium.Env[Any, Any]
ARMLESS_TASKS = {"mountain-car": "armscout/MountainCar-v0"}
MAX_EPISODE_STEPS = 10_000  # for a Gymnasium id with no time limit of its own

mujoco.set_mju_user_warning(warnings.warn)  # or they go to stdout, which --json needs for itself


def load_task(config: TaskConfig) -> Task:
    if config.task in arm_task_names():
        return load_arm_task(config)
    is_foreign = config.task in gymnasium.registry and not config.task.startswith("armscout/")
    if config.task not in ARMLESS_TASKS and not is_foreign:
        choices = [*arm_task_names(), *ARMLESS_TASKS, "or a Gymnasium id such as HalfCheetah-v5"]
        raise InputError(unknown_choice("task", config.task, choices), "task")
    for key in ("locked", "locked_at", "robot"):
        if getattr(config, key) not in (None, {}):
            raise InputError(f"{config.task} has no arm, so it takes no {key}", key)
    env = make_env(config)
    states, actions = env.observation_space, env.action_space
    if not (isinstance(states, Box) and len(states.shape) == 1):
        raise InputError(f"the observations of {config.task} are not vectors", "task")
    if not (isinstance(actions, Discrete) or (isinstance(actions, Box) and len(actions.shape) == 1)):
        raise InputError(f"the actions of {config.task} are neither vectors nor discrete", "task")
    task = Task(config.task, states, actions)
    task.has_goal = not is_foreign
    return task


def make_env(config: TaskConfig) -> Env:
    if config.task.startswith("fetch-"):
        return FetchEnv(config.task, config.locked, config.robot)
    if config.task in arm_task_names():
        return ReachEnv(config.task, config.locked, config.robot, config.locked_at)
    spec = gymnasium.spec(ARMLESS_TASKS.get(config.task, config.task))
    try:
        return gymnasium.make(spec, spec.max_episode_steps or MAX_EPISODE_STEPS, disable_env_checker=True)
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        raise InputError(f"Gymnasium cannot make {config.task}: {error}", "task") from error


def make_vector_env(config: TaskConfig, agent: BatchAgent) -> VectorEnv[Any, Any, Any]:
    """The agent resets each environment itself."""
    if isinstance(agent.task, FetchTask):
        return FetchVectorEnv(config.task, agent.env_count, config.locked, config.robot, **agent.env_options)
    return SyncVectorEnv([lambda: make_env(config)] * agent.env_count, autoreset_mode=AutoresetMode.DISABLED)
