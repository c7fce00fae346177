"""Tasks by name, as an agent sees them and as Gymnasium environments."""

import warnings
from typing import Any

import gymnasium
import mujoco
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers import TransformReward

from armscout.environments import ARMLESS_TASKS
from armscout_core.config.run_config import RunConfig
from armscout_core.errors import InputError, missing_extra, unknown_choice
from armscout_core.learning.agent import BatchAgent
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.registry import arm_task_names, load_arm_task
from armscout_core.tasks.task import Task
from sim.envs.fetch_env import FetchEnv, FetchVectorEnv
from sim.envs.foreign import Env, ForeignTask, find_id, make_foreign
from sim.envs.reach_env import ReachEnv
from sim.envs.rewards import DelayedReward

mujoco.set_mju_user_warning(warnings.warn)  # or they go to stdout, which --json needs for itself
warnings.filterwarnings("ignore", "compiler attribute 'settotalmass'")  # in Gymnasium's own HalfCheetah


def load_task(config: RunConfig) -> Task:
    if config.task in arm_task_names():
        return load_arm_task(config)
    is_ours = config.task in ARMLESS_TASKS
    if not is_ours and find_id(config.task) is None:
        choices = [*arm_task_names(), *ARMLESS_TASKS, "or a Gymnasium id such as HalfCheetah-v5"]
        raise InputError(unknown_choice("task", config.task, choices), "task")
    for key in ("locked", "locked_at", "robot"):
        if getattr(config, key) not in (None, {}):
            raise InputError(f"{config.task} has no arm, so it takes no {key}", key)
    if config.reward == "classic" and (not is_ours or config.task in ("chain", "mountain-car")):
        raise InputError(f"{config.task} has no classic reward; the seven goal-only domains do", "reward")
    env = make_env(config)
    states, actions = env.observation_space, env.action_space
    assert isinstance(states, Box) and isinstance(actions, Box | Discrete)
    task = (Task if is_ours else ForeignTask)(config.task, states, actions)
    task.is_goal_only &= config.reward != "classic" and not config.chain_penalty_rate
    return task


def make_env(config: RunConfig) -> Env:
    """As it is scored: with no reward delayed or left out."""
    if config.task.startswith("fetch-"):
        return FetchEnv(config.task, config.locked, config.robot)
    if config.task in arm_task_names():
        return ReachEnv(config.task, config.locked, config.robot, config.locked_at)
    options: dict[str, Any] = {"classic": True} if config.reward == "classic" else {}
    if config.task == "chain":
        options = {"length": config.chain_length, "penalty_rate": config.chain_penalty_rate}
    try:
        if spec := find_id(config.task):
            return make_foreign(spec)
        return gymnasium.make(ARMLESS_TASKS[config.task], disable_env_checker=True, **options)
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        if "box2d" in str(error).lower():
            raise InputError(missing_extra(config.task, "box2d"), "task") from error
        raise InputError(f"Gymnasium cannot make {config.task}: {error}", "task") from error


def make_training_env(config: RunConfig) -> Env:
    env = make_env(config)
    if config.reward == "none":
        return TransformReward(env, lambda _: 0.0)
    return DelayedReward(env, config.reward_delay) if config.reward_delay > 1 else env


def make_vector_env(config: RunConfig, agent: BatchAgent) -> VectorEnv[Any, Any, Any]:
    """The agent resets each environment itself."""
    if isinstance(agent.task, FetchTask):
        return FetchVectorEnv(config.task, agent.env_count, config.locked, config.robot, **agent.env_options)
    makers = [lambda: make_training_env(config)] * agent.env_count
    return SyncVectorEnv(makers, autoreset_mode=AutoresetMode.DISABLED)
