"""Finding the shipped files, and writing a file so that a crash cannot tear it."""

import os
from pathlib import Path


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


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
