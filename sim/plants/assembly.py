"""Which parts the plant of each kind of task has."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import mujoco
import numpy as np

from armscout_core.description.model import naming_model
from armscout_core.errors import InputError
from armscout_core.robot.faults import Fault
from armscout_core.tasks.arm_task import ArmTask

from .batch import BatchPlant
from .parts.faults import FaultInjector
from .parts.flaws import LateTorque, NoisyEncoders, Spread
from .parts.gears import Gears
from .parts.hands import ClosedFingers, FetchHand, ServoGripper
from .parts.part import Part
from .parts.props import Block, FetchScene, ObjectContactsOnly, Obstacles, PushBlock, Table
from .parts.tolerances import EncoderDiscs, Misalignment, UnknownMasses, draw_frames
from .physics import COARSE_TIMESTEP, FINE_TIMESTEP, driven_spec
from .plant import Plant

ARM_STREAM, ROUGH_STREAM = 6, 9  # beside the streams of a run's episodes


class FusedLinks(Part):
    """A quicker model, with no visual shapes, in which links with no joint between them are one."""

    def build(self, spec: mujoco.MjSpec) -> None:
        spec.compiler.discardvisual = spec.compiler.fusestatic = True


@dataclass(frozen=True)
class Layout:
    """What stands in the cell of a kind of task."""

    props: Callable[[ArmTask], list[Part]] = lambda task: []  # the hand and the object, which pictures show
    furniture: Callable[[ArmTask], list[Part]] = lambda task: []  # what else one plant has
    batch_furniture: Callable[[ArmTask], list[Part]] = lambda task: []  # and what else a batched plant has
    max_timestep: float = FINE_TIMESTEP  # s, of one plant
    stands_on_floor: bool = False  # and not on its table


def _table_and_obstacles(task: ArmTask) -> list[Part]:
    return [Table(task.arm.profile), Obstacles(task.arm.profile)]


LAYOUTS = {
    "reach": Layout(),
    "button": Layout(),
    "recover": Layout(furniture=_table_and_obstacles),
    "fetch": Layout(
        props=lambda task: [FetchHand(task), FetchScene(task)] if task.scene else [FetchHand(task)],
        furniture=lambda task: [FusedLinks()],
        batch_furniture=lambda task: [FusedLinks()],
        max_timestep=COARSE_TIMESTEP,
        stands_on_floor=True,
    ),
    "push": Layout(
        props=lambda task: [ClosedFingers(task.arm.profile), PushBlock(task)],
        furniture=_table_and_obstacles,
        batch_furniture=lambda task: [Table(task.arm.profile), ObjectContactsOnly(), FusedLinks()],
    ),
}


def layout_of(task: ArmTask) -> Layout:
    return LAYOUTS[task.definition.kind]


def make_plant(
    task: ArmTask,
    start_stamp: int = 0,
    faults: Sequence[Fault] = (),
    seed: int = 0,
    extras: Sequence[Part] = (),
    rough: bool = False,
) -> Plant:
    """The same faults and seed give the same arm on every task that has a fault model."""
    layout, fault_model = layout_of(task), task.fault_model
    parts = [*extras, *layout.props(task), *layout.furniture(task)]
    links, joints = fault_model.links if fault_model else task.arm.chain.links, len(task.law.home)
    for_frames, for_masses, for_discs, for_gears = np.random.default_rng([seed, ROUGH_STREAM]).spawn(4)
    frames = draw_frames(links, for_frames) if rough and links.is_correctable else None
    if fault_model:
        rng = np.random.default_rng([seed, ARM_STREAM])
        parts += [Spread(rng), FaultInjector(fault_model, faults, frames), LateTorque(), NoisyEncoders(rng)]
    elif faults:
        raise InputError(f"the arm of {task.name} takes no faults", "faults")
    elif frames is not None:
        parts.append(Misalignment(links, frames))
    if rough:  # the gears come last, because their reset weighs the whole arm
        parts += [UnknownMasses(links, for_masses), EncoderDiscs(joints, for_discs), Gears(task, for_gears)]
    has_new_joints = any(part.fingers for part in parts)  # which no check of the profile has compiled
    with naming_model(task.arm.profile.model.file) if has_new_joints else nullcontext():
        return Plant(task, start_stamp, parts, layout.max_timestep, seed)


def make_batch_plant(task: ArmTask, count: int, threads: int = 1) -> BatchPlant:
    """For training. Its arms have no faults and no noise."""
    layout = layout_of(task)
    props = [*layout.props(task), *layout.batch_furniture(task)]
    if task.fault_model:
        return BatchPlant(task, count, threads, props, [LateTorque()], Spread(np.random.default_rng(0)))
    return BatchPlant(task, count, threads, props)


def gripper_parts(task: ArmTask, block: tuple[float, float] | None = None) -> list[Part]:
    """For an arm that is put to work after its practice. `block` is the x and y in m of one to pick up."""
    if task.practice and task.arm.profile.gripper:
        return [ServoGripper(task), Block(task, block)] if block else [ServoGripper(task)]
    if block:
        needed = "the task jaco-recover, or recover and a profile with a gripper"
        raise InputError(f"a block needs {needed}", "block")
    return []


def drawn_spec(task: ArmTask) -> mujoco.MjSpec:
    """The arm and its props, for a picture."""
    spec = driven_spec(task, FINE_TIMESTEP)
    for prop in layout_of(task).props(task):
        prop.build(spec)
    return spec
