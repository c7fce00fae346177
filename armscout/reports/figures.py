"""What the pictures that are drawn with Matplotlib share."""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

Panel = Callable[[Axes], None]
PANEL_SIZE, PANEL_DPI, MOST_COLUMNS = (5, 3.8), 120, 3  # the size is in inches


class Picture(NamedTuple):
    """A panel, drawn."""

    title: str
    png: bytes


def picture(panel: Panel) -> Picture:
    figure = Figure(figsize=PANEL_SIZE, layout="constrained")
    panel(axes := figure.add_subplot())
    return Picture(axes.get_title(), as_png(figure, PANEL_DPI))


def tiled(pictures: Sequence[Picture]) -> bytes:
    """As one PNG. Four make a square."""
    columns = 2 if len(pictures) == 4 else max(min(len(pictures), MOST_COLUMNS), 1)
    width, height = (round(PANEL_DPI * inches) for inches in PANEL_SIZE)
    sheet = Image.new("RGB", (columns * width, max(1, -(-len(pictures) // columns)) * height), "white")
    for index, each in enumerate(pictures):
        sheet.paste(Image.open(BytesIO(each.png)), (index % columns * width, index // columns * height))
    sheet.save(content := BytesIO(), "png")
    return content.getvalue()


def count_across(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def share_upwards(axes: Axes, limits: tuple[float, float] = (-0.02, 1.02)) -> None:
    axes.set_ylim(limits)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def as_png(figure: Figure, dpi: int) -> bytes:
    content = BytesIO()
    figure.savefig(content, format="png", dpi=dpi)
    return content.getvalue()
