"""Finding the shipped files, and writing a file so that a crash cannot tear it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from armscout_core.errors import InputError

PARTIAL = ".partial"  # ends the name of a file that is being written


def shipped(*parts: str) -> Path:
    """A path in a checkout, or under the prefix that pip or colcon installed to."""
    root = Path(__file__).resolve().parents[2]
    for folder in (root, *(parent / "share" / "armscout" for parent in root.parents)):
        if (folder / "package.xml").is_file():
            return folder.joinpath(*parts)
    raise FileNotFoundError(f"armscout's data files are missing from its installation at {root}")


def shipped_config(*parts: str) -> Path:
    return shipped("config", *parts)


def shipped_names(folder: str) -> list[str]:
    return sorted(path.stem for path in shipped_config(folder).glob("*.yaml"))


def require_new_file(out: Path) -> None:
    """An empty one will do, since a full disk leaves such files behind."""
    is_empty = out.is_file() and not out.is_symlink() and not out.stat().st_size
    if (os.path.lexists(out) and not is_empty) or not out.parent.is_dir():
        raise InputError(f"--out must be a new file in a folder that exists, and {out} is not")


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + PARTIAL)
    try:
        with naming_file(path), partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """An error from writing, unlike one from opening, does not say which file it was."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
