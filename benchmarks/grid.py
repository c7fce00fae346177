"""A benchmark whose rows are independent trials, run on every core."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from benchmarks.measurement import Table, measurement
from benchmarks.table import Key

Trial = Callable[..., dict[str, Any]]  # takes a row's case, method and seed, and an empty folder


def measure_grids(
    benchmark: str,
    description: str | None,
    groups: Mapping[str, tuple[Trial, list[Key]]],
    summarise: Callable[[Table], None] = Table.print_summary,
) -> None:
    with measurement(benchmark, description, list(groups)) as tables:
        for name, table in tables.items():
            trial, grid = groups[name]
            todo = (delayed(_measure)(trial, key) for key in table.missing(grid))
            for key, outcome in Parallel(-1, return_as="generator_unordered")(todo):
                table.add(key, outcome)
            table.publish()
            summarise(table)


def _measure(trial: Trial, key: Key) -> tuple[Key, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        return key, trial(*key, Path(folder))
