"""How each kind of arm task is simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mujoco
from gymnasium.vector import VectorEnv

from armscout_core.config.definitions import ArmDefinition
from armscout_core.config.node_config import FaultyArmConfig
from armscout_core.errors import InputError
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.recover import RecoverTask

from .envs.arm_env import ArmEnv
from .envs.fetch_env import FetchEnv, FetchVectorEnv
from .envs.reach_env import ReachEnv
from .envs.recover_env import RecoverEnv
from .plants.fault_list import load_faults
from .plants.faulty_plant import FaultyPlant
from .plants.fetch_plant import FetchPlant, fetch_spec
from .plants.plant import Plant
from .plants.reach_plant import ReachPlant, reach_spec

NEEDS_RECOVER = "faults need the task jaco-recover, or recover"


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


def faulty_plant(task: ArmTask, config: FaultyArmConfig, start_stamp: int = 0) -> FaultyPlant | None:
    """None on a task that has no faults."""
    if not task.has_practice:
        if config.faults is not None:
            raise InputError(NEEDS_RECOVER, "faults")
        return None
    recover = RecoverTask.of(task)
    return FaultyPlant(recover, start_stamp, load_faults(config.faults, recover, config.seed), config.seed)
