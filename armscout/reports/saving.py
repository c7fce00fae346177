"""Writing a report's files: whole, and never over a file that armscout did not write."""

from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

from armscout.training.opening import warn
from armscout_core.config.files import may_write, numbered, write_replaceable


def as_png(figure: Figure, dpi: int) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    return picture.getvalue()


def place_for(path: Path, content: bytes) -> Path:
    """`path`, or a numbered name beside it if another's file is there."""
    place = next(each for each in numbered(path) if may_write(each, content))
    if place != path:
        warn([f"{path} may be your own file, so it is kept. The new one is {place}"])
    return place


def save_figure(path: Path, figure: Figure, dpi: int) -> Path:
    """Returns where it went."""
    content = as_png(figure, dpi)
    path = place_for(path, content)
    write_replaceable({path: content})
    return path
