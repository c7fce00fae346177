"""The 3D view in one tab: an arm in its cell, with the marks of a snapshot and a goal to drag.

Each tab has its own scene. For a shared one, viser walks the number of every message so far when a tab opens.
After hours that takes seconds, on the thread that also takes Stop.
"""

from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np
import viser

from armscout.live.meshes import BodyMesh
from armscout.live.picture import STILL, Ellipsoid, Picture, link_poses
from armscout.simulator import sim
from armscout.viewing.shapes import MAGENTA, RING_SEGMENTS, Shape, Snapshot, safety_box
from armscout.viewing.stage import Stage, camera_axes
from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose

OnDrag = Callable[[Array, bool], None]  # gets the goal and whether it was let go, on the server's thread
GIZMO_SIZE = 3.0  # goal radii
DARKEST = 0.28  # of a colour, since a black arm would show no shape
BOX_PIXELS = 1.5
LEAST_DISTANCE, LEAST_HEIGHT = 1.45, 0.35  # of the camera and its aim, in arm lengths: an upright arm fits
FIELD_OF_VIEW = np.radians(45)  # from top to bottom, as in a video
_UNLIT: dict[str, Any] = {"cast_shadow": False, "receive_shadow": False}


def add_lights(scene: viser.SceneApi) -> None:
    """Plain ones, which cost little without a graphics card."""
    scene.configure_environment_map(None)
    scene.configure_default_lights(enabled=False, cast_shadow=False)
    scene.add_light_hemisphere("/sky", ground_color=(110, 110, 120), intensity=2.2, position=(0, 0, 1))
    scene.add_light_directional("/sun", intensity=1.6, position=(1, -2, 3))


