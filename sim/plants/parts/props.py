"""What stands around a simulated arm. A free body's joint is always the model's last."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND
from armscout_core.description.profile import RobotProfile, locate
from armscout_core.description.scenery import TABLE, add_obstacles, add_table, require_upright
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS, TrackedObject
from armscout_core.tasks.arm_task import ArmTask

from ..physics import COARSE_TIMESTEP
from .part import Part

OBJECT, BLOCK = "object0", "armscout/block"
CONTACT = {"solref": [2 * COARSE_TIMESTEP, 1], "solimp": [0.95, 0.99, 0.001, 0.5, 2]}
BLOCK_EDGE, BLOCK_DENSITY = 1.0, 500.0  # goal radii, and kg/m³: 5 cm and 62 g on the Jaco
OBJECT_LAYER = 4  # where nothing but the object collides


@dataclass
class Table(Part):
    """The plane on which the arm stands."""

    profile: RobotProfile

    def build(self, spec: mujoco.MjSpec) -> None:
        add_table(spec, self.profile)

    def force(self) -> float:
        """N with which the arm presses on it, for scoring."""
        model, data, total, force = self.physics.model, self.physics.data, 0.0, np.zeros(6)
        table, is_arm = model.geom(TABLE).id, model.body_gravcomp[model.geom_bodyid] > 0
        for index, geoms in enumerate(data.contact.geom):
            if table in geoms and is_arm[geoms].any():
                mujoco.mj_contactForce(model, data, index, force)
                total += force[0]
        return total


@dataclass
class Obstacles(Part):
    """The profile's boxes."""

    profile: RobotProfile

    def build(self, spec: mujoco.MjSpec) -> None:
        add_obstacles(spec, self.profile)


class FreeBody(Part):
    """A loose thing, as a perfect tracker sees it."""

    def tracked(self) -> TrackedObject:
        pose, velocity = self.physics.data.qpos[-7:].copy(), self.physics.data.qvel[-6:-3].copy()
        return TrackedObject(pose[:3], pose[3:], velocity)


class Block(FreeBody):
    """A light cube for the gripper to pick up. No task observes it."""

    def __init__(self, task: ArmTask, place: tuple[float, float]) -> None:
        require_upright(task.arm.kinematics.model)
        self._half = BLOCK_EDGE * task.definition.goal_radius / 2
        self._start = [*place, task.arm.profile.safety.table_height + self._half]

    def build(self, spec: mujoco.MjSpec) -> None:
        body = spec.worldbody.add_body(name=BLOCK, pos=self._start)
        body.add_freejoint()
        shape = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": [self._half] * 3}
        body.add_geom(**shape, density=BLOCK_DENSITY, condim=4, conaffinity=3)


class TaskObject(FreeBody):
    """The object of a task's scene, which each joint state carries."""

    def __init__(self, task: ArmTask) -> None:
        assert task.scene
        self._scene, self._period = task.scene, task.arm.period_ns / NANOSECONDS

    def draw(self, rng: np.random.Generator) -> None:
        """Puts it at rest in a new place."""
        data = self.physics.data
        data.qpos[-7:], data.qvel[-6:] = self._scene.draw_poses(rng, 1)[0], 0
        self.reset()

    def place(self, recorded: TrackedObject) -> None:
        self.physics.data.qpos[-7:] = np.append(recorded.position, recorded.orientation)

    def _source(self) -> mujoco.MjSpec:
        """Gymnasium-Robotics' scene."""
        return mujoco.MjSpec.from_file(str(locate(self._scene.definition.file, Path())))


class PushBlock(TaskObject):
    """`fetch-push`'s block, on the arm's own table. It stops as soon as the hand does."""

    def build(self, spec: mujoco.MjSpec) -> None:
        source, start = self._source().body(OBJECT), self._scene.draw_poses(np.random.default_rng(0), 1)
        body = spec.worldbody.add_body(name=OBJECT, pos=start[0, :3])
        body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE, damping=source.joints[0].damping)
        _copy_shape(source, body.add_geom(name=OBJECT, rgba=[0.5, 0.1, 0.8, 1], priority=1, **CONTACT))


class FetchScene(TaskObject):
    """Gymnasium-Robotics' floor, table and object. The object's velocity is that between two poses."""

    def build(self, spec: mujoco.MjSpec) -> None:
        scene, plane = self._source(), mujoco.mjtGeom.mjGEOM_PLANE
        spec.worldbody.add_geom(name="floor", type=plane, size=[2, 2, 1], contype=0, conaffinity=2)
        for name, contype, conaffinity in ("table0", 0, 3), (OBJECT, 2, 1):
            source = scene.body(name)
            body = spec.worldbody.add_body(name=name, pos=source.pos - self._scene.definition.base)
            geom = body.add_geom(name=name, contype=contype, conaffinity=conaffinity)
            _copy_shape(source, geom)
            geom.material = source.geoms[0].material
            if spec.material(geom.material) is None:
                raise InputError(
                    "a fetch task's scene needs the Fetch's model; for another arm use kind: push"
                )
            for joint in source.joints:
                body.add_joint(type=joint.type, damping=joint.damping)
        for geom in spec.geoms:
            geom.solref, geom.solimp, geom.margin = CONTACT["solref"], CONTACT["solimp"], 0

    def reset(self) -> None:
        self._before = self.physics.data.qpos[-7:-4].copy()

    def before_period(self, torque: Array) -> Array:
        self.reset()
        return torque

    def tracked(self) -> TrackedObject:
        pose = self.physics.data.qpos[-7:].copy()
        return TrackedObject(pose[:3], pose[3:], (pose[:3] - self._before) / self._period)

    def place(self, recorded: TrackedObject) -> None:
        """It may be sliding. A tracker does not give its spin."""
        super().place(recorded)
        self.physics.data.qvel[-6:-3] = recorded.velocity


class ObjectContactsOnly(Part):
    """A quicker model, in which only the object collides: with the hand and the table. Add it after both."""

    def build(self, spec: mujoco.MjSpec) -> None:
        for geom in spec.geoms:
            geom.contype = geom.conaffinity = 0
        for geom in *spec.site(HAND).parent.find_all("geom"), spec.geom(TABLE):
            geom.conaffinity = OBJECT_LAYER
        spec.geom(OBJECT).contype = OBJECT_LAYER


def _copy_shape(source: mujoco.MjsBody, geom: mujoco.MjsGeom) -> None:
    for attribute in ("type", "size", "mass", "friction", "condim"):
        setattr(geom, attribute, getattr(source.geoms[0], attribute))
