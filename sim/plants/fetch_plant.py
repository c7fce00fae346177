"""Many Fetch cells in MuJoCo, stepped together: the arm, the table and the object."""

import math
from collections.abc import Collection
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.profile import locate
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS, ArmState, TrackedObject
from armscout_core.tasks.fetch import MIN_OBJECT_DISTANCE, FetchTask

from .plant import Plant
from .reach_plant import JAMMED, RIGID, driven_spec

MAX_TIMESTEP = 0.01  # s
CONTACT = {"solref": [2 * MAX_TIMESTEP, 1], "solimp": [0.95, 0.99, 0.001, 0.5, 2]}
OBJECT = "object0"


class FetchPlants:
    """Arrays are (count, ...). Moves as told; the safety law is the caller's job."""

    def __init__(self, task: FetchTask, count: int, threads: int = 1) -> None:
        if find_spec("mujoco.batch") is None:  # colcon checks no versions
            raise InputError(f"{task.name} needs MuJoCo 3.17 or later, not {mujoco.__version__}; upgrade it")
        from mujoco.batch import Batch

        self._task, self._count = task, count
        self._period = task.arm.period_ns / NANOSECONDS
        self._substeps = math.ceil(self._period / MAX_TIMESTEP)
        spec = self._spec()
        spec.option.timestep = self._period / self._substeps
        spec.compiler.discardvisual = spec.compiler.fusestatic = True
        self.batch = Batch(spec.compile(), count, threads)
        self._joints = self.batch.model.nu  # fewer than the profile's if the fingers are rigid
        self.stamp = 0
        self.reset()

    def reset(self) -> None:
        """Puts each arm at home and at rest, and each object aside."""
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        self.batch.qpos[:, : self._joints] = self._task.home[: self._joints]
        self._object_before = self._object[:, :3].copy()

    def place_objects(self, rng: np.random.Generator) -> None:
        """At rest on the table."""
        if not self._task.has_object:
            return
        self._object[:] = object_poses(self._task, rng, self._count)
        self.batch.qvel[:, self._joints :] = 0
        self._object_before = self._object[:, :3].copy()

    def place(self, state: ArmState) -> None:
        """Puts every cell into one recorded state. A tracker does not give the object's spin."""
        self.reset()
        free = self._task.law.free
        self.batch.qpos[:, free], self.batch.qvel[:, free] = state.position[free], state.velocity[free]
        if state.tracked:
            self._object[:] = np.append(state.tracked.position, state.tracked.orientation)
            self.batch.qvel[:, self._joints : self._joints + 3] = state.tracked.velocity

    def seize(self, joints: Collection[int]) -> None:
        """In every cell, where they stand. Frees any that were jammed before."""
        hinges, model = self._task.arm.hinge_count, self.batch.model
        if any(joint >= hinges for joint in joints):
            raise InputError(f"only the arm's joints, 1 to {hinges}, can seize")
        jammed = np.isin(np.arange(hinges), list(joints))
        friction, softness = model.dof_frictionloss[:hinges], model.dof_solimp[:hinges, :2]
        self.batch.expand("dof_frictionloss")[:, :hinges] = np.where(jammed, JAMMED, friction)
        self.batch.expand("dof_solimp")[:, :hinges, :2] = np.where(jammed[:, None], RIGID, softness)

    def put_in_hand(self, chosen: Array) -> None:
        """Moves the chosen cells' objects between the fingers of arms that are at home."""
        self._object[chosen, :3] = self._object_before[chosen] = self._task.start
        self.batch.qpos[chosen, self._task.arm.hinge_count : self._joints] = (
            self.batch.model.geom(OBJECT).size[1] - 0.001
        )

    def put_under_hand(self, chosen: Array, rng: np.random.Generator) -> None:
        """Moves the chosen cells' objects under the hand, which opens and comes part of the way down."""
        task, shares = self._task, rng.random((chosen.sum(), 1))
        top, bottom = self._open_handed_poses
        self.batch.qpos[chosen, : self._joints] = bottom + shares * (top - bottom)
        self._object[chosen, :2] = self._object_before[chosen, :2] = task.start[:2]

    @cached_property
    def _open_handed_poses(self) -> list[Array]:
        """At the hand's usual height, and at the object's."""
        task = self._task
        return [task.open_handed_pose(height) for height in (task.start[2], task.goal_space.low[2])]

    def state(self) -> ArmState:
        position, velocity = np.zeros((2, self._count, len(self._task.home)))
        position[:, : self._joints] = self.batch.qpos[:, : self._joints]
        velocity[:, : self._joints] = self.batch.qvel[:, : self._joints]
        if not self._task.has_object:
            return ArmState(self.stamp, position, velocity)
        place, orientation = self._object[:, :3].copy(), self._object[:, 3:].copy()
        tracked = TrackedObject(place, orientation, (place - self._object_before) / self._period)
        return ArmState(self.stamp, position, velocity, tracked)

    def first_state(self) -> ArmState:
        cells = self.state()
        seen = cells.tracked
        tracked = seen and TrackedObject(seen.position[0], seen.orientation[0], seen.velocity[0])
        return ArmState(cells.stamp, cells.position[0], cells.velocity[0], tracked)

    def step(self, torque: Array) -> None:
        """Holds `torque` (count, n) N·m for one control period."""
        self._object_before = self._object[:, :3].copy()
        self.batch.ctrl[:] = torque[:, : self._joints]
        self.batch.step(nstep=self._substeps)
        self.stamp += self._task.arm.period_ns

    def _spec(self) -> mujoco.MjSpec:
        return fetch_spec(self._task)

    @property
    def _object(self) -> Array:
        return np.asarray(self.batch.qpos[:, self._joints :])


