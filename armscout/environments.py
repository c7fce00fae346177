"""Registers the Gymnasium environments on import."""

from dataclasses import dataclass, field

from gymnasium import register

_ENVS = "armscout._sim.envs"


@dataclass(frozen=True)
class Armless:
    """One of our tasks without an arm."""

    entry_point: str
    max_steps: int = 500
    has_classic_reward: bool = False
    arguments: dict[str, str] = field(default_factory=dict)  # the setting that gives each of its own


_GOAL_ONLY = (
    *("single-pendulum", "mountain-car-hard", "double-pendulum", "cartpole-swing-up"),
    *("lunar-lander", "reacher", "hopper"),
)


def _camel_case(task: str) -> str:
    return task.title().replace("-", "")


def env_id(task: str) -> str:
    return f"armscout/{_camel_case(task)}-v0"


ARMLESS_TASKS = {
    "mountain-car": Armless("mountain_car:GoalOnlyMountainCar"),
    "chain": Armless(
        "chain:ChainEnv", 1000, arguments={"length": "chain_length", "penalty_rate": "chain_penalty_rate"}
    ),
    **{task: Armless(f"goal_only:{_camel_case(task)}", has_classic_reward=True) for task in _GOAL_ONLY},
}

for _task in ("jaco-reach", "jaco-reach-weak", "reach"):  # a profile's own tasks need the argument `robot`
    register(env_id(_task), f"{_ENVS}.arm_env:ArmEnv", kwargs={"task": _task})
register(env_id("jaco-button"), f"{_ENVS}.button_env:ButtonEnv", kwargs={"task": "jaco-button"})
for _task in ("jaco-recover", "recover"):
    register(env_id(_task), f"{_ENVS}.recover_env:RecoverEnv", kwargs={"task": _task})
for _task in ("fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide", "jaco-push"):
    register(
        env_id(_task),
        f"{_ENVS}.arm_env:ArmEnv",
        vector_entry_point=f"{_ENVS}.fetch_env:FetchVectorEnv",
        kwargs={"task": _task},
    )
for _task, _own in ARMLESS_TASKS.items():
    register(env_id(_task), f"{_ENVS}.{_own.entry_point}", max_episode_steps=_own.max_steps)
