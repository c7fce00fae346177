"""The stored results as a template reads them. Each reading is noted, so that the page can cite it."""

import csv
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from benchmarks import table
from benchmarks.pages.sources import Source

Names = str | Sequence[str] | None  # None stands for all


@dataclass(frozen=True)
class Rows:
    """Some rows of one table. `rows.COLUMN` is an array of the values that they have, rates in percent."""

    table: str
    records: list[dict[str, Any]]
    note: Callable[[Source], None]

    def __len__(self) -> int:
        return len(self.texts("case"))

    def __getitem__(self, column: str) -> np.ndarray:
        values = np.array([float(text) for text in self.texts(column) if text not in ("", None)])
        return np.round(100 * values, 9) if column in table.RATES else values

    def texts(self, column: str) -> list[Any]:
        for row in self.records:
            self.note(Source(self.table, table.key_of(row), row["commit"], row["processor"]))
        return [row[column] for row in self.records]

    def curve_at(self, steps: int) -> np.ndarray:
        """Each run's point on its learning curve, in a sweep."""
        return np.array([dict(curve)[steps] for curve in self.texts("curve")])

    def has(self, column: str) -> bool:
        return all(row.get(column) not in ("", None) for row in self.records)

    def of(self, cases: Names = None, methods: Names = None) -> "Rows":
        """In the order of the names. A name without a row is an error."""
        records = self.records
        for column, names in {"method": methods, "case": cases}.items():
            if names is not None:
                names = [names] if isinstance(names, str) else list(names)
                if missing := set(names) - {row[column] for row in records}:
                    raise ValueError(f"{self.table} has no row with the {column} {min(missing)!r}")
                records = [row for name in names for row in records if row[column] == name]
        return replace(self, records=records)

    def where(self, mask: Sequence[bool]) -> "Rows":
        return replace(self, records=[row for row, kept in zip(self.records, mask, strict=True) if kept])

    def split(self, column: str) -> dict[str, "Rows"]:
        names = dict.fromkeys(row[column] for row in self.records)
        return {name: self.where([row[column] == name for row in self.records]) for name in names}

    def per_case(self, column: str) -> list[np.ndarray]:
        return [part[column] for part in self.split("case").values()]

    def per_method(self, column: str) -> list[np.ndarray]:
        return [part[column] for part in self.split("method").values()]

    @property
    def runs(self) -> np.ndarray:
        """The number of seeds of each case and method."""
        return np.array(
            [len(each) for part in self.split("case").values() for each in part.per_method("seed")]
        )


class Reader:
    """Reads benchmarks/results/ once for all pages, and collects the sources of what a template uses."""

    def __init__(self) -> None:
        self.sources: set[Source] = set()
        self._table, self._sweep, self._summary = map(cache, (table.stored_rows, _sweep_rows, _summary_rows))

    def rows(self, name: str, cases: Names = None, methods: Names = None) -> Rows:
        return Rows(name, self._table(name), self.sources.add).of(cases, methods)

    def sweep(self, name: str, cases: Names = None, agents: Names = None) -> Rows:
        """A case is a task, or `TASK, VALUE` if the experiment varies a setting."""
        return Rows(name, self._sweep(name), self.sources.add).of(cases, agents)

    def figures(self, name: str, group: str | None = None) -> dict[str, Any]:
        figures = table.stored_figures(name)[group] if group else table.stored_figures(name)
        self.sources.add(Source(name, (group or "", "", 0), figures["commit"], figures["processor"]))
        return figures

    def published(self, name: str, case: str, agent: str) -> dict[str, Any]:
        """A paper's figure, from the experiment's file."""
        return _experiment(name)["paper"][case][agent]

    def differs(self, name: str, case: str, agent: str) -> bool:
        """Whether our 95% intervals miss the paper's, as `armscout report` has judged."""
        experiment = _experiment(name)
        row = self._summary(name.partition("/")[0])[experiment["title"], case, agent]
        if not np.isclose(float(row["mean"]), self.sweep(name, case, agent)[experiment["measure"]].mean()):
            raise ValueError(f"the report of {name} is stale; run armscout report on its paper's folder")
        return row["agrees"] == "False"


def _experiment(name: str) -> dict[str, Any]:
    return json.loads((table.RESULTS / name / "sweep.json").read_bytes())["experiment"]


def _case(outcome: dict[str, Any]) -> str:
    return ", ".join(filter(None, [outcome["task"], outcome.get("value")]))


def _summary_rows(paper: str) -> dict[tuple[str, str, str], dict[str, str]]:
    with (table.RESULTS / paper / "summary.csv").open(encoding="utf-8", newline="") as file:
        return {(row["experiment"], _case(row), row["agent"]): row for row in csv.DictReader(file)}


def _sweep_rows(name: str) -> list[dict[str, Any]]:
    stored = table.stored_figures("sweeps").get(name, {})
    if stored.get("checksum") != table.sweep_checksum(name):
        raise ValueError(
            f"the outcomes of {name} have no commit; store them with python -m benchmarks.papers"
        )
    origins = [origin for origin in stored["origins"] for _ in range(origin["lines"])]
    outcomes = list(map(json.loads, (table.RESULTS / name / "results.jsonl").read_bytes().splitlines()))
    absent = dict.fromkeys(["error", *(column for outcome in outcomes for column in outcome)])
    rows = [
        absent | outcome | origin | {"case": _case(outcome), "method": outcome["agent"]}
        for outcome, origin in zip(outcomes, origins, strict=True)
    ]
    return sorted(rows, key=table.key_of)
