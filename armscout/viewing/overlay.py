"""What is drawn over a video's picture: its caption, a close-up of the miss, and the faults."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from armscout.viewing.shapes import BLUE, CYAN, GREEN, MAGENTA, ORANGE, RED, Colour, Snapshot, best_hand
from armscout_core.arrays import Array
from armscout_core.tasks.arm_task import ArmTask

# All lengths in the picture are in lines of text, of which it is this many high.
LINES = 17
CAPTION, CARD_WIDTH, DIAL_RADIUS, MARGIN = 1.5, 6.6, 2.7, 0.4
TEXT, SMALL, LARGE = 0.75, 0.6, 0.95  # the fonts' sizes
MOST_FAULTS = 5
DIAL_RANGE = 2  # goal radii, from the close-up's centre to its rim
FINER = 3  # times as many pixels are drawn, since Pillow does not smooth its circles


class Point(NamedTuple):
    """Something that the close-up shows."""

    name: str
    place: Array  # (3,) m
    colour: Colour


def compared(task: ArmTask, seen: Snapshot) -> list[Point]:
    """The close-up's centre, the point whose miss it gives, and any other. Empty if there is no miss."""
    if task.scene and seen.state.tracked:
        points = [Point("object", seen.state.tracked.position, BLUE)]
    elif seen.true_hand is None:
        points = [Point("hand", best_hand(task, seen), BLUE)]
    else:
        points = [Point("true hand", seen.true_hand, CYAN)]
        if seen.estimated_hand is not None:
            points.append(Point("estimated hand", seen.estimated_hand, MAGENTA))
    if seen.goal is None:
        return points * (len(points) > 1)
    return [
        Point("target", seen.goal, GREEN if task.reached(points[0].place, seen.goal) else ORANGE),
        *points,
    ]


def fault_lines(seen: Snapshot) -> list[tuple[str, str]]:
    """Each one's joint, and its words."""
    faults = sorted(seen.faults, key=lambda fault: float(fault.joint or np.inf))
    lines = [(str(fault.joint or ""), str(fault)) for fault in faults]
    if len(lines) <= MOST_FAULTS:
        return lines
    return [*lines[: MOST_FAULTS - 1], ("", f"and {len(lines) - MOST_FAULTS + 1} more faults")]


def free_middle(seen: Snapshot) -> tuple[float, float]:
    """Of what the overlay leaves free, in half heights to the right of the picture's middle and above it."""
    return -CARD_WIDTH / LINES, (len(fault_lines(seen)) - CAPTION) / LINES


