"""Values from files, flags and ROS parameters, merged and checked against one schema."""

import json
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from armscout_core.config.migration import Format, migrate
from armscout_core.config.yaml_input import read_mapping
from armscout_core.errors import InputError, unknown_key


class Schema(BaseModel):
    """Base of everything that users configure. A field's docstring is its description."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    def as_parameters(self) -> dict[str, Any]:
        """The values as ROS parameters, which cannot be null, an empty list or a mapping."""
        return {key: _as_scalar(value) for key, value in self.model_dump(mode="json").items()}


SchemaT = TypeVar("SchemaT", bound=Schema)


@dataclass(frozen=True)
class Settings:
    """Unchecked values, each with the place it came from. In `a | b`, b wins."""

    values: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    @classmethod
    def given(cls, values: Mapping[str, Any], source: str) -> "Settings":
        """`source` names the place, with `{}` for the key. None means not given."""
        kept = {key: value for key, value in values.items() if value is not None}
        return cls(kept, {key: source.replace("{}", key) for key in kept})

    @classmethod
    def from_file(cls, path: Path) -> "Settings":
        values, lines = read_mapping(path)
        return cls(values, {key: f"{path}, line {line}" for key, line in lines.items()})

    def __or__(self, other: "Settings") -> "Settings":
        kept = {name: place for name, place in self.sources.items() if name.split(".")[0] not in other.values}
        return Settings(self.values | other.values, kept | other.sources)

    def migrated(self, kind: Format, source: object) -> "Settings":
        """As today's version of that format has them."""
        return Settings(migrate(kind, self.values, source), self.sources)

    def within(self, source: str, schema: type[Schema]) -> "Settings":
        """With `source` as the place of whatever has none, such as a key that is missing."""
        return Settings(sources=dict.fromkeys(["", *schema.model_fields], source)) | self

    def only(self, schema: type[Schema]) -> "Settings":
        return Settings({k: v for k, v in self.values.items() if k in schema.model_fields}, self.sources)

    def without(self, *keys: str) -> "Settings":
        return Settings({k: v for k, v in self.values.items() if k not in keys}, self.sources)

    def check(self, schema: type[SchemaT]) -> SchemaT:
        with self.naming_sources():
            try:
                return schema.model_validate(self.values)
            except ValidationError as error:
                raise self._first_problem(error, schema) from error

    @contextmanager
    def naming_sources(self) -> Iterator[None]:
        """Starts the message of an `InputError` about a key with where that key was set."""
        try:
            yield
        except InputError as error:
            if error.key in self.sources:
                raise InputError(f"{self.sources[error.key]}: {error}") from error
            raise

    def _first_problem(self, error: ValidationError, schema: type[Schema]) -> InputError:
        """A misspelt key comes first, because it also makes the right one missing."""
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place, reason = problem["loc"], problem["msg"].removeprefix("Value error, ")
        names = [".".join(map(str, place[:depth])) for depth in range(len(place), -1, -1)]
        name, key = names[0], next((each for each in names if each in self.sources), names[-2:][0])
        if problem["type"] == "extra_forbidden":
            return InputError(unknown_key(str(place[-1]), _keys_at(schema, place[:-1])), key)
        if problem["type"] == "missing":
            return InputError(f"{name} is missing", key)
        if problem["input"] is None:
            return InputError(f"{name} has no value", key)
        if not name:
            return InputError(reason, key)
        shown = reprlib.repr(problem["input"])
        return InputError(f"{name} cannot be {shown}: {reason[0].lower()}{reason[1:]}", key)


def load_file(path: Path, schema: type[SchemaT], kind: Format | None = None) -> SchemaT:
    """`kind` names the file's format, if it is one that has changed."""
    settings = Settings.from_file(path)
    settings = settings.migrated(kind, path) if kind else settings
    return settings.within(str(path), schema).check(schema)


def _as_scalar(value: Any) -> Any:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return json.dumps(value) if isinstance(value, dict) else value


def _keys_at(kind: Any, place: Sequence[int | str]) -> list[str]:
    """The keys that the schema within `kind` takes at a nested `place`."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        if not place:
            return list(kind.model_fields)
        return _keys_at(kind.model_fields[str(place[0])].annotation, place[1:])
    inner = place[1:] if get_origin(kind) in (tuple, list, dict) else place
    return [key for part in get_args(kind) for key in _keys_at(part, inner)]
