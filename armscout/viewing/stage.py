"""A MuJoCo scene that is only looked at: the arm is put where a snapshot says."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from armscout.simulator import sim
from armscout.viewing.shapes import BLUE, Colour, Snapshot, label_lines, marks, safety_box
from armscout_core.arrays import Array
from armscout_core.description.scenery import add_obstacles
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.kinematics.fingers import Fingers
from armscout_core.kinematics.poses import HandPose
from armscout_core.tasks.arm_task import ArmTask

SKY, FLOOR = [0.93, 0.95, 0.97], [0.78, 0.8, 0.82, 1]
TABLE, OBSTACLE = [0.8, 0.76, 0.68, 1], [0.55, 0.6, 0.7, 1]
MAX_PIXELS, LINE_PIXELS = 1024, 1.5
USUAL_ROOM, ROOM = 1.25, {"recover": 1.2, "push": 1.55}  # the camera's distance, in sizes of the scene
TOP_LABEL, LINE_PITCH, LABEL_GAP = 0.72, 0.095, 0.05  # half heights of the picture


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

    def aim(self, camera: mujoco.MjvCamera, *, whole_box: bool = False, aside: float = 0.0) -> None:
        """At the base and the goals, which then stand `aside` half heights left of the picture's middle."""
        centre, base = self._goals.mean(axis=0), [0, 0, min(0, self.task.arm.profile.safety.table_height)]
        points = np.vstack(
            [self._goals, base, self.task.arm.watched_points(self.task.home)[0], *self._trails]
        )
        points = self._box.points.reshape(-1, 3) if whole_box else points
        camera.type, camera.lookat[:] = mujoco.mjtCamera.mjCAMERA_FREE, (points.min(0) + points.max(0)) / 2
        # Close enough for a miss of a few cm to show, and far enough for the box to.
        room = ROOM.get(self.task.definition.kind, USUAL_ROOM)
        camera.distance, camera.elevation = room * np.linalg.norm(np.ptp(points, axis=0)), -27
        camera.azimuth = np.degrees(np.arctan2(centre[1], centre[0])) + 130
        camera.lookat[2] -= 0.05 * camera.distance * whole_box
        camera.lookat[:] = self._in_picture(camera, aside, 0)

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

    def mark(
        self,
        scene: mujoco.MjvScene,
        seen: Snapshot,
        camera: mujoco.MjvCamera,
        side: float,
        *,
        with_text: bool = True,
    ) -> list[tuple[str, float]]:
        """Labels start `side` half heights of the picture to the right of its middle.

        Returns their lines, each with its half heights above the middle, for a caller that writes them.
        """
        lines, height = [], TOP_LABEL
        for edge in self._box.points:  # of one width in pixels, since some pass close by the camera
            _add_line(scene, mujoco.mjtGeom.mjGEOM_LINE, LINE_PIXELS, edge, self._box.colour)
        for shape in marks(self.task, seen):
            for place in shape.points:
                if shape.is_lines:
                    _add_line(scene, mujoco.mjtGeom.mjGEOM_CAPSULE, shape.width / 2, place, shape.colour)
                else:
                    _add(scene, mujoco.mjtGeom.mjGEOM_SPHERE, shape.width, place, np.eye(3), shape.colour)
            highest_first = sorted(
                zip(shape.points, shape.labels, strict=False), key=lambda each: -each[0][2]
            )
            for place, label in highest_first:
                leader = np.array([place, self._in_picture(camera, side, height)])
                _add_line(scene, mujoco.mjtGeom.mjGEOM_LINE, LINE_PIXELS, leader, shape.colour)
                for line in label_lines(label, in_ascii=with_text):
                    if with_text:
                        start = self._in_picture(camera, side, height)
                        _add(
                            scene, mujoco.mjtGeom.mjGEOM_LABEL, 0, start, np.eye(3), shape.colour
                        ).label = line
                    lines.append((line, height))
                    height -= LINE_PITCH
                height -= LABEL_GAP
        if not self.task.scene and (block := seen.state.tracked):
            edge, turn = (
                sim.BLOCK_EDGE * self.task.definition.goal_radius,
                HandPose(block.position, block.orientation).turn,
            )
            _add(scene, mujoco.mjtGeom.mjGEOM_BOX, edge, block.position, turn, BLUE)
        return lines

    def _in_picture(self, camera: mujoco.MjvCamera, right: float, up: float) -> Array:
        """A point that is seen so many half heights from the picture's middle."""
        azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
        rightwards = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
        upwards = np.array(
            [-np.sin(elevation) * np.cos(azimuth), -np.sin(elevation) * np.sin(azimuth), np.cos(elevation)]
        )
        half_height = camera.distance * np.tan(np.radians(self.model.vis.global_.fovy) / 2)
        return np.asarray(camera.lookat + half_height * (right * rightwards + up * upwards))


def _add_line(scene: mujoco.MjvScene, kind: int, width: float, ends: Array, colour: Colour) -> None:
    mujoco.mjv_connector(_add(scene, kind, width, ends[0], np.eye(3), colour), kind, width, *ends)


def _add(scene: mujoco.MjvScene, kind: int, width: float, centre: Array, turn: Array, colour: Colour) -> Any:
    geom, scene.ngeom = scene.geoms[scene.ngeom], scene.ngeom + 1
    mujoco.mjv_initGeom(geom, kind, np.full(3, width / 2), centre, turn.ravel(), np.array(colour, np.float32))
    return geom


def _goal_corners(task: ArmTask) -> Array:
    """(2, 3). A recover task takes any goal in the safety box, so its usual targets stand for it."""
    if not task.practice:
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
