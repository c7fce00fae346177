"""Snapshots as an MP4 or a GIF, with no display."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

import mujoco
import numpy as np
from matplotlib import get_data_path
from matplotlib.animation import FFMpegWriter
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from armscout.viewing.backend import NO_RENDERER
from armscout.viewing.shapes import Snapshot, legend
from armscout.viewing.stage import Stage
from armscout_core.config.files import naming_file, require_new_file
from armscout_core.errors import InputError, RunError

FORMATS = {".mp4": (640, 480, 25), ".gif": (340, 280, 10)}  # each film's pixels, and frames a second
LABEL_WIDTH, LABEL_SIZE, CAPTION_SIZE = 0.44, 0.041, 0.055  # heights of the picture; the sizes are the font's
MARGIN = 8  # pixels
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
    stage.aim(camera, aside=LABEL_WIDTH / 2 * any(seen.faults for seen in moment))
    for seen in moment:
        stage.arrange(seen)
        renderer.update_scene(stage.data, camera)
        side = renderer.width / renderer.height - 2 * LABEL_WIDTH
        labels = stage.mark(renderer.scene, seen, camera, side, with_text=False)  # MuJoCo's digits break up
        panels.append(np.asarray(_lettered(Image.fromarray(renderer.render()), seen, labels)))
    return Image.fromarray(np.hstack(panels))


def _lettered(panel: Image.Image, seen: Snapshot, labels: list[tuple[str, float]]) -> Image.Image:
    """With its caption, the faults' labels and the legend."""
    pen, (width, height) = ImageDraw.Draw(panel), panel.size
    pen.rectangle((0, 0, width, height / 11), "white")
    size, small = int(CAPTION_SIZE * height), _font(int(LABEL_SIZE * height))
    while size > small.size and _font(size).getlength(seen.caption) > width - 2 * MARGIN:
        size -= 1
    pen.text((MARGIN, height / 22), seen.caption, "black", _font(size), "lm")
    for line, up in labels:
        start = width - LABEL_WIDTH * height + 2, height * (1 - up) / 2
        pen.text(start, line, "black", small, "lm", stroke_width=1, stroke_fill="white")
    for row, (name, _, colour) in enumerate(reversed(legend(seen)), 1):
        middle, dot = height * (1.02 - row / 18), 0.8 * small.size
        rgb = tuple(round(255 * part) for part in colour[:3])
        pen.ellipse((MARGIN, middle - dot / 2, MARGIN + dot, middle + dot / 2), rgb)
        pen.text((MARGIN + 1.5 * dot, middle), name, "black", small, "lm")
    return panel


@cache
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own lacks the signs in a fault's words."""
    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), pixels)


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
