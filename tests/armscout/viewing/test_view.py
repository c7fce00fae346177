import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

from armscout.graphs.launch_arguments import graph_from_launch
from armscout.training.opening import open_given
from armscout.viewing import backend
from armscout.viewing.faulty_film import practice_film
from armscout.viewing.overlay import CARD_WIDTH, LINES
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint
from rigs.waiting import wait_until
from tests.helpers import assert_refused, start_armscout
from tests.screen import marks_in, require, shows_marks
from tests.sim.test_push import FAULTS


def film(*arguments):
    """In a process of its own, since MuJoCo picks its OpenGL once."""
    headless = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "MUJOCO_GL")}
    process = start_armscout("view", *arguments, env=headless)
    _, error = process.communicate(timeout=90)
    assert process.returncode == 0, error


def scene_of(frame, index, films):
    """One film's picture, without the close-up, which has the goal's colours too."""
    width = frame.width / films
    return frame.crop(
        (index * width, 0, (index + 1) * width - CARD_WIDTH * frame.height / LINES, frame.height)
    )


@pytest.mark.release
def test_a_gif_shows_both_arms_moving_with_their_marks(tmp_path):
    require(library="OSMesa")
    film("jaco-reach", "--video", tmp_path / "a.gif", "--seconds", 0.4, "--before")
    with Image.open(tmp_path / "a.gif") as gif:
        first = gif.convert("RGB")
        gif.seek(3)
        moved = np.hsplit(np.asarray(gif.convert("RGB")) != np.asarray(first), 2)
    assert min(marks_in(scene_of(first, 0, 2)) + marks_in(scene_of(first, 1, 2))) > 50
    assert all(half.mean() > 0.005 for half in moved) and len(list(tmp_path.iterdir())) == 1


@pytest.mark.release
def test_a_film_of_a_practice_shows_the_model_coming_to_the_true_hand(relearned):
    run = open_given(Settings(), load_checkpoint(relearned("[{kind: encoder_offset, joint: 2, size: 0.2}]")))
    first, *_, last = practice_film(run)
    before, after = (np.linalg.norm(each.true_hand - each.estimated_hand) for each in (first, last))
    assert after < 0.01 < 0.05 < before and last.caption.endswith(f"{1000 * after:.0f} mm off")


@pytest.mark.release
def test_an_mp4_of_the_fetch_has_its_frames_and_its_goal(tmp_path):
    require("ffmpeg", library="OSMesa")
    film("fetch-push", "--video", tmp_path / "-a b.mp4", "--seconds", 0.12)
    subprocess.run(
        ["ffmpeg", "-loglevel", "error", "-i", tmp_path / "-a b.mp4", tmp_path / "%d.png"], check=True
    )
    assert len(list(tmp_path.glob("*.png"))) == 3
    with Image.open(tmp_path / "2.png") as frame:
        goal, rings = marks_in(scene_of(frame, 0, 1))
    assert goal > 100 and rings == 0


@pytest.mark.release
def test_a_calibrated_arm_is_filmed_beside_the_baseline(tmp_path, relearned):
    require(library="OSMesa")
    film(relearned(FAULTS), "--video", tmp_path / "a.gif", "--seconds", 0.2, "--before")
    with Image.open(tmp_path / "a.gif") as gif:
        assert all(marks_in(scene_of(gif, half, 2))[0] > 0 for half in range(2))


@pytest.mark.release
def test_the_viewer_shows_the_latest_run_until_interrupted(display, tmp_path, trained):
    shutil.copytree(trained, tmp_path / "runs" / "mine")
    viewer = start_armscout("view", cwd=tmp_path)
    wait_until(lambda: viewer.poll() is not None or shows_marks(display), pause=lambda: time.sleep(0.3))
    viewer.send_signal(signal.SIGINT)
    _, error = viewer.communicate(timeout=30)
    assert viewer.returncode == 130 and "runs/mine" in error, error


def test_what_is_missing_is_named(armscout, monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(backend, "find_library", lambda _: None)
    monkeypatch.setenv("PATH", "")
    (tmp_path / "old.gif").touch()
    assert_refused(armscout("view"), "no display", "--video", "xvfb")
    assert_refused(armscout("view", "--video", "a.gif"), "apt install libosmesa6")
    assert_refused(armscout("view", "--video", "a.mp4"), "apt install ffmpeg")
    assert_refused(armscout("view", "--video", "a.avi"), ".mp4 or .gif")
    assert_refused(armscout("view", "--video", "old.gif"), "new file")
    with pytest.raises(InputError, match="viewer: there is no display"):
        graph_from_launch({"viewer": "true"}, [], "jaco-reach")
    monkeypatch.setenv("DISPLAY", ":0")
    with pytest.raises(InputError, match="rviz: RViz is not installed"):
        graph_from_launch({"rviz": "true"}, [], "jaco-reach")
