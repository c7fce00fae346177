"""How each kind of arm task is simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gymnasium.vector import VectorEnv

from armscout_core.config.definitions import ArmDefinition
from armscout_core.config.node_config import SimConfig
from armscout_core.description.dynamics_file import load_dynamics
from armscout_core.errors import InputError
from armscout_core.tasks.arm_task import ArmTask

from .envs.arm_env import ArmEnv, GoalEnv
from .envs.button_env import ButtonEnv
from .envs.fetch_env import FetchVectorEnv
from .envs.recover_env import RecoverEnv
from .plants.assembly import gripper_parts, make_plant
from .plants.fault_list import load_faults
from .plants.plant import Plant


@dataclass(frozen=True)
class Environments:
    """The environments of one kind of task. Both take the keys of `TaskConfig`."""

    single: Callable[..., GoalEnv] = ArmEnv
    vector: Callable[..., VectorEnv[Any, Any, Any]] | None = None  # if it steps many cells at once


_KINDS = {
    "reach": Environments(),
    "button": Environments(ButtonEnv),
    "recover": Environments(RecoverEnv),
    "fetch": Environments(vector=FetchVectorEnv),
    "push": Environments(vector=FetchVectorEnv),
}


def environments_of(definition: ArmDefinition) -> Environments:
    return _KINDS[definition.kind]


def node_plant(task: ArmTask, config: SimConfig, start_stamp: int = 0) -> Plant:
    """The one that `sim_node` runs."""
    hand = gripper_parts(task, config.block)
    faults, is_rough = (
        load_faults(config.faults, task, config.seed),
        config.is_rough and bool(task.fault_model),
    )
    plant = make_plant(task, start_stamp, faults, config.seed, hand, is_rough)
    if config.dynamics:
        dynamics = load_dynamics(config.dynamics, task.arm.profile)
        if task.definition.is_simulated_only:
            raise InputError("only the reach and recover tasks take dynamics", "dynamics")
        plant.match(dynamics)
    plant.seize([task.arm.profile.joint_index(joint) for joint in config.seized])
    return plant
