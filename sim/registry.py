"""How each kind of arm task is simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mujoco
from gymnasium.vector import VectorEnv

from armscout_core.config.definitions import ArmDefinition
from armscout_core.tasks.arm_task import ArmTask

from .envs.arm_env import ArmEnv
from .envs.fetch_env import FetchEnv, FetchVectorEnv
from .envs.reach_env import ReachEnv
from .envs.recover_env import RecoverEnv
from .plants.faulty_plant import FaultyPlant
from .plants.fetch_plant import FetchPlant, fetch_spec
from .plants.plant import Plant
from .plants.reach_plant import ReachPlant, reach_spec


@dataclass(frozen=True)
class Simulation:
    plant: Callable[[Any, int], Plant]  # from the task, and the first stamp in ns
    env: Callable[..., ArmEnv]  # from the keys of `TaskConfig`
    scene: Callable[[Any], mujoco.MjSpec]  # from the task, for drawing
    stands_on_floor: bool = False  # and not on its table
    vector_env: Callable[..., VectorEnv[Any, Any, Any]] | None = None  # if it steps many cells at once


_KINDS = {
    "reach": Simulation(ReachPlant, ReachEnv, reach_spec),
    "recover": Simulation(FaultyPlant, RecoverEnv, reach_spec),
    "fetch": Simulation(FetchPlant, FetchEnv, fetch_spec, stands_on_floor=True, vector_env=FetchVectorEnv),
}


def simulation_of(definition: ArmDefinition) -> Simulation:
    return _KINDS[definition.kind]


def make_plant(task: ArmTask, start_stamp: int = 0) -> Plant:
    return simulation_of(task.definition).plant(task, start_stamp)
