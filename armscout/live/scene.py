"""The page's 3D view: an arm in its cell, with the marks of a snapshot and a goal to drag."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
import viser
from scipy.spatial.transform import Rotation

from armscout.live.meshes import body_meshes
from armscout.simulator import sim
from armscout.viewing.shapes import MAGENTA, ORANGE, Colour, Shape, Snapshot, marks, safety_box
from armscout.viewing.stage import Stage
from armscout_core.arrays import Array
from armscout_core.tasks.arm_task import ArmTask

NINETY_PERCENT = 2.5  # standard deviations, for the ellipsoid that holds that much of a normal in space
STILL = 1e-4  # m, or of a quaternion: less is a sensor's noise, and not worth a browser's time
GIZMO_SIZE = 3.0  # goal radii
DARKEST = 0.28  # of a colour, since a black arm would show no shape
BOX_PIXELS = 1.5
ROOM = 1.1  # the camera's distance, over that in a video
PATH_COLOUR = (*ORANGE[:3], 1.0)
_UNLIT: dict[str, Any] = {"cast_shadow": False, "receive_shadow": False}


class Scene:
    """Sends the browsers only what has changed."""

    def __init__(
        self, server: viser.ViserServer, task: ArmTask, on_drag: Callable[[Array, bool], None]
    ) -> None:
        """`on_drag` gets the dragged goal and whether it was let go, on one of the server's threads."""
        self._server, self._task, self._stage = server, task, Stage(task)
        self._radius, scene = task.definition.goal_radius, server.scene
        self._root = scene.add_frame("/cell", show_axes=False)
        self._handles: dict[str, Any] = {}
        self._labels: dict[int, viser.LabelHandle] = {}
        self._bodies: list[tuple[int, viser.MeshHandle]] = []
        scene.configure_environment_map(None)
        scene.configure_default_lights(enabled=False, cast_shadow=False)
        scene.add_light_hemisphere(
            "/cell/sky", ground_color=(110, 110, 120), intensity=2.2, position=(0, 0, 1)
        )
        scene.add_light_directional("/cell/sun", intensity=1.6, position=(1, -2, 3))
        for number, mesh in enumerate(body_meshes(self._stage.model)):
            handle = scene.add_mesh_simple(
                f"/cell/body {number}",
                mesh.vertices,
                mesh.faces,
                flat_shading=True,
                **_paint((*np.maximum(mesh.rgba[:3], DARKEST), mesh.rgba[3])),
                **_UNLIT,
            )
            self._bodies.append((mesh.body, handle))
        box = safety_box(task)  # of one width in pixels, since some edges pass close by the camera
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
        self._dragged = scene.add_icosphere("/cell/dragged/ball", 0.35 * self._radius, **_UNLIT)

        async def on_update(
            event: viser.TransformControlsEvent,
        ) -> None:  # a coroutine, so that they keep their order
            on_drag(np.array(event.target.position), event.phase == "end")

        self._gizmo.on_update(on_update)
        self._aim_cameras()

    def show(self, seen: Snapshot, path: Array, covariance: Array | None, *, is_provisional: bool) -> None:
        """`path` (k, 3) is the planned one, and `covariance` (3, 3) that of the estimated hand."""
        self._stage.arrange(seen)
        data = self._stage.data
        with self._server.atomic():
            for body, handle in self._bodies:
                _update(handle, position=data.xpos[body], wxyz=data.xquat[body])
            planned = Shape(
                "planned path", np.stack([path[:-1], path[1:]], axis=1), 0.12 * self._radius, PATH_COLOUR
            )
            for shape in [*marks(self._task, seen), planned]:
                if shape.name == "faults":
                    self._label(shape, "?" * is_provisional)
                else:
                    self._draw(shape)
            self._draw_doubt(seen.estimated_hand, covariance)
            if not self._task.scene:
                self._draw_block(seen)

    def place_goal(self, position: Array) -> None:
        self._gizmo.position = position

    def colour_goal(self, colour: Colour) -> None:
        _update(self._dragged, color=_paint(colour)["color"])

    def remove(self) -> None:
        self._root.remove()

    def _draw(self, shape: Shape) -> None:
        """Lines, or at most one sphere."""
        handle, name, paint = self._handles.get(shape.name), f"/cell/{shape.name}", _paint(shape.colour)
        if not len(shape.points):
            return _update(handle, visible=False) if handle else None
        if handle is None:
            scene = self._server.scene
            handle = self._handles[shape.name] = (
                scene.add_line_segments(name, shape.points, paint["color"], thickness=shape.width)
                if shape.is_lines
                else scene.add_icosphere(name, shape.width / 2, **paint, **_UNLIT)
            )
        look = {"points": shape.points} if shape.is_lines else {"position": shape.points[0], **paint}
        _update(handle, visible=True, **look)

    def _label(self, shape: Shape, suffix: str) -> None:
        """One for each joint, however many faults it has."""
        texts: dict[tuple[float, ...], list[str]] = {}
        for point, text in zip(shape.points.tolist(), shape.labels, strict=True):
            texts.setdefault(tuple(point), []).append(text + suffix)
        for number, (place, lines) in enumerate(texts.items()):
            if number not in self._labels:
                self._labels[number] = self._server.scene.add_label(
                    f"/cell/label {number}", "", anchor="bottom-center", font_screen_scale=0.85
                )
            above = np.add(place, [0, 0, 1.4 * self._radius])
            _update(self._labels[number], text="\n".join(lines), position=above)
        for number in [each for each in self._labels if each >= len(texts)]:
            self._labels.pop(number).remove()

    def _draw_doubt(self, hand: Array | None, covariance: Array | None) -> None:
        if hand is None or covariance is None:
            return _update(self._doubt, visible=False)
        variances, axes = np.linalg.eigh(covariance)
        turn = np.roll(Rotation.from_matrix(axes * np.sign(np.linalg.det(axes))).as_quat(), 1)
        radii = NINETY_PERCENT * np.sqrt(np.maximum(variances, STILL**2))
        _update(self._doubt, visible=True, position=hand, wxyz=turn, scale=tuple(radii.tolist()))

    def _draw_block(self, seen: Snapshot) -> None:
        """One to grip, which is no part of the task's model."""
        if block := seen.state.tracked:
            if "block" not in self._handles:
                edges = np.full(3, sim.BLOCK_EDGE * self._radius)
                self._handles["block"] = self._server.scene.add_box(
                    "/cell/block", (0, 115, 180), edges, **_UNLIT
                )
            _update(self._handles["block"], position=block.position, wxyz=block.orientation)

    def _aim_cameras(self) -> None:
        camera = mujoco.MjvCamera()
        self._stage.aim(camera)
        azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
        ahead = np.append(np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.sin(elevation))
        first = self._server.initial_camera
        first.position, first.look_at = (
            camera.lookat - ROOM * camera.distance * ahead,
            np.array(camera.lookat),
        )
        first.fov = np.radians(45)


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
