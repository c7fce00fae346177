"""A dataset's folder: what `meta/info.json` says, and the numbers in its Parquet files."""

import glob
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from armscout.recordings.table.csv_file import MAX_ROWS
from armscout_core.arrays import Array
from armscout_core.errors import InputError

INFO, FRAMES = "meta/info.json", "data/chunk-*/[!.]*.parquet"
STATE, ACTION = "observation.state", "action"
VERSIONS = "v2.0", "v2.1", "v3.0"  # whose frames are stored alike
MOST_VALUES = 200  # of a feature that is offered as columns


class Feature(BaseModel):
    """What each frame holds under one key."""

    dtype: str
    shape: list[int]
    names: Any = None  # a list, a list under one key, or nothing

    def value_names(self) -> list[str]:
        """Their numbers from 1, if they have no names."""
        names = next(iter(self.names.values()), None) if isinstance(self.names, dict) else self.names
        if isinstance(names, list) and len(names) == self.shape[0]:
            return list(map(str, names))
        return [str(place + 1) for place in range(self.shape[0])]


class Info(BaseModel):
    """The part of `meta/info.json` that is used."""

    codebase_version: str
    fps: float = Field(gt=0, allow_inf_nan=False)
    features: dict[str, Feature]
    robot_type: str | None = None
    total_frames: int | None = None


class Value(NamedTuple):
    """One number of each frame."""

    feature: str
    place: int | None  # from 0; None where the feature is that one number
    name: str = ""

    @property
    def title(self) -> str:
        return f"{self.feature}.{self.name}" if self.name else self.feature


def is_dataset(path: Path) -> bool:
    """Or meant as one: a part of its folder counts too."""
    is_part = path.suffix == ".parquet" or path.match(INFO)
    return is_part or (path.is_dir() and ((path / INFO).exists() or any(path.glob(FRAMES))))


def read_info(folder: Path) -> Info:
    file = folder / INFO
    if not file.is_file():
        whole = next((each for each in folder.absolute().parents if (each / INFO).is_file()), None)
        advice = f"Give {whole}" if whole else "Give the folder that holds data and meta"
        raise InputError(f"{folder} is only a part of a LeRobot dataset, without its {INFO}. {advice}")
    try:
        info = Info.model_validate_json(file.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(": ".join([str(file), *map(str, problem["loc"]), problem["msg"]])) from error
    if info.codebase_version not in VERSIONS:
        raise InputError(
            f"{file}: version {info.codebase_version} cannot be read, only {', '.join(VERSIONS)}"
        )
    if not any(value.feature == STATE for value in values_of(info)):
        raise InputError(f"{folder} has no list of numbers named {STATE}, and so no angles")
    return info


def values_of(info: Info) -> list[Value]:
    """Those of the state come first. Images, texts and matrices have none."""
    values = []
    for key, feature in sorted(info.features.items(), key=lambda item: item[0] != STATE):
        if feature.dtype.startswith(("float", "int", "uint")) and len(feature.shape) == 1:
            if feature.shape[0] == 1:
                values.append(Value(key, None))
            elif feature.shape[0] <= MOST_VALUES:
                values += [Value(key, place, name) for place, name in enumerate(feature.value_names())]
    return values


def read_frames(folder: Path, values: list[Value]) -> tuple[Array, Array]:
    """(N, 3) the episode, the frame in it and the index of N frames in order, and (N, k) their values."""
    import duckdb  # only datasets need it

    if not (files := sorted(folder.glob(FRAMES))):
        raise InputError(f"{folder} has no Parquet files under data; download that folder too")
    wanted = [*(Value(key, None) for key in ("episode_index", "frame_index", "index")), *values]
    query = f"SELECT {', '.join(f'{_sql(each)} AS c{place}' for place, each in enumerate(wanted))}"
    query += " FROM read_parquet(?, hive_partitioning = false) LIMIT ?"
    parts, room = [], MAX_ROWS
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        for file in files:
            try:
                found = database.execute(query, [glob.escape(str(file.absolute())), room + 1]).fetchnumpy()
            except duckdb.Error as error:
                raise InputError(f"{file} cannot be read: {_why_not(file, error)}") from error
            parts.append(np.column_stack([np.ma.filled(each, np.nan) for each in found.values()]))
            if (room := room - len(parts[-1])) < 0:
                raise InputError(
                    f"{folder} has more frames than the limit of {MAX_ROWS:,}; give fewer episodes"
                )
    rows = np.vstack(parts)
    if not len(rows) or not np.isfinite(rows[:, :3]).all():
        raise InputError(
            f"{folder} has {'a frame without its episode or index' if len(rows) else 'no frames'}"
        )
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    return rows[:, :3].astype(np.int64), np.where(np.abs(rows[:, 3:]) < 1e100, rows[:, 3:], np.nan)


def _sql(value: Value) -> str:
    column = '"' + value.feature.replace('"', '""') + '"'
    return f"CAST({column if value.place is None else f'{column}[{value.place + 1}]'} AS DOUBLE)"


def _why_not(file: Path, error: Exception) -> str:
    if file.is_file() and file.stat().st_size < 1000 and b"git-lfs" in file.read_bytes():
        return "it is only a pointer of Git LFS; run git lfs pull"
    return str(error).splitlines()[0]
