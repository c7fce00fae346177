"""A benchmark whose rows are independent trials, run on every core."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from benchmarks.measurement import Table, measurement
from benchmarks.table import Key

Outcome = dict[str, Any]
Trial = Callable[..., Outcome]  # takes a row's case, method and seed, and an empty folder


def measure_grids(
    benchmark: str,
    description: str | None,
    groups: Mapping[str, tuple[Trial, list[Key]]],
    *,
    timed: Iterable[str] = (),
) -> None:
    """A trial of a group that is `timed` gets the machine to itself."""
    grids = {name: grid for name, (_, grid) in groups.items()}
    with measurement(benchmark, description, list(groups), grids=grids) as tables:
        for name, table in tables.items():
            fill(table, grids[name], partial(_in_a_folder, groups[name][0]), 1 if name in timed else -1)
            table.print_summary()


def fill(table: Table, grid: list[Key], outcome_of: Callable[[Key], Outcome], jobs: int) -> None:
    """Measures the rows that the table lacks, and stores it."""
    todo = (delayed(_keyed)(outcome_of, key) for key in table.missing(grid))
    for key, outcome in Parallel(jobs, return_as="generator_unordered")(todo):
        table.add(key, outcome)
    table.publish()


def _keyed(outcome_of: Callable[[Key], Outcome], key: Key) -> tuple[Key, Outcome]:
    return key, outcome_of(key)


def _in_a_folder(trial: Trial, key: Key) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        return trial(*key, Path(folder))
