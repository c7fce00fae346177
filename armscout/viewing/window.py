"""MuJoCo's viewer on a stage."""

import threading
import warnings

import glfw
import mujoco.viewer

from armscout.viewing.backend import NO_WINDOW
from armscout.viewing.shapes import Snapshot, label_lines, legend
from armscout.viewing.stage import Stage, add_label
from armscout_core.errors import InputError


class Window:
    """MuJoCo's passive viewer, which shows one snapshot after another."""

    def __init__(self, stage: Stage, *, whole_box: bool = False) -> None:
        _require_opengl()
        self._stage, before = stage, set(threading.enumerate())
        self._viewer = mujoco.viewer.launch_passive(
            stage.model, stage.data, show_left_ui=False, show_right_ui=False
        )
        self._threads = set(threading.enumerate()) - before
        stage.aim(self._viewer.cam, whole_box=whole_box)

    @property
    def is_open(self) -> bool:
        return bool(self._viewer.is_running())

    def show(self, seen: Snapshot) -> None:
        viewer = self._viewer
        with viewer.lock():
            self._stage.arrange(seen)
            viewer.user_scn.ngeom = 0
            faults = self._stage.mark(viewer.user_scn, seen)
            for fault, place in zip(seen.faults, faults.points, strict=True):
                add_label(viewer.user_scn, place, f"joint {fault.joint}" if fault.joint else "")
        texts = {
            mujoco.mjtGridPos.mjGRID_TOPLEFT: [seen.caption],
            mujoco.mjtGridPos.mjGRID_BOTTOMLEFT: [f"{colour}: {name}" for name, colour, _ in legend(seen)],
            mujoco.mjtGridPos.mjGRID_BOTTOMRIGHT: [
                " ".join(label_lines(each, in_ascii=True)) for each in faults.labels
            ],
        }
        font = mujoco.mjtFontScale.mjFONTSCALE_150
        viewer.set_texts(
            [(font, corner, "\n".join(lines), "") for corner, lines in texts.items() if any(lines)]
        )
        viewer.sync()

    def close(self) -> None:
        self._viewer.close()
        for thread in self._threads:  # or Python's exit pulls OpenGL from under them
            thread.join(5)


def _require_opengl() -> None:
    """The viewer's own thread would fail, and leave this one waiting for ever."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not glfw.init():
            raise InputError(f"cannot open the display. {NO_WINDOW}", "viewer")
        glfw.window_hint(glfw.VISIBLE, False)
        if not (trial := glfw.create_window(8, 8, "", None, None)):
            raise InputError("the display has no OpenGL: sudo apt install libgl1 libgl1-mesa-dri", "viewer")
        glfw.destroy_window(trial)
        glfw.default_window_hints()
