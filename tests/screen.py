"""Virtual screens, and what is on them."""

import os
import shutil
import subprocess
from ctypes.util import find_library

import numpy as np
import pytest
from PIL import ImageGrab

from armscout.graphs.processes import end_with_parent


def require(*programs, library=None):
    """CI must fail without them, not skip."""
    if not os.environ.get("CI") and not (
        all(map(shutil.which, programs)) and (not library or find_library(library))
    ):
        pytest.skip(f"needs {programs or library}")


@pytest.fixture
def display(monkeypatch):
    """A virtual screen of this test's own, on a Unix socket."""
    require("Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "480x360x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=end_with_parent) as server:
        monkeypatch.setenv("DISPLAY", name := f":{server.stdout.readline().strip()}")
        yield name
        server.terminate()


def marks_in(image):
    """The pixels of a goal, orange or green, and those of the red rings."""
    red, green, blue = np.asarray(image.convert("RGB"), dtype=int).transpose(2, 0, 1)
    orange = (red > green + 30) & (green > blue + 40)
    return int((orange | (green > red + 50) & (green > blue + 10)).sum()), int((red > 2.5 * green + 60).sum())


def shows_marks(display):
    return min(marks_in(ImageGrab.grab(xdisplay=display))) > 10
