"""A report is sent to others, so of each local path it keeps only the last name."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from armscout.analysis.result import Figures

# From the root or from ~, . or .., through one folder or more. A folder's name may have a few spaces.
_WORD = r"[^/\s:;\"<>]+"
FOLDERS = re.compile(rf"(?<![\w/<.~])(?:~|\.\.?)?/+({_WORD}(?: {_WORD}){{0,4}}/+)+")


def with_bare_names(result: Figures) -> Figures:
    """For the paths that the command was given."""

    def bare(part: Figures) -> Figures:
        return part | {key: Path(part[key]).resolve().name for key in ("bag", "policy") if part.get(key)}

    return bare(result) | {"baseline": bare(result["baseline"])}


def without_paths(value: Any, topics: Iterable[str], names: Mapping[str, str]) -> Any:
    """In any text of these lists and dicts. A topic is told from a path by the namespaces of the `topics`.

    `names` has the short name of each path that the command was given.
    """
    namespaces = tuple("/" + topic.lstrip("/").partition("/")[0] + "/" for topic in topics)

    def shortened(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: shortened(each) for key, each in part.items()}
        if isinstance(part, list):
            return list(map(shortened, part))
        if isinstance(part, str):
            for path in sorted((each for each in names if "/" in each), key=len, reverse=True):
                part = part.replace(path, names[path])
            return FOLDERS.sub(lambda found: found[0] if found[0].startswith(namespaces) else "…/", part)
        return part

    return shortened(value)
