"""armscout: a robot arm learns its task from a goal-only reward, even when damaged.

Importing it registers the Gymnasium environments. docs/python.md describes the names that it gives.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from gymnasium import register as _register

from armscout_core.errors import InputError, RunError

__all__ = ["InputError", "LibertyShaping", "Policy", "RunError", "Score", "evaluate", "load", "train"]

if _TYPE_CHECKING:
    from armscout.api import Policy, Score, evaluate, load, train
    from liberty_node.wrapper import LibertyShaping
else:

    def __getattr__(name: str) -> object:
        """MuJoCo and torch wait until they are needed."""
        if name not in __all__:
            raise AttributeError(f"module 'armscout' has no attribute {name!r}")
        return getattr(
            _import_module("liberty_node.wrapper" if name == "LibertyShaping" else "armscout.api"), name
        )


_register("armscout/JacoReach-v0", "sim.reach_env:ReachEnv", kwargs={"task": "jaco-reach"})
_register("armscout/JacoReachWeak-v0", "sim.reach_env:ReachEnv", kwargs={"task": "jaco-reach-weak"})
_register("armscout/Reach-v0", "sim.reach_env:ReachEnv", kwargs={"task": "reach"})  # needs `robot`
for _task in ("fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"):
    _register(
        f"armscout/{_task.title().replace('-', '')}-v0",
        "sim.fetch_env:FetchEnv",
        vector_entry_point="sim.fetch_env:FetchVectorEnv",
        kwargs={"task": _task},
    )

_ARMLESS_TASKS = {"mountain-car": "armscout/MountainCar-v0", "chain": "armscout/Chain-v0"}  # ids by name
_register("armscout/MountainCar-v0", "sim.mountain_car:GoalOnlyMountainCar", max_episode_steps=500)
_register("armscout/Chain-v0", "sim.chain:Chain", max_episode_steps=1000)
for _task in (
    *("single-pendulum", "mountain-car-hard", "double-pendulum", "cartpole-swing-up"),
    *("lunar-lander", "reacher", "hopper"),
):
    _class = _task.title().replace("-", "")
    _ARMLESS_TASKS[_task] = f"armscout/{_class}-v0"
    _register(_ARMLESS_TASKS[_task], f"sim.goal_only:{_class}", max_episode_steps=500)
