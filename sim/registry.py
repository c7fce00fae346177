"""How each kind of arm task is simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mujoco
from gymnasium.vector import VectorEnv

from armscout_core.config.definitions import ArmDefinition
from armscout_core.config.node_config import FaultyArmConfig, SimConfig
from armscout_core.errors import InputError
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.push import PushTask
from armscout_core.tasks.recover import RecoverTask
from armscout_core.tasks.registry import recover_task_for

from .envs.arm_env import ArmEnv
from .envs.fetch_env import FetchEnv, FetchVectorEnv
from .envs.push_env import PushEnv, PushVectorEnv
from .envs.reach_env import ReachEnv
from .envs.recover_env import RecoverEnv
from .plants.fault_list import load_faults
from .plants.faulty_plant import FaultyPlant
from .plants.fetch_plant import FetchPlant, fetch_spec
from .plants.gripping_plant import GrippingPlant
from .plants.plant import Plant
from .plants.push_plant import PushPlant, push_spec
from .plants.reach_plant import ReachPlant, reach_spec

NEEDS_RECOVER = "faults need the task jaco-recover, recover or jaco-push"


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
    "push": Simulation(PushPlant, PushEnv, push_spec, vector_env=PushVectorEnv),
}


def simulation_of(definition: ArmDefinition) -> Simulation:
    return _KINDS[definition.kind]


def make_plant(task: ArmTask, start_stamp: int = 0) -> Plant:
    return simulation_of(task.definition).plant(task, start_stamp)


def gripping_plant(task: ArmTask, config: SimConfig, start_stamp: int = 0) -> GrippingPlant | None:
    """None unless the task has faults, and the arm a gripper."""
    if not has_gripper(task, config.block):
        return None
    recover = RecoverTask.of(task)
    faults = load_faults(config.faults, recover, config.seed)
    return GrippingPlant(recover, start_stamp, faults, config.seed, config.block)


def has_gripper(task: ArmTask, block: tuple[float, float] | None) -> bool:
    """Refuses a block that nothing could grip."""
    has_one = task.has_practice and task.arm.profile.gripper is not None
    if block and not has_one:
        raise InputError(
            "a block needs the task jaco-recover, or recover and a profile with a gripper", "block"
        )
    return has_one


def faulty_plant(task: ArmTask, config: FaultyArmConfig, start_stamp: int = 0) -> FaultyPlant | None:
    """None on a task that has no faults."""
    if not task.takes_faults:
        if config.faults is not None:
            raise InputError(NEEDS_RECOVER, "faults")
        return None
    faults = load_faults(config.faults, recover_task_for(task), config.seed)
    if task.has_practice:
        return FaultyPlant(RecoverTask.of(task), start_stamp, faults, config.seed)
    return PushPlant(PushTask.of(task), start_stamp, faults, config.seed)
