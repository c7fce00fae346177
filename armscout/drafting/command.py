"""Writes the draft, and tries it."""

import math
import os
from collections.abc import Sequence
from decimal import ROUND_DOWN, Context
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined

from armscout.drafting.anatomy import Anatomy, read_anatomy
from armscout.drafting.expansion import expanded, is_xacro
from armscout.drafting.limits import draft_limits
from armscout.drafting.rehearsal import Rehearsal
from armscout_core.config.files import require_new_file, shipped_names, write_atomically
from armscout_core.config.run_config import OWN_TASK
from armscout_core.description.model import naming_model, require_small
from armscout_core.description.profile import locate
from armscout_core.errors import InputError
from armscout_core.tasks.registry import task_from_arguments


def draft(
    model: str, out: Path, hand: str | None, base: str | None, arguments: Sequence[str] = ()
) -> dict[str, Any]:
    """`arguments` are xacro's. Its URDF is written beside `out`."""
    require_new_file(out)
    path, folder = locate(model, Path("model")), out.resolve().parent
    with naming_model(model):
        require_small(str(path))
        urdf = expanded(path.resolve(), arguments, folder) if is_xacro(path) else None
    if urdf is None:
        for word in arguments:
            raise InputError(f"unexpected argument {word!r}; only a xacro file takes any")
        return _draft(
            model if model.startswith("python://") else os.path.relpath(path, folder), out, hand, base
        )
    own = out.with_name(f"{out.stem}.urdf")
    is_new = not os.path.lexists(own)
    if own == out or not (is_new or (own.is_file() and own.read_bytes() == urdf)):
        raise InputError(f"the expanded model would replace {own}; choose another --out")
    if is_new:
        write_atomically(own, urdf)
    try:
        return _draft(own.name, out, hand, base) | {"urdf": str(own)}
    finally:
        if is_new and not out.exists():
            own.unlink()


def _draft(file: str, out: Path, hand: str | None, base: str | None) -> dict[str, Any]:
    """`file` is as the profile will name it."""
    path = os.path.normpath(locate(file, out))
    with naming_model(path):
        anatomy = read_anatomy(path, hand, base)
    name = f"my-{out.stem}" if out.stem in shipped_names("robots") else out.stem
    text = rendered(name, file, anatomy)
    require_new_file(out)  # still
    write_atomically(out, text.encode())
    try:
        task_from_arguments(task=OWN_TASK, robot=str(out))
        rehearsal = Rehearsal(task_from_arguments(task=OWN_TASK, robot=str(out), locked="none"))
    except InputError as error:
        raise InputError(f"the draft is in {out}, but needs mending: {error}") from error
    return {
        "profile": str(out),
        "joints": [joint.name for joint in anatomy.joints],
        "hand": anatomy.files.hand_site or anatomy.files.hand_body,
        "left_out": anatomy.left_out,
        "warnings": [*anatomy.warnings, *rehearsal.problems()],
    }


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
