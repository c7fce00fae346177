"""Writes the draft, and tries it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armscout.drafting.anatomy import read_anatomy
from armscout.drafting.expansion import expanded, is_xacro
from armscout.drafting.rehearsal import Rehearsal
from armscout.drafting.rendering import rendered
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