class FetchPlant(Plant):
    """One cell."""

    def __init__(self, task: FetchTask, start_stamp: int = 0) -> None:
        self.cells = FetchPlants(task, 1)
        self.cells.stamp = start_stamp
        self._efforts = self.cells.batch.qfrc_actuator, self.cells.batch.qfrc_gravcomp
        self._task = task

    def state(self) -> ArmState:
        return self.cells.first_state()

    def effort(self) -> Array:
        efforts = np.add(*self._efforts)[0, : self.cells.batch.model.nu]
        return np.pad(efforts, (0, len(self._task.home) - len(efforts)))

    def step(self, torque: Array) -> None:
        self.cells.step(torque[None])

    def place(self, state: ArmState) -> None:
        self.cells.place(state)

    def place_object(self, rng: np.random.Generator) -> None:
        self.cells.place_objects(rng)

    def seize(self, joints: Collection[int]) -> None:
        self.cells.seize(joints)


def object_poses(task: FetchTask, rng: np.random.Generator, count: int) -> Array:
    """Positions and quaternions (count, 7) on the table, drawn as Gymnasium-Robotics draws them.

    They come from a child of `rng`, so a seed gives the same places whether or not it drew goals first.
    """
    scene, offsets, (rng,) = task.definition.scene, np.zeros((count, 2)), rng.spawn(1)
    assert scene
    while (close := np.linalg.norm(offsets, axis=1) < MIN_OBJECT_DISTANCE).any():
        offsets[close] = rng.uniform(-scene.object_range, scene.object_range, (close.sum(), 2))
    height_and_turn = [task.origin[2] + scene.object_height, 1, 0, 0, 0]
    return np.hstack([task.centre[:2] + offsets, np.tile(height_and_turn, (count, 1))])


def fetch_spec(task: FetchTask) -> mujoco.MjSpec:
    """Only the fingers, the object, the table and the floor collide."""
    spec = driven_spec(task, MAX_TIMESTEP)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    finger_joints = [spec.joint(task.arm.profile.joints[index].model_name) for index in task.arm.fingers]
    fingers = [geom.name for joint in finger_joints for geom in joint.parent.geoms]
    if not task.definition.uses_gripper:
        for element in [*spec.actuators[task.arm.hinge_count :], *finger_joints]:
            spec.delete(element)
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = int(geom.name in fingers), 0
    if scene := task.definition.scene:
        _add_scene(spec, mujoco.MjSpec.from_file(str(locate(scene.file, Path()))), np.array(scene.base))
    for geom in spec.geoms:
        geom.solref, geom.solimp, geom.margin = CONTACT["solref"], CONTACT["solimp"], 0
    return spec


def _add_scene(spec: mujoco.MjSpec, scene: mujoco.MjSpec, base: Array) -> None:
    spec.worldbody.add_geom(
        name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[2, 2, 1], contype=0, conaffinity=2
    )
    for name in ("table0", OBJECT):
        source = scene.body(name)
        body = spec.worldbody.add_body(name=name, pos=source.pos - base)
        geom = body.add_geom(name=name, contype=2 * (name == OBJECT), conaffinity=1 if name == OBJECT else 3)
        for attribute in ("type", "size", "mass", "friction", "condim", "material"):
            setattr(geom, attribute, getattr(source.geoms[0], attribute))
        for joint in source.joints:
            body.add_joint(type=joint.type, damping=joint.damping)
