"""A MuJoCo scene that is only looked at: the arm is put where a snapshot says."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from armscout.simulator import sim
from armscout.viewing.shapes import BLUE, Colour, Shape, Snapshot, marks, safety_box
from armscout_core.arrays import Array
from armscout_core.description.scenery import add_obstacles
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.kinematics.fingers import Fingers
from armscout_core.kinematics.poses import HandPose
from armscout_core.tasks.arm_task import ArmTask

SKY, FLOOR = [0.93, 0.95, 0.97], [0.78, 0.8, 0.82, 1]
TABLE, OBSTACLE = [0.8, 0.76, 0.68, 1], [0.55, 0.6, 0.7, 1]
MAX_PIXELS, LINE_PIXELS = 1024, 1.5
USUAL_ROOM, ROOM = 1.25, {"recover": 1.4, "push": 1.55}  # the camera's distance, in sizes of the scene


class Stage:
    """A task's arm and surroundings in MuJoCo, with the marks of a snapshot."""

    def __init__(self, task: ArmTask, in_view: Sequence[Snapshot] = ()) -> None:
        """The camera takes in the trails of the snapshots `in_view`, besides the goals."""
        self._trails = [each.trail for each in in_view]
        self.task, own = task, task.arm.kinematics.model
        self.model = model = _spec(task).compile()
        self.data = mujoco.MjData(model)
        self._corrector = FrameCorrector(model, task.fault_model.links) if task.fault_model else None
        self._goals, self._box = _goal_corners(task), safety_box(task)
        self._fingers = Fingers(task.arm.profile) if task.practice and task.arm.profile.gripper else None
        # A task may have made the fingers rigid.
        ids = np.array(
            [mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, own.joint(j).name) for j in range(own.njnt)]
        )
        self._shown, self._places = ids >= 0, model.jnt_qposadr[ids[ids >= 0]]

    def aim(
        self, camera: mujoco.MjvCamera, *, whole_box: bool = False, middle: tuple[float, float] = (0, 0)
    ) -> None:
        """At the base and the goals, which are then seen at `middle`, as `in_picture` counts it."""
        centre, base = self._goals.mean(axis=0), [0, 0, min(0, self.task.arm.profile.safety.table_height)]
        points = np.vstack(
            [self._goals, base, self.task.arm.watched_points(self.task.home)[0], *self._trails]
        )
        points = self._box.points.reshape(-1, 3) if whole_box else points
        camera.type, camera.lookat[:] = mujoco.mjtCamera.mjCAMERA_FREE, (points.min(0) + points.max(0)) / 2
        room = ROOM.get(self.task.definition.kind, USUAL_ROOM)
        camera.distance, camera.elevation = room * np.linalg.norm(np.ptp(points, axis=0)), -27
        camera.azimuth = np.degrees(np.arctan2(centre[1], centre[0])) + 130
        camera.lookat[2] -= 0.05 * camera.distance * whole_box
        camera.lookat[:] -= self._half_height(camera.distance) * (middle @ camera_axes(camera)[:2])

    def arrange(self, seen: Snapshot) -> None:
        self.data.qpos[self._places] = self.task.arm.kinematics.linkage.angles(seen.state.position)[
            self._shown
        ]
        if self._corrector and seen.frame_corrections is not None:
            self._corrector.apply(seen.frame_corrections)
        if self._fingers and seen.closure is not None:
            self._fingers.pose(self.model, seen.closure)
        if self.task.scene and (tracked := seen.state.tracked):
            self.data.qpos[-7:] = np.append(tracked.position, tracked.orientation)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)

    def mark(self, scene: mujoco.MjvScene, seen: Snapshot) -> Shape:
        """Returns the faults' places and words, for the caller to write."""
        for edge in self._box.points:  # of one width in pixels, since some pass close by the camera
            _add_line(scene, mujoco.mjtGeom.mjGEOM_LINE, LINE_PIXELS, edge, self._box.colour)
        shapes = {shape.name: shape for shape in marks(self.task, seen)}
        for shape in shapes.values():
            for place in shape.points:
                if shape.is_lines:
                    _add_line(scene, mujoco.mjtGeom.mjGEOM_CAPSULE, shape.width / 2, place, shape.colour)
                else:
                    _add(scene, mujoco.mjtGeom.mjGEOM_SPHERE, shape.width, place, np.eye(3), shape.colour)
        if not self.task.scene and (block := seen.state.tracked):
            edge, turn = (
                sim.BLOCK_EDGE * self.task.definition.goal_radius,
                HandPose(block.position, block.orientation).turn,
            )
            _add(scene, mujoco.mjtGeom.mjGEOM_BOX, edge, block.position, turn, BLUE)
        return shapes["faults"]

    def in_picture(self, camera: mujoco.MjvCamera, points: Array) -> Array:
        """(k, 2): how many half heights each of the points (k, 3) is seen right of the middle, and above."""
        seen = (points - camera.lookat) @ camera_axes(camera).T
        return np.asarray(seen[:, :2] / self._half_height(camera.distance + seen[:, 2:]))

    def _half_height(self, depth: float | Array) -> Array:
        return np.asarray(depth * np.tan(np.radians(self.model.vis.global_.fovy) / 2))


