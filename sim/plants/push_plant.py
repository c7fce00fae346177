"""The cell of `jaco-push`: the arm with closed fingers, the table, and `fetch-push`'s block."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND
from armscout_core.description.profile import locate
from armscout_core.description.scenery import TABLE, add_table
from armscout_core.kinematics.fingers import Fingers
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import ArmState, TrackedObject
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.push import PushTask
from armscout_core.tasks.registry import recover_task_for

from .faulty_plant import FRICTIONS, ROTORS, FaultyPlant
from .fetch_plant import CONTACT, MAX_TIMESTEP, OBJECT, FetchPlants, object_poses
from .reach_plant import driven_spec, reach_spec

BLOCK_LAYER = 4  # in training, where nothing else collides


class PushPlant(FaultyPlant):
    """The same faults and seed give the arm of `jaco-recover`, on which `scout` practises."""

    def __init__(
        self, task: PushTask, start_stamp: int = 0, faults: Sequence[Fault] = (), seed: int = 0
    ) -> None:
        self._push_task = task
        super().__init__(recover_task_for(task), start_stamp, faults, seed)

    def reset(self, noise: np.random.Generator | None = None, pose: Array | None = None) -> None:
        """At the joint angles `pose`, or else at the profile's home."""
        super().reset(noise)
        if pose is not None:
            self.data.qpos[self._hinges] = self._linkage.angles(pose)

    def exact_state(self) -> ArmState:
        place, velocity = self.data.qpos[-7:].copy(), self.data.qvel[-6:-3].copy()
        return replace(super().exact_state(), tracked=TrackedObject(place[:3], place[3:], velocity))

    def place(self, state: ArmState) -> None:
        super().place(state)
        if state.tracked:
            self.data.qpos[-7:] = np.append(state.tracked.position, state.tracked.orientation)

    def place_object(self, rng: np.random.Generator) -> None:
        self.data.qpos[-7:], self.data.qvel[-6:] = object_poses(self._push_task, rng, 1)[0], 0
        self._reading = None

    def table_force(self) -> float:
        """N with which the arm presses on the table, for scoring."""
        ours, total, force = [self.model.geom(name).id for name in (TABLE, OBJECT)], 0.0, np.zeros(6)
        for index, geoms in enumerate(self.data.contact.geom):
            if ours[0] in geoms and ours[1] not in geoms:
                mujoco.mj_contactForce(self.model, self.data, index, force)
                total += force[0]
        return total

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        _close_fingers(spec, self._push_task)
        super()._furnish(spec)
        _add_block(spec, self._push_task)


class PushPlants(FetchPlants):
    """For training: healthy arms that differ from their model as a `FaultyPlant` does, but for its noise."""

    def __init__(self, task: FetchTask, count: int, threads: int = 1) -> None:
        super().__init__(task, count, threads)
        rng, model, joints = np.random.default_rng(0), self.batch.model, self._joints
        for name, spread in ("dof_armature", ROTORS), ("dof_frictionloss", FRICTIONS):
            factors = rng.uniform(*spread, (count, joints))
            self.batch.expand(name)[:, :joints] = factors * getattr(model, name)[:joints]

    def reset(self) -> None:
        super().reset()
        self._late_torque = np.zeros((self._count, self._joints))

    def step(self, torque: Array) -> None:
        torque, self._late_torque = self._late_torque, torque
        super().step(torque)

    def _spec(self) -> mujoco.MjSpec:
        """Only the block collides: with the hand, and with the table."""
        task = PushTask.of(self._task)
        spec = driven_spec(task, MAX_TIMESTEP)
        _close_fingers(spec, task)
        touching = [*spec.site(HAND).parent.find_all("geom"), add_table(spec, task.arm.profile)]
        for geom in spec.geoms:
            geom.contype = geom.conaffinity = 0
        for geom in touching:
            geom.conaffinity = BLOCK_LAYER
        _add_block(spec, task).contype = BLOCK_LAYER
        return spec


def push_spec(task: PushTask) -> mujoco.MjSpec:
    """The arm and the block, for drawing."""
    spec = reach_spec(task)
    _close_fingers(spec, task)
    _add_block(spec, task)
    return spec


def _close_fingers(spec: mujoco.MjSpec, task: PushTask) -> None:
    model = spec.compile()
    Fingers(task.arm.profile).pose(model, closure=1)
    for body in spec.site(HAND).parent.find_all("body"):
        body.pos, body.quat = model.body_pos[body.id], model.body_quat[body.id]
        body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _add_block(spec: mujoco.MjSpec, task: PushTask) -> mujoco.MjsGeom:
    assert task.definition.scene
    source = mujoco.MjSpec.from_file(str(locate(task.definition.scene.file, Path()))).body(OBJECT)
    body = spec.worldbody.add_body(name=OBJECT, pos=object_poses(task, np.random.default_rng(0), 1)[0, :3])
    body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE, damping=source.joints[0].damping)
    block = body.add_geom(name=OBJECT, rgba=[0.5, 0.1, 0.8, 1], priority=1, **CONTACT)
    for attribute in ("type", "size", "mass", "friction", "condim"):
        setattr(block, attribute, getattr(source.geoms[0], attribute))
    return block
