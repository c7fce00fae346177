"""All that the package `armscout` uses of the simulator. `armscout.simulator` says why it is in one place."""

from .envs.arm_env import PeriodHooks
from .envs.foreign import Env, ForeignTask, find_id, make_foreign
from .envs.in_turn import InTurn
from .envs.push_env import PushEnv
from .envs.recover_env import RecoverEnv
from .envs.rewards import DelayedReward
from .plants.fault_list import load_faults, self_contained
from .plants.faulty_plant import FaultyPlant
from .plants.gripping_plant import BLOCK_EDGE
from .plants.plant import Plant
from .plants.reach_plant import ReachPlant
from .registry import has_gripper, make_plant, simulation_of
from .standin.config import StandinConfig, load_behaviour

__all__ = [
    "BLOCK_EDGE",
    "DelayedReward",
    "Env",
    "FaultyPlant",
    "ForeignTask",
    "InTurn",
    "PeriodHooks",
    "Plant",
    "PushEnv",
    "ReachPlant",
    "RecoverEnv",
    "StandinConfig",
    "find_id",
    "has_gripper",
    "load_behaviour",
    "load_faults",
    "make_foreign",
    "make_plant",
    "self_contained",
    "simulation_of",
]
