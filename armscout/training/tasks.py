"""Tasks by name, as an agent sees them and as Gymnasium environments."""

import warnings
from functools import partial
from typing import Any

import gymnasium
import mujoco
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import VectorEnv
from gymnasium.wrappers import TransformReward

from armscout.environments import ARMLESS_TASKS, env_id
from armscout.simulator import sim
from armscout.training.agents import AGENTS
from armscout.training.faults import simulated_arm
from armscout_core.config.definitions import kind_of, run_keys_of
from armscout_core.config.run_config import RunConfig, TaskConfig, arm_task_names, is_arm_task
from armscout_core.description.dynamics_file import load_dynamics
from armscout_core.description.task_files import task_definition
from armscout_core.errors import InputError, missing_extra, unknown_choice
from armscout_core.learning.abilities import BatchLearner
from armscout_core.learning.catalogue import kind_named
from armscout_core.learning.self_model import act_through
from armscout_core.tasks.parts.goal_test import GoalTest, LastStepTest
from armscout_core.tasks.registry import load_arm_task
from armscout_core.tasks.task import UNBOUNDED, Task

UNKNOWN_ARM = (
    "this run did not practise in simulation, so nobody knows its arm's true faults. "
    "To score it on a simulated arm, give armscout eval --faults"
)

mujoco.set_mju_user_warning(warnings.warn)  # or they go to stdout, which --json needs for itself
warnings.filterwarnings("ignore", "compiler attribute 'settotalmass'")  # in Gymnasium's own HalfCheetah


def load_task(config: RunConfig) -> Task:
    if config.reward_topic:
        advice = "Train it in a launch, and score it there with checkpoint and eval_episodes"
        raise InputError(
            f"only a node can hear the reward on {config.reward_topic}. {advice}", "reward_topic"
        )
    if is_arm_task(config.task):
        arm_task = load_arm_task(config)
        sim.load_faults(config.faults, arm_task, config.seed)  # to refuse bad ones now, as with dynamics
        if config.dynamics:
            load_dynamics(config.dynamics, arm_task.arm.profile)
        return arm_task
    ours = ARMLESS_TASKS.get(config.task)
    spec = None if ours else sim.find_id(config.task)
    if not (ours or spec):
        choices = [*arm_task_names(), *ARMLESS_TASKS, "FILE.yaml", "module:Id"]
        choices.append("or a Gymnasium id such as HalfCheetah-v5")
        raise InputError(unknown_choice("task", config.task, choices), "task")
    for key in ("locked", "locked_at", "robot"):
        if getattr(config, key) not in (None, {}):
            raise InputError(f"{config.task} has no arm, so it takes no {key}", key)
    if config.reward == "classic" and not (ours and ours.has_classic_reward):
        raise InputError(f"{config.task} has no classic reward; the seven goal-only domains do", "reward")
    env = make_env(config)
    states, actions = env.observation_space, env.action_space
    assert isinstance(states, Box) and isinstance(actions, Box | Discrete)
    if spec:
        goal_test = LastStepTest() if sim.is_own(spec) and sim.tells_success(env) else None
        return Task(config.task, states, actions, goal_test, grid=partial(sim.torso_cells, config.task))
    is_goal_only = config.reward != "classic" and not config.chain_penalty_rate
    return Task(config.task, states, actions, GoalTest(), (-1.0, 1.0) if is_goal_only else UNBOUNDED)


def make_env(config: RunConfig) -> sim.Env:
    """As it is scored: with no reward delayed or left out."""
    if is_arm_task(config.task):
        return make_arm_env(config)
    try:
        if spec := sim.find_id(config.task):
            return sim.make_foreign(spec)
        options = {name: getattr(config, key) for name, key in ARMLESS_TASKS[config.task].arguments.items()}
        options |= {"classic": True} if config.reward == "classic" else {}
        return gymnasium.make(env_id(config.task), disable_env_checker=True, **options)
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        if "box2d" in str(error).lower():
            raise InputError(missing_extra(config.task, "box2d"), "task") from error
        raise InputError(f"Gymnasium cannot make {config.task}: {error}", "task") from error


def make_arm_env(config: RunConfig) -> sim.GoalEnv:
    env = sim.environments_of(task_definition(config)).single(**_arm_arguments(config), **_faulty_arm(config))
    if config.self_model:
        act_through(env.plant.task, config.self_model)
    if config.dynamics:
        env.plant.match(load_dynamics(config.dynamics, env.plant.task.arm.profile))
    return env


def make_training_env(config: RunConfig) -> sim.Env:
    env = make_env(config)
    if config.reward == "none":
        return TransformReward(env, lambda _: 0.0)
    return sim.DelayedReward(env, config.reward_delay) if config.reward_delay > 1 else env


def make_vector_env(config: RunConfig, task: Task, learner: BatchLearner) -> VectorEnv[Any, Any, Any]:
    """The learner resets each environment itself."""
    if task.on_arm and (make_many := sim.environments_of(task.on_arm.definition).vector):
        require_healthy_training(config)
        return make_many(num_envs=learner.env_count, **_arm_arguments(config), **learner.env_options)
    return sim.InTurn([make_training_env(config) for _ in range(learner.env_count)])


def require_healthy_training(config: RunConfig) -> None:
    """For an agent that learns from many environments."""
    if (config.faults or config.self_model) and "self_model" in run_keys_of(config.task):
        advice = "Give faults and self_model to armscout eval, or to a launch"
        raise InputError(f"a policy for {config.task} is trained on healthy arms. {advice}")


def _arm_arguments(config: RunConfig) -> dict[str, Any]:
    return config.model_dump(include=set(TaskConfig.model_fields), exclude_defaults=True) | {
        "task": config.task
    }


def _faulty_arm(config: RunConfig) -> dict[str, Any]:
    keys = run_keys_of(config.task)
    if "faults" not in keys:
        return {"arm_seed": config.seed} if kind_of(config.task) == "button" else {}
    practice = config.model_dump(include=keys & {"sensing", "practice_seconds"})
    if practice and config.faults is None and kind_named(AGENTS, config.agent).models_its_arm:
        raise InputError(UNKNOWN_ARM)
    faults, seed, rough = simulated_arm(config, config.faults)
    return practice | {"faults": faults, "arm_seed": seed, "rough": rough}
