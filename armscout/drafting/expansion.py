"""From xacro to a URDF that needs no workspace. Only `draft` does this, since xacro can run code."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import xacro
from xacro import substitution_args

from armscout_core.description.packages import find_mesh, missing_package, package_folders
from armscout_core.description.urdf import has_xacro, is_urdf, parse_robot
from armscout_core.errors import InputError


def is_xacro(path: Path) -> bool:
    return path.suffix.lower() == ".xacro" or (is_urdf(str(path)) and has_xacro(parse_robot(path)))


def expanded(path: Path, arguments: Sequence[str], folder: Path) -> bytes:
    """The content of a URDF file in `folder`. Each argument is `NAME:=VALUE`."""
    for word in (word for word in arguments if ":=" not in word):
        raise InputError(f"unexpected argument {word!r}; write xacro's arguments as NAME:=VALUE")

    def find(package: str) -> str:
        for place in package_folders(package, path):
            return str(place)
        raise ValueError(f"the package {package} is missing. {missing_package(package)}")

    given = _Arguments(word.split(":=", 1) for word in arguments)
    # xacro has no hook for `$(find)`, and would look only in sourced workspaces.
    with patch.object(substitution_args, "_eval_find", find):
        try:
            robot = ElementTree.fromstring(xacro.process_file(str(path), mappings=given).toxml())
        except Exception as error:  # its expressions are Python's
            raise ValueError(f"xacro cannot expand it: {error}{_known_arguments(path)}") from error
    for word in (word for word in arguments if word.partition(":=")[0] not in given.read):
        raise ValueError(f"it does not use the argument {word}{_known_arguments(path)}")
    for mesh in robot.iterfind(".//mesh[@filename]"):
        with suppress(ValueError):  # reading the URDF says so, if that mesh matters
            mesh.set("filename", os.path.relpath(find_mesh(mesh.attrib["filename"], path), folder))
    ElementTree.indent(robot)
    return bytes(ElementTree.tostring(robot, encoding="utf-8", xml_declaration=True)) + b"\n"


class _Arguments(dict[str, str]):
    """xacro's arguments. It notes which were asked for, so that a misspelt one is not ignored."""

    def __init__(self, pairs: Iterable[list[str]]) -> None:
        super().__init__((name, value) for name, value in pairs)
        self.read: set[object] = set()

    def __getitem__(self, name: str) -> str:
        self.read.add(name)
        return super().__getitem__(name)

    def __contains__(self, name: object) -> bool:
        self.read.add(name)
        return super().__contains__(name)


def _known_arguments(path: Path) -> str:
    names = [each.get("name", "") for each in parse_robot(path) if str(each.tag).endswith("}arg")]
    return f". Its arguments, to give as NAME:=VALUE: {', '.join(names)}" if names else ""
