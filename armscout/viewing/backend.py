"""What drawing needs from the machine. It must not import MuJoCo, which picks its OpenGL on import."""

import os
import shutil
import sys
from ctypes.util import find_library
from pathlib import Path

from armscout_core.config.files import require_new_file
from armscout_core.errors import InputError

HEADLESS = {"osmesa": "OSMesa", "egl": "EGL"}  # MUJOCO_GL, and its library
NO_RENDERER = "a video needs OSMesa or EGL. On Debian or Ubuntu: sudo apt install libosmesa6"
NO_WINDOW = "Use armscout view --video FILE, or a virtual display: sudo apt install xvfb, then xvfb-run"


def prepare_video(file: Path) -> None:
    if file.suffix.lower() not in (".gif", ".mp4"):
        raise InputError(f"--video: {file} must end in .mp4 or .gif")
    require_new_file(file, "--video")
    if file.suffix.lower() == ".mp4" and not shutil.which("ffmpeg"):
        raise InputError("an MP4 needs ffmpeg: sudo apt install ffmpeg. A .gif does not")
    if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
        found = [name for name, library in HEADLESS.items() if find_library(library)]
        if not found:
            raise InputError(NO_RENDERER)
        os.environ["MUJOCO_GL"] = found[0]


def require_display() -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(f"there is no display to open a window on. {NO_WINDOW}", "viewer")


def require_rviz() -> None:
    if not shutil.which("rviz2"):
        raise InputError("RViz is not installed: sudo apt install ros-$ROS_DISTRO-rviz2", "rviz")