class Scene:
    """Sends its tab only what has changed."""

    def __init__(
        self, tab: viser.ClientHandle, stage: Stage, meshes: Sequence[BodyMesh], on_drag: OnDrag
    ) -> None:
        self._tab, self._stage, scene = tab, stage, tab.scene
        self._radius = stage.task.definition.goal_radius
        self._root = scene.add_frame("/cell", show_axes=False)
        self._handles: dict[str, Any] = {}
        self._labels: dict[int, viser.LabelHandle] = {}
        self._rings: list[viser.LineSegmentsHandle] = []
        self._links, self._frames = link_poses(stage), [self._root]  # as last shown, and by body
        for body, parent in enumerate(stage.model.body_parentid[1:], 1):
            name, pose = f"{self._frames[parent].name}/body {body}", self._links[body].copy()
            self._frames.append(scene.add_frame(name, show_axes=False, position=pose[:3], wxyz=pose[3:]))
        for number, mesh in enumerate(meshes):
            scene.add_mesh_simple(
                f"{self._frames[mesh.body].name}/mesh {number}",
                mesh.vertices,
                mesh.faces,
                flat_shading=True,
                **_paint((*np.maximum(mesh.rgba[:3], DARKEST), mesh.rgba[3])),
                **_UNLIT,
            )
        box = safety_box(stage.task)  # of one width in pixels, since some edges pass close by the camera
        colour = _paint(box.colour)["color"]
        scene.add_line_segments(
            "/cell/box", box.points, colour, thickness=BOX_PIXELS, thickness_units="screen"
        )
        self._doubt = scene.add_icosphere(
            "/cell/doubt", visible=False, **_paint((*MAGENTA[:3], 0.25)), **_UNLIT
        )
        self._gizmo = scene.add_transform_controls(
            "/cell/dragged",
            GIZMO_SIZE * self._radius,
            line_width=4,
            disable_sliders=True,
            disable_rotations=True,
            depth_test=False,
        )
        self._ball = scene.add_icosphere("/cell/dragged/ball", 0.35 * self._radius, **_UNLIT)
        self._dragged: Array | None = None  # as last shown
        self._is_held = False  # by this tab's pointer

        async def on_update(event: viser.TransformControlsEvent) -> None:
            """A coroutine, so that the events keep their order."""
            self._is_held = event.phase != "end"
            on_drag(np.array(event.target.position), not self._is_held)

        self._gizmo.on_update(on_update)
        self._aim_camera()

    def show(self, picture: Picture) -> None:
        with self._tab.atomic():
            self._move_links(picture.links)
            for shape in picture.marks:
                if shape.name == "faults":
                    self._label(shape, "?" * picture.is_provisional)
                elif shape.name == "locked":
                    self._draw_rings(shape)
                else:
                    self._draw(shape)
            self._draw_doubt(picture.doubt)
            if not self._stage.task.scene:
                self._draw_block(picture.seen)
            _update(self._gizmo, visible=picture.dragged is not None)
            if picture.dragged is not None and picture.dragged is not self._dragged and not self._is_held:
                self._gizmo.position = self._dragged = picture.dragged
            _update(self._ball, color=_paint(picture.dragged_colour)["color"])

    def remove(self) -> None:
        self._root.remove()

    def _move_links(self, links: Array) -> None:
        for name, part in (("position", slice(3)), ("wxyz", slice(3, 7))):
            for body in np.flatnonzero(np.abs(links - self._links)[:, part].max(axis=1) > STILL):
                self._links[body, part] = links[body, part]
                setattr(self._frames[body], name, links[body, part])

    def _draw(self, shape: Shape) -> None:
        """Lines, or at most one sphere."""
        handle: Any = self._handles.get(shape.name)
        name, paint = f"/cell/{shape.name}", _paint(shape.colour)
        if not len(shape.points):
            return _update(handle, visible=False) if handle else None
        if handle is None:
            scene = self._tab.scene
            handle = self._handles[shape.name] = (
                scene.add_line_segments(name, shape.points, paint["color"], thickness=shape.width)
                if shape.is_lines
                else scene.add_icosphere(name, shape.width / 2, **paint, **_UNLIT)
            )
        if not shape.is_lines:
            return _update(handle, visible=True, position=shape.points[0], **paint)
        # New points cost a tab far more than a new position, and show a frame later.
        shifts = (
            (shape.points - handle.points).reshape(-1, 3)
            if handle.points.shape == shape.points.shape
            else None
        )
        if shifts is not None and np.ptp(shifts, axis=0).max() < STILL:
            return _update(handle, visible=True, position=shifts[0])
        _update(handle, visible=True, position=np.zeros(3), points=shape.points)

    def _draw_rings(self, shape: Shape) -> None:
        """Each is moved as a whole, so that it keeps up with its link."""
        rings = shape.points.reshape(-1, RING_SEGMENTS, 2, 3)
        for number, ring in enumerate(rings):
            centre, turn = ring.mean(axis=(0, 1)), np.empty(4)
            mujoco.mju_cross(axis := np.empty(3), *(ring[0] - centre) / self._radius)
            mujoco.mju_quatZ2Vec(turn, axis)
            if number == len(self._rings):
                flat, colour = (ring - centre) @ HandPose(centre, turn).turn, _paint(shape.colour)["color"]
                add = self._tab.scene.add_line_segments
                self._rings.append(add(f"/cell/ring {number}", flat, colour, thickness=shape.width))
            _update(self._rings[number], position=centre, wxyz=turn)
        while len(self._rings) > len(rings):
            self._rings.pop().remove()

    def _label(self, shape: Shape, suffix: str) -> None:
        """One for each joint, however many faults it has."""
        texts: dict[tuple[float, ...], list[str]] = {}
        for point, text in zip(shape.points.tolist(), shape.labels, strict=True):
            texts.setdefault(tuple(point), []).append(text + suffix)
        for number, (place, lines) in enumerate(texts.items()):
            if number not in self._labels:
                self._labels[number] = self._tab.scene.add_label(
                    f"/cell/label {number}", "", anchor="bottom-center"
                )
            above = np.add(place, [0, 0, 1.4 * self._radius])
            _update(self._labels[number], text="\n".join(lines), position=above)
        for number in [each for each in self._labels if each >= len(texts)]:
            self._labels.pop(number).remove()

    def _draw_doubt(self, doubt: Ellipsoid | None) -> None:
        if doubt is None:
            return _update(self._doubt, visible=False)
        pose, radii = doubt
        _update(self._doubt, visible=True, position=pose.position, wxyz=pose.orientation, scale=radii)

    def _draw_block(self, seen: Snapshot) -> None:
        """One to grip, which is no part of the task's model."""
        if block := seen.state.tracked:
            if "block" not in self._handles:
                edges = np.full(3, sim.BLOCK_EDGE * self._radius)
                self._handles["block"] = self._tab.scene.add_box(
                    "/cell/block", (0, 115, 180), edges, **_UNLIT
                )
            _update(self._handles["block"], position=block.position, wxyz=block.orientation)

    def _aim_camera(self) -> None:
        aimed, camera = mujoco.MjvCamera(), self._tab.camera
        self._stage.aim(aimed)
        kinematics, home = self._stage.task.arm.kinematics, self._stage.task.home
        joints = np.vstack([np.zeros(3), kinematics.hinges(home)[1], kinematics.hand(home)])
        length = np.linalg.norm(np.diff(joints, axis=0), axis=1).sum()
        aimed.lookat[2] = max(aimed.lookat[2], LEAST_HEIGHT * length)
        with self._tab.atomic():
            camera.position = (
                aimed.lookat - max(aimed.distance, LEAST_DISTANCE * length) * camera_axes(aimed)[2]
            )
            camera.look_at, camera.fov = np.array(aimed.lookat), FIELD_OF_VIEW


def _paint(rgba: tuple[float, ...]) -> dict[str, Any]:
    return {
        "color": tuple(round(255 * each) for each in rgba[:3]),
        "opacity": rgba[3] if rgba[3] < 1 else None,
    }


def _update(handle: Any, **properties: Any) -> None:
    for name, value in properties.items():
        old = getattr(handle, name)
        if isinstance(value, np.ndarray):
            if np.shape(old) != value.shape or np.abs(old - value).max() > STILL:
                setattr(handle, name, value.astype(np.float32 if name == "points" else float))
        elif old != value:
            setattr(handle, name, value)
