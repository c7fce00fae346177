"""Finding the files that a ROS description names, with or without a sourced workspace."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree


def package_folders(package: str, near: Path) -> Iterator[Path]:
    """Where the package may be, for the file `near`. The likeliest comes first."""
    yield from (folder / package for folder in (*near.parents, *_shares()) if (folder / package).is_dir())
    for folder in near.parents:
        manifest = folder / "package.xml"
        if manifest.is_file() and ElementTree.parse(manifest).findtext("name", "").strip() == package:
            yield folder


def is_installed(name: str) -> bool:
    """Whether it is the `package://` address of a file in a sourced workspace."""
    inside = unquote(name.removeprefix("package://"))
    return name.startswith("package://") and any((folder / inside).is_file() for folder in _shares())


def _shares() -> list[Path]:
    return [Path(prefix, "share") for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(":")]


def missing_package(package: str) -> str:
    return f"Source the workspace that has {package}, or put that folder beside the file"


def find_mesh(name: str, near: Path) -> Path:
    """`name` is a path from the file `near`, or a `file://` or `package://` address."""
    folders, inside, hint = iter([near.parent]), name.removeprefix("file://"), ""
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        folders, hint = package_folders(package, near), f". {missing_package(package)}"
    places = (folder / spelling for folder in folders for spelling in (inside, unquote(inside)))
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise ValueError(f"the mesh {name} is missing{hint}")
    return found.resolve()
