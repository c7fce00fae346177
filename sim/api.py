"""All that the package `armscout` uses of the simulator. `armscout.simulator` says why it is in one place."""

from .envs.arm_env import GoalEnv, PeriodHooks
from .envs.foreign import Env, find_id, make_foreign, torso_cells
from .envs.in_turn import InTurn
from .envs.own_env import is_own, tells_success
from .envs.rewards import DelayedReward
from .plants.assembly import drawn_spec, gripper_parts, layout_of, make_plant
from .plants.button import Button
from .plants.fault_list import load_faults, self_contained
from .plants.parts.props import BLOCK_EDGE
from .plants.plant import Plant
from .registry import environments_of
from .standin.config import StandinConfig, load_behaviour

__all__ = [
    "BLOCK_EDGE",
    "Button",
    "DelayedReward",
    "Env",
    "GoalEnv",
    "InTurn",
    "PeriodHooks",
    "Plant",
    "StandinConfig",
    "drawn_spec",
    "environments_of",
    "find_id",
    "gripper_parts",
    "is_own",
    "layout_of",
    "load_behaviour",
    "load_faults",
    "make_foreign",
    "make_plant",
    "self_contained",
    "tells_success",
    "torso_cells",
]
