"""Values from files, flags and ROS parameters, merged and checked against one schema."""

import json
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from armscout_core.errors import InputError, unknown_choice
from armscout_core.yaml_input import read_mapping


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
        return Settings(self.values | other.values, self.sources | other.sources)

    def only(self, schema: type[Schema]) -> "Settings":
        return Settings({k: v for k, v in self.values.items() if k in schema.model_fields}, self.sources)

    def without(self, *keys: str) -> "Settings":
        return Settings({k: v for k, v in self.values.items() if k not in keys}, self.sources)

    def check(self, schema: type[SchemaT]) -> SchemaT:
        with self.naming_sources():
            for key in self.values:
                if key not in schema.model_fields:
                    raise InputError(unknown_choice("key", key, schema.model_fields), key)
            try:
                return schema.model_validate(self.values)
            except ValidationError as error:
                raise _first_problem(error) from error

    @contextmanager
    def naming_sources(self) -> Iterator[None]:
        """Starts the message of an `InputError` about a key with where that key was set."""
        try:
            yield
        except InputError as error:
            if error.key in self.sources:
                raise InputError(f"{self.sources[error.key]}: {error}") from error
            raise


def load_file(path: Path, schema: type[SchemaT]) -> SchemaT:
    settings = Settings.from_file(path)
    whole_file = Settings(sources=dict.fromkeys(["", *schema.model_fields], str(path)))
    return (whole_file | settings).check(schema)


def _as_scalar(value: Any) -> Any:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(value) or "none"
    return json.dumps(value) if isinstance(value, dict) else value


def _first_problem(error: ValidationError) -> InputError:
    problem = error.errors()[0]
    key = str(problem["loc"][0]) if problem["loc"] else ""
    name = ".".join(map(str, problem["loc"]))
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        return InputError(f"{name} is missing", key)
    if not name:
        return InputError(reason, key)
    shown = reprlib.repr(problem["input"])
    return InputError(f"{name} cannot be {shown}: {reason[0].lower()}{reason[1:]}", key)
