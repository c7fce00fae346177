"""Writing a report's files: whole, and never over a file that armscout did not write.

A file that stands alone moves aside, by `place_for`. Files that refer to each other are refused together.
"""

import csv
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from armscout_core.config.files import may_write, numbered, write_replaceable
from armscout_core.errors import InputError, RunError, printable, warn


def place_for(path: Path, content: bytes) -> Path:
    """`path`, or a numbered name beside it if another's file is there."""
    place = next(each for each in numbered(path) if may_write(each, content))
    if place != path:
        warn([f"{path} may be your own file, so it is kept. The new one is {place}"])
    return place


def save_aside(files: Mapping[Path, bytes]) -> dict[Path, Path]:
    """All of them or none, each at its `place_for`. Returns those places."""
    places = {path: place_for(path, content) for path, content in files.items()}
    write_replaceable({places[path]: content for path, content in files.items()})
    return places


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


def as_csv(rows: list[list[Any]]) -> str:
    csv.writer(text := StringIO()).writerows([as_cell(cell) for cell in row] for row in rows)
    return text.getvalue()


def as_cell(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
