"""A schema's keys as a Markdown table or list.

A field's docstring is its meaning, and a closing "Default: ..." sentence replaces its default.
"""

import inspect
import json
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Any

from pydantic.fields import FieldInfo

from armscout_core.config.settings import Schema

ADDITION = "Our addition"  # begins a docstring, and is shown as a dagger
MOST_CHOICES = 8  # a longer list has a table of its own


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in (header, *_merged(rows)))
    return "\n".join([head, "|---" * len(header) + "|", *body])


def own_keys(schema: type[Schema]) -> list[str]:
    """Those that it does not inherit."""
    return [key for key in inspect.get_annotations(schema) if key in schema.model_fields]


def settings_table(*schemas: type[Schema], without: Collection[str] = ()) -> str:
    return table(["Key", "Default", "Meaning"], _rows(schemas, without))


def key_list(*schemas: type[Schema], without: Collection[str] = ()) -> str:
    """For a file. Most of its keys are required, so the defaults get no column."""
    notes = {"Required": "", "None": " Optional."}
    return "\n".join(
        f"- {keys}: {meaning}" + notes.get(default, f" Default: {default[:1].lower()}{default[1:]}.")
        for keys, default, meaning in _merged(_rows(schemas, without))
    )


def _merged(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """Neighbours that differ only in their first cell share a row."""
    return [[", ".join(row[0] for row in same), *rest] for rest, same in groupby(rows, lambda row: row[1:])]


def _rows(schemas: Iterable[type[Schema]], without: Collection[str]) -> list[list[str]]:
    """The keys, the default and the meaning."""
    rows = []
    for schema in schemas:
        properties = schema.model_json_schema()["properties"]
        for key in (key for key in own_keys(schema) if key not in without):
            rows.append(_row(key, schema.model_fields[key], properties[key]))
    return rows


def _row(key: str, field: FieldInfo, json_schema: dict[str, Any]) -> list[str]:
    if not field.description:
        raise ValueError(f"the field {key} needs a docstring")
    meaning, _, default = " ".join(field.description.split()).partition(" Default: ")
    is_addition = meaning.startswith(ADDITION)
    meaning = _capitalised(meaning.removeprefix(ADDITION).lstrip(":, ")) if is_addition else meaning
    if allowed := _allowed(json_schema):
        meaning = f"{meaning.removesuffix('.')} ({allowed})."
    return [
        f"`{key}`" + "†" * is_addition,
        _capitalised(default.removesuffix(".")) or _default(field),
        meaning,
    ]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    value = field.get_default(call_default_factory=True)
    if value in (None, (), {}):
        return "None"
    if isinstance(value, float):
        return f"`{value:g}`"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _allowed(json_schema: dict[str, Any]) -> str:
    """The choices, or a range with two ends. A sign goes without saying."""
    kind = next(each for each in json_schema.get("anyOf", [json_schema]) if each.get("type") != "null")
    if 0 < len(kind.get("enum", ())) <= MOST_CHOICES:
        return ", ".join(f"`{choice}`" for choice in kind["enum"])
    low = kind.get("minimum", kind.get("exclusiveMinimum"))
    high = kind.get("maximum", kind.get("exclusiveMaximum"))
    if low is None or high is None:
        return ""
    dash = " to " if low < 0 else "–"
    span = f"{low:,.12g}{dash}{high:,.12g}" if "minimum" in kind and "maximum" in kind else ""
    span = span or f"{'up to' if 'maximum' in kind else 'below'} {high:,.12g}"
    return span + (f", a multiple of {kind['multipleOf']}" if "multipleOf" in kind else "")
