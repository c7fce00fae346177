"""A sweep's folder: what it is to run, and the outcomes so far."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from armscout.experiments.definition import Cell, Experiment, SizeName
from armscout.experiments.trial import TrialOutcome
from armscout_core.config.files import PARTIAL, naming_file, write_atomically
from armscout_core.errors import InputError, refuse_newer
from armscout_core.learning.run_folder import LOCK_FILE, RunFolder

FORMAT_VERSION = 1
PLAN = "sweep.json"


class Plan(BaseModel):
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
    def __init__(self, path: Path) -> None:
        self.path, self._plan, self._results = path, path / PLAN, path / "results.jsonl"
        self._lock = RunFolder(path)

    def check(self, plan: Plan) -> None:
        """Refuses a folder that holds anything but this sweep."""
        if not self._plan.exists():
            if self.path.exists() and (self.path.is_file() or self._holds_files()):
                raise InputError(f"{self.path} is in use, and holds no sweep; choose a new or empty folder")
        elif difference := next(_differences(self.plan().substance(), plan.substance()), None):
            raise InputError(
                f"{self.path} holds another experiment: {difference}. Undo that, or choose another folder"
            )

    def open(self, plan: Plan) -> None:
        """Keeps other sweeps out for as long as this object lives."""
        self._lock.claim()
        if self._plan.exists():
            plan = plan.model_copy(update={"versions": self.plan().versions})
        write_atomically(self._plan, plan.model_dump_json().encode() + b"\n")
        write_atomically(self._results, b"".join(_line(each) for each in self.outcomes() if not each.error))

    def plan(self) -> Plan:
        try:
            fields = json.loads(self._plan.read_bytes())
            refuse_newer(self._plan, fields["format_version"], FORMAT_VERSION)
            return Plan.model_validate(fields)
        except (json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError) as error:
            raise InputError(f"{self._plan} is damaged") from error

    def outcomes(self) -> list[TrialOutcome]:
        """The complete lines; a writer may be in the middle of the last."""
        lines = self._results.read_bytes().split(b"\n")[:-1] if self._results.exists() else []
        try:
            return [TrialOutcome.model_validate_json(line) for line in lines if line.strip()]
        except ValidationError as error:
            raise InputError(f"{self._results} is damaged: {error.errors()[0]['msg']}") from error

    def add(self, outcome: TrialOutcome) -> None:
        with naming_file(self._results), self._results.open("ab") as file:
            file.write(_line(outcome))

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
        elif isinstance(before[name], dict):  # a later release may have more keys
            for key, value in before[name].items():
                if now[name].get(key, value) != value:
                    yield f"{key} of {name} was {value}, and is now {now[name][key]}"
        elif before[name] != now[name]:
            yield f"{name} was {before[name]}, and is now {now[name]}"
