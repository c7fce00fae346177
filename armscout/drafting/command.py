"""Writes the draft, and checks that it loads."""

import json
import math
import os
from decimal import ROUND_DOWN, Context
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from armscout.drafting.anatomy import read_anatomy
from armscout.drafting.limits import draft_limits
from armscout_core.config.files import shipped_names
from armscout_core.config.run_config import OWN_TASK
from armscout_core.errors import InputError
from armscout_core.robot.kinematics import Kinematics
from armscout_core.robot.model import naming_model
from armscout_core.robot.profile import locate
from armscout_core.tasks.registry import task_from_arguments


def draft(model: str, out: Path, hand: str | None, base: str | None) -> dict[str, Any]:
    if os.path.lexists(out) or not out.parent.is_dir():
        raise InputError(f"--out must be a new file in a folder that exists, and {out} is not")
    path = locate(model, Path("model"))
    with naming_model(model):
        anatomy = read_anatomy(str(path), hand, base)
    arm = Kinematics(anatomy.files, [joint.name for joint in anatomy.joints], anatomy.links[2:])
    limits = draft_limits(anatomy, arm)
    jinja = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    jinja.filters |= {"quoted": lambda text: json.dumps(text, ensure_ascii=False), "down": _rounded_down}
    text = jinja.from_string(files(__package__).joinpath("profile.yaml.jinja").read_text("utf-8")).render(
        name=f"my-{out.stem}" if out.stem in shipped_names("robots") else out.stem,
        file=model if model.startswith("python://") else os.path.relpath(path, out.resolve().parent),
        files=anatomy.files,
        anatomy=anatomy,
        limits=limits,
        table=round(limits.table_height, 3),
        extent=round(limits.reach + 0.15 * limits.size, 2),
        inf=math.inf,
    )
    with out.open("x", encoding="utf-8") as file:
        file.write(text)
    try:
        task_from_arguments(task=OWN_TASK, robot=str(out))
    except InputError as error:
        raise InputError(f"the draft is in {out}, but needs mending: {error}") from error
    return {
        "profile": str(out),
        "joints": [joint.name for joint in anatomy.joints],
        "hand": anatomy.files.hand_site or anatomy.files.hand_body,
        "left_out": anatomy.left_out,
    }


def _rounded_down(value: float) -> float:
    """To two digits, so that a limit never grows."""
    return float(Context(2, ROUND_DOWN).create_decimal(f"{value:.9g}"))
