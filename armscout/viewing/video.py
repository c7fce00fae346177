"""Snapshots as an MP4 or a GIF, with no display."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

import mujoco
import numpy as np
from matplotlib.animation import FFMpegWriter
from matplotlib.figure import Figure
from PIL import Image

from armscout.viewing.backend import NO_RENDERER
from armscout.viewing.overlay import Overlay, compared, free_middle
from armscout.viewing.shapes import Snapshot
from armscout.viewing.stage import Stage, camera_axes
from armscout_core.config.files import naming_file, require_new_file
from armscout_core.errors import InputError, RunError

FORMATS = {".mp4": (640, 480, 25), ".gif": (420, 340, 10)}  # each film's pixels, and frames a second
GIF_COLOURS = 128
DPI = 80  # divides both sizes, so that no pixel is resampled


def write_video(file: Path, stage: Stage, films: list[Iterator[Snapshot]], seconds: float) -> None:
    """The films run side by side, in real time."""
    width, height, rate = FORMATS[file.suffix.lower()]
    try:
        renderer = mujoco.Renderer(stage.model, height, width)
    except Exception as error:  # each OpenGL fails in its own way
        raise InputError(f"cannot render ({error}): {NO_RENDERER}") from error
    ticks = stage.task.arm.profile.control_rate / rate
    shown = {int(frame * ticks) for frame in range(max(1, round(seconds * rate)))}
    moments = enumerate(islice(zip(*films, strict=True), max(shown) + 1))
    with renderer, TemporaryDirectory(dir=file.parent) as folder:
        frames = (_frame(renderer, stage, moment) for tick, moment in moments if tick in shown)
        whole = Path(folder, f"video{file.suffix.lower()}")
        if whole.suffix == ".gif":
            with naming_file(file):
                _write_gif(whole, frames, rate)
        else:
            _write_mp4(whole, frames, width * len(films), height, rate)
        require_new_file(file, "--video")  # still, after a long time
        whole.replace(file)


def _frame(renderer: mujoco.Renderer, stage: Stage, moment: tuple[Snapshot, ...]) -> Image.Image:
    camera, panels = mujoco.MjvCamera(), []
    stage.aim(camera, middle=free_middle(moment[0]))
    for seen in moment:
        stage.arrange(seen)
        renderer.update_scene(stage.data, camera)
        faults = stage.mark(renderer.scene, seen)
        overlay = Overlay(Image.fromarray(renderer.render()))
        overlay.faults(seen, stage.in_picture(camera, faults.points))
        overlay.close_up(stage.task, compared(stage.task, seen), camera_axes(camera)[:2])
        overlay.caption(seen.caption)
        panels.append(np.asarray(overlay.finished()))
    return Image.fromarray(np.hstack(panels))


def _write_gif(file: Path, frames: Iterable[Image.Image], rate: float) -> None:
    """One palette for all frames, so that only what moves is stored."""
    images = list(frames)
    sample = Image.fromarray(np.vstack([np.asarray(each) for each in images[:: max(1, len(images) // 30)]]))
    palette = sample.quantize(GIF_COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(file, save_all=True, append_images=rest, duration=1000 / rate, loop=0, optimize=True)


def _write_mp4(file: Path, frames: Iterable[Image.Image], width: int, height: int, rate: int) -> None:
    figure = Figure(figsize=(width / DPI, height / DPI), dpi=DPI)
    picture = figure.figimage(np.zeros((height, width, 3), np.uint8))
    writer = FFMpegWriter(fps=rate)
    try:
        with writer.saving(figure, file.resolve(), DPI):
            for frame in frames:
                picture.set_data(np.asarray(frame))
                writer.grab_frame()
    except CalledProcessError as error:
        raise RunError(f"ffmpeg ended with status {error.returncode}") from error
