"""Reading the JSON files that armscout wrote itself."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from armscout_core.config.migration import Format, migrate
from armscout_core.errors import InputError

ModelT = TypeVar("ModelT", bound=BaseModel)
LineT = TypeVar("LineT")


def read_stored(path: Path, model: type[ModelT], kind: Format) -> ModelT:
    """A file of one object, which states its format's version."""
    try:
        return model.model_validate(migrate(kind, json.loads(path.read_bytes()), path))
    except (json.JSONDecodeError, UnicodeError, ValidationError) as error:
        raise InputError(f"{path} is damaged") from error


def read_lines(path: Path, line_type: TypeAdapter[LineT]) -> list[LineT]:
    """The complete lines, if the file exists. A writer may be in the middle of the last."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    try:
        return [line_type.validate_json(line) for line in lines if line.strip()]
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {error.errors()[0]['msg']}") from error
