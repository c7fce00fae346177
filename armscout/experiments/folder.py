"""A sweep's folder: what it is to run, and the outcomes so far."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from armscout.experiments.definition import Cell, Experiment, SizeName
from armscout.experiments.trial import TrialOutcome
from armscout_core.config.files import PARTIAL, append, write_atomically
from armscout_core.config.json_files import read_lines, read_stored
from armscout_core.config.migration import FORMAT_VERSION
from armscout_core.errors import InputError
from armscout_core.learning.run_folder import LOCK_FILE, RunFolder

PLAN = "sweep.json"


class Plan(BaseModel):
    """A sweep's sweep.json: the experiment, and the settings of each cell's runs."""

    format_version: int = FORMAT_VERSION
    size: SizeName
    experiment: Experiment
    configs: dict[str, dict[str, Any]]  # by cell
    versions: dict[str, str | None]

    @property
    def eval_episodes(self) -> int:
        experiment = self.experiment
        episodes = experiment.size(self.size).eval_episodes or experiment.eval_episodes
        return episodes if experiment.measure == "success_rate" else 0

    def substance(self) -> dict[str, Any]:
        """All that decides the outcomes."""
        seeds = self.experiment.seeds_of(self.size)
        return {
            "the size": self.size,
            "the seeds": f"{seeds[0]} to {seeds[-1]}",
            "eval_episodes": self.eval_episodes,
            "curve": self.experiment.curve,
            **self.configs,
        }


class SweepFolder:
    """The files of one sweep, which one process at a time may write."""

    def __init__(self, path: Path) -> None:
        self.path, self._plan, self._results = path, path / PLAN, path / "results.jsonl"
        self._lock = RunFolder(path)

    def plan_to_run(self, asked: Plan) -> Plan:
        """Refuses a folder that holds anything else. A sweep that has begun keeps its runs' settings."""
        if not self._plan.exists():
            if self.path.exists() and (self.path.is_file() or self._holds_files()):
                raise InputError(f"{self.path} is in use, and holds no sweep; choose a new or empty folder")
            return asked
        stored = self.plan()
        is_same_file = (stored.experiment, stored.size) == (asked.experiment, asked.size)
        if not is_same_file and (
            difference := next(_differences(stored.substance(), asked.substance()), None)
        ):
            raise InputError(
                f"{self.path} holds another experiment: {difference}. Undo that, or choose another folder"
            )
        return stored.model_copy(update={"experiment": asked.experiment})

    def open(self, plan: Plan) -> None:
        """Keeps other sweeps out for as long as this object lives."""
        self._lock.claim()
        write_atomically(self._plan, plan.model_dump_json().encode() + b"\n")
        write_atomically(self._results, b"".join(_line(each) for each in self.outcomes() if not each.error))

    def plan(self) -> Plan:
        return read_stored(self._plan, Plan, "sweep")

    def outcomes(self) -> list[TrialOutcome]:
        return read_lines(self._results, TypeAdapter(TrialOutcome))

    def add(self, outcome: TrialOutcome) -> None:
        append(self._results, _line(outcome))

    def _holds_files(self) -> bool:
        names = (file.name for file in self.path.iterdir())
        return any(name != LOCK_FILE and not name.startswith(PARTIAL) for name in names)

    def run_path(self, cell: Cell, seed: int) -> Path:
        return self.path.resolve().joinpath("runs", *map(_slug, filter(None, cell)), str(seed))


def _line(outcome: TrialOutcome) -> bytes:
    return outcome.model_dump_json(exclude_defaults=True).encode() + b"\n"


def _slug(label: str) -> str:
    """Labels that differ get names that differ."""
    plain = re.sub(r"[^\w.-]+", "-", label)
    return label if plain == label else f"{plain}-{zlib.crc32(label.encode()):08x}"


def _differences(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for name in before | now:
        if name not in before or name not in now:
            yield f"{name} was {'added' if name in now else 'removed'}"
        elif isinstance(before[name], dict):
            for key, value in before[name].items():
                if now[name].get(key) != value:
                    yield f"{key} of {name} was {value}, and is now {now[name].get(key)}"
        elif before[name] != now[name]:
            yield f"{name} was {before[name]}, and is now {now[name]}"
