"""The text of a drafted profile."""

import math
from decimal import ROUND_DOWN, Context
from importlib.resources import files

import yaml
from jinja2 import Environment, StrictUndefined

from armscout.drafting.anatomy import Anatomy
from armscout.drafting.limits import draft_limits


def rendered(name: str, file: str, anatomy: Anatomy) -> str:
    """The text of the profile, which names its model as `file`."""
    limits = draft_limits(anatomy)
    jinja = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    jinja.filters |= {"quoted": _quoted, "down": _rounded_down}
    return jinja.from_string(files(__package__).joinpath("profile.yaml.jinja").read_text("utf-8")).render(
        name=name,
        file=file,
        files=anatomy.files,
        anatomy=anatomy,
        limits=limits,
        table=round(limits.table_height, 3),
        extent=round(limits.reach + 0.15 * limits.size, 2),
        inf=math.inf,
    )


def _quoted(text: str) -> str:
    """On one line, whichever of Unicode's line breaks it holds."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()


def _rounded_down(value: float) -> float:
    """To two digits, so that a limit never grows."""
    return float(Context(2, ROUND_DOWN).create_decimal(f"{value:.9g}"))
