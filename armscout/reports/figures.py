"""What the pictures that are drawn with Matplotlib share."""

from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from armscout.reports.saving import place_for
from armscout_core.config.files import write_replaceable

Panel = Callable[[Axes], None]


def panel_grid(title: str, panels: Sequence[Panel], most_columns: int, row_height: float) -> Figure:
    """Four panels make a square. `row_height` is in inches."""
    columns = 2 if len(panels) == 4 else max(min(len(panels), most_columns), 1)
    rows = max(1, -(-len(panels) // columns))
    figure = Figure(figsize=(max(7, 5.2 * columns), row_height * rows), layout="constrained")
    figure.suptitle(title)
    for number, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, columns, number))
    return figure


def count_across(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def share_upwards(axes: Axes, limits: tuple[float, float] = (-0.02, 1.02)) -> None:
    axes.set_ylim(limits)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def as_png(figure: Figure, dpi: int) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    return picture.getvalue()


def save_figure(path: Path, figure: Figure, dpi: int) -> Path:
    """Returns where it went."""
    content = as_png(figure, dpi)
    path = place_for(path, content)
    write_replaceable({path: content})
    return path
