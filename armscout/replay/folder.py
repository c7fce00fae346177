"""The folder of `replay --out`, in which only an earlier report may be replaced."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from armscout_core.config.files import may_write, write_replaceable
from armscout_core.errors import InputError, RunError

ALWAYS_WRITTEN = PAGE_FILE, EPISODES_FILE, EVENTS_FILE = "report.html", "episodes.csv", "events.csv"


def require_room(out: Path, names: Iterable[str]) -> None:
    if not (nearest := next(filter(os.path.lexists, (out, *out.parents)))).is_dir():
        raise InputError(f"--out: {nearest} is a file, and must be a folder")
    if foreign := [name for name in names if not may_write(out / name)]:
        raise InputError(
            f"--out: {out} has {', '.join(foreign)}, which may be your own work and would be replaced. "
            "Choose another folder, or move that away"
        )


def replace_report(out: Path, files: Mapping[str, str], outdated: Iterable[str]) -> None:
    """All of it or none. An earlier report's `outdated` files go, or they would pass for this one's."""
    require_room(out, files)
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        out.mkdir(parents=True, exist_ok=True)
        write_replaceable({out / name: text.encode(errors="replace") for name, text in files.items()})
    except OSError as error:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise RunError(f"cannot write the report to {out}: {error.strerror}") from error
    for path in filter(may_write, (out / name for name in outdated)):
        path.unlink(missing_ok=True)
