"""Reading YAML that people typed.

Scalars stay text until the schema gives them a type. YAML's own guesses would make `3e-4` a
string, `010` eight and `no` a boolean.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from armscout_core.errors import InputError

MAX_BYTES = 64 * 1024
MAX_VALUES = 10_000  # counted after aliases are expanded


def read_mapping(path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    """A file's top-level mapping, and the line of each key and item, by a name such as `joints.0.home`."""
    values, lines = _read(path, yaml.MappingNode, "'key: value' lines")
    return values or {}, lines


def read_list(path: Path) -> tuple[list[Any], dict[str, int]]:
    """A file's top-level list, and the line of each item and key, by a name such as `0.kind`."""
    values, lines = _read(path, yaml.SequenceNode, "a list, with '- ' before each item")
    return values or [], lines


def _read(path: Path, kind: type[yaml.Node], described: str) -> tuple[Any, dict[str, int]]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1024} KiB")
    if not content.strip():
        raise InputError(f"{path} is empty")
    root, values = _parse(content, str(path))
    if values is None:
        return None, {}
    if not isinstance(root, kind):
        raise InputError(f"{path} must hold {described}")
    return values, dict(_lines(root, ""))


def parse_value(text: str) -> Any:
    """One value typed on a command line, such as `0.1` or `{1: 1.0, 10: 0}`."""
    return _parse(text, repr(text))[1]


def _parse(content: str | bytes, source: str) -> tuple[yaml.Node | None, Any]:
    try:
        root = _compose(content)
        return root, None if root is None else _plain(root, source, iter(range(MAX_VALUES)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{source}, line {line}: not valid YAML: {error.problem}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not plain text; save it as UTF-8") from error
    except RecursionError as error:
        raise InputError(f"{source} is nested too deeply") from error


@lru_cache(maxsize=64)
def _compose(content: str | bytes) -> yaml.Node | None:
    """A profile is read many times over, and parsing is half of the time to load a task."""
    root: yaml.Node | None = yaml.compose(content, Loader=yaml.SafeLoader)
    return root


def _lines(node: yaml.Node, prefix: str) -> Iterator[tuple[str, int]]:
    if isinstance(node, yaml.CollectionNode):
        for index, item in enumerate(node.value):
            name, start, value = (item[0].value, *item) if isinstance(item, tuple) else (index, item, item)
            yield f"{prefix}{name}", start.start_mark.line + 1
            yield from _lines(value, f"{prefix}{name}.")


def _plain(node: yaml.Node, source: str, budget: Iterator[int]) -> Any:
    if next(budget, None) is None:
        raise InputError(f"{source} holds more than {MAX_VALUES} values")
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value.strip()
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, source, budget) for item in node.value]
    mapping: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for key, value in node.value:
        where = f"{source}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{where}: a key must be a name")
        if key.value in mapping:
            raise InputError(f"{where}: '{key.value}' is given twice, first on line {lines[key.value]}")
        mapping[key.value], lines[key.value] = _plain(value, source, budget), key.start_mark.line + 1
    return mapping