class Overlay:
    """A transparent sheet that is laid over one picture."""

    def __init__(self, picture: Image.Image) -> None:
        self._picture, self._line = picture, FINER * picture.height / LINES  # pixels
        self._width = LINES * picture.width / picture.height
        self._sheet = Image.new("RGBA", (FINER * picture.width, FINER * picture.height))
        self._pen = ImageDraw.Draw(self._sheet)

    def finished(self) -> Image.Image:
        return Image.alpha_composite(self._picture.convert("RGBA"), self._sheet.reduce(FINER)).convert("RGB")

    def caption(self, text: str) -> None:
        self._box(0, 0, self._width, CAPTION)
        self._text(MARGIN, CAPTION / 2, text, 0.85)

    def faults(self, seen: Snapshot, places: Array) -> None:
        """A number on each faulty joint, and its line below. `Stage.in_picture` gives the `places`."""
        for fault, (right, up) in zip(seen.faults, places, strict=True):
            if fault.joint:
                self._tag((self._width + LINES * right) / 2, LINES * (1 - up) / 2, str(fault.joint))
        if lines := fault_lines(seen):
            top = LINES - len(lines) - MARGIN
            self._box(0, top, self._width, LINES)
            self._box(0, top - 0.8, 4.2, top)
            self._text(MARGIN, top - 0.3, "true faults", SMALL, colour="#555555")
            for row, (joint, text) in enumerate(lines):
                middle = top + MARGIN / 2 + row + 0.5
                self._tag(MARGIN + 0.45, middle, joint)
                self._text(MARGIN + 1.2, middle, text, TEXT)

    def close_up(self, task: ArmTask, points: Sequence[Point], axes: Array) -> None:
        """Each point lies at its true distance from the centre, on the side on which the camera sees it.

        `axes` (2, 3) point to the picture's right and top.
        """
        if not points:
            return
        left, reach = self._width - CARD_WIDTH, DIAL_RANGE * max(task.definition.goal_radius, task.tolerance)
        centre = np.array([left + CARD_WIDTH / 2, CAPTION + MARGIN + DIAL_RADIUS])
        below = centre[1] + DIAL_RADIUS + 0.8
        self._box(left, CAPTION, self._width, below + 0.9 + 0.8 * len(points))
        for share in (1, 0.5):
            self._disc(centre[0], centre[1], share * DIAL_RADIUS, None, "#999999")
        self._text(centre[0], centre[1] + DIAL_RADIUS - 0.6, f"{1000 * reach:.0f} mm", 0.5, "mm", "#666666")
        for row, (name, place, colour) in enumerate(points):
            offset = place - points[0].place
            distance, across = float(np.linalg.norm(offset)), axes @ offset * [1, -1]
            direction = across / length if (length := np.linalg.norm(across)) else np.array([1.0, 0.0])
            spot = centre + DIAL_RADIUS * min(distance / reach, 1) * direction
            if row == 1:
                self._pen.line(self._pixels(*centre, *spot), "black", FINER)
                self._text(centre[0], below, f"{1000 * distance:.0f} mm off", LARGE, "mm", bold=True)
            radius = DIAL_RADIUS * task.tolerance / reach if name == "target" else 0.2
            self._mark(spot[0], spot[1], radius, colour, is_beyond=distance > reach)
            self._mark(left + MARGIN + 0.25, below + 1.1 + 0.8 * row, 0.22, colour)
            self._text(left + MARGIN + 0.8, below + 1.1 + 0.8 * row, name, SMALL)

    def _mark(self, x: float, y: float, radius: float, colour: Colour, *, is_beyond: bool = False) -> None:
        """A cross for the estimated hand, as in the scene. Else a disc, which is hollow beyond the rim."""
        rgb = _rgb(colour)
        if colour == MAGENTA:
            for right, up in 1.4 * radius * np.eye(2):
                self._pen.line(
                    self._pixels(x - right, y - up, x + right, y + up), rgb, round(0.1 * self._line)
                )
        else:
            self._disc(x, y, radius, "white" if is_beyond else rgb, rgb)

    def _tag(self, x: float, y: float, joint: str) -> None:
        self._disc(x, y, 0.45 if joint else 0.15, _rgb(RED), "white")
        self._text(x, y, joint, SMALL, "mm", "white", bold=True)

    def _box(self, *corners: float) -> None:
        self._pen.rectangle(self._pixels(*corners), "white")

    def _disc(self, x: float, y: float, radius: float, fill: str | None, outline: str) -> None:
        self._pen.ellipse(self._pixels(x - radius, y - radius, x + radius, y + radius), fill, outline, FINER)

    def _text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        anchor: str = "lm",
        colour: str = "black",
        *,
        bold: bool = False,
    ) -> None:
        """Smaller than `size`, if it would leave the picture."""
        room = (self._width - MARGIN - x) * self._line * (2 if anchor == "mm" else 1)
        length = _font(round(size * self._line), bold).getlength(text)
        font = _font(max(1, int(size * self._line * min(1, room / max(length, 1)))), bold)
        self._pen.text((x * self._line, y * self._line), text, colour, font, anchor)

    def _pixels(self, *lengths: float) -> list[float]:
        return [each * self._line for each in lengths]


def _rgb(colour: Colour) -> str:
    return "#" + bytes(round(255 * part) for part in colour[:3]).hex()


@cache
def _font(pixels: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own lacks the signs in a fault's words."""
    return ImageFont.truetype(
        Path(get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf"), pixels
    )