def camera_axes(camera: mujoco.MjvCamera) -> Array:
    """(3, 3): its right, its top and its line of sight."""
    azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
    right = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
    sight = np.array(
        [np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)]
    )
    return np.array([right, np.cross(right, sight), sight])


def add_label(scene: mujoco.MjvScene, place: Array, text: str) -> None:
    _add(scene, mujoco.mjtGeom.mjGEOM_LABEL, 0, place, np.eye(3), BLUE).label = text


def _add_line(scene: mujoco.MjvScene, kind: int, width: float, ends: Array, colour: Colour) -> None:
    mujoco.mjv_connector(_add(scene, kind, width, ends[0], np.eye(3), colour), kind, width, *ends)


def _add(scene: mujoco.MjvScene, kind: int, width: float, centre: Array, turn: Array, colour: Colour) -> Any:
    geom, scene.ngeom = scene.geoms[scene.ngeom], scene.ngeom + 1
    mujoco.mjv_initGeom(geom, kind, np.full(3, width / 2), centre, turn.ravel(), np.array(colour, np.float32))
    return geom


def _goal_corners(task: ArmTask) -> Array:
    """(2, 3). A recover task takes any goal in the safety box, so its usual targets stand for it."""
    if task.has_targets and not task.practice:
        return np.array([task.goal_space.low, task.goal_space.high])
    rng = np.random.default_rng(0)
    return np.asarray(np.percentile([task.draw_target(rng) for _ in range(200)], [8, 92], axis=0))


def _spec(task: ArmTask) -> mujoco.MjSpec:
    spec = sim.drawn_spec(task)
    spec.compiler.discardvisual = False  # a URDF's default, which would drop the floor and the sky
    floor = 0.0 if sim.layout_of(task).stands_on_floor else _add_table(spec, task)
    planes = [geom for geom in spec.geoms if geom.type == mujoco.mjtGeom.mjGEOM_PLANE]
    skies = [each for each in spec.textures if each.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    for element in [*planes, *skies, *spec.lights]:
        spec.delete(element)
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        pos=[0, 0, floor],
        rgba=FLOOR,
        contype=0,
        conaffinity=0,
    )
    spec.add_texture(
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=SKY,
        rgb2=SKY,
        width=8,
        height=8,
    )
    spec.worldbody.add_light(
        pos=[0, 0, 3], dir=[0, 0, -1], diffuse=[0.45] * 3, type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    )
    visual = spec.visual
    visual.headlight.ambient, visual.headlight.diffuse, visual.headlight.active = [0.4] * 3, [0.4] * 3, True
    visual.global_.offwidth = visual.global_.offheight = MAX_PIXELS
    visual.quality.shadowsize, visual.quality.offsamples = 2048, 4
    return spec


def _add_table(spec: mujoco.MjSpec, task: ArmTask) -> float:
    """As wide as the safety box, with the obstacles on it. Returns the height of the floor below."""
    safety, thickness = task.arm.profile.safety, task.definition.goal_radius
    low, high = np.array(safety.box_low), np.array(safety.box_high)
    low[2], high[2] = safety.table_height - thickness, safety.table_height
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX, pos=(low + high) / 2, size=(high - low) / 2, rgba=TABLE
    )
    for obstacle in add_obstacles(spec, task.arm.profile):
        obstacle.rgba = OBSTACLE
    return float(low[2] - 4 * thickness)
