"""A benchmark's results as a CSV file with one row per case, method and seed."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

RESULTS = Path(__file__).parent / "results"
Key = tuple[str, str, int]  # case, method, seed
RATES = ("success", "chance", "without_ros")


def read_rows(name: str) -> list[dict[str, str]]:
    path = RESULTS / f"{name}.csv"
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def missing(name: str, grid: list[Key]) -> list[Key]:
    done = {(row["case"], row["method"], int(row["seed"])) for row in read_rows(name)}
    return [key for key in grid if key not in done]


def append_row(name: str, key: Key, outcome: dict[str, Any]) -> None:
    row = dict(zip(("case", "method", "seed"), key, strict=True)) | outcome
    with (RESULTS / f"{name}.csv").open("a") as file:
        writer = csv.DictWriter(file, row, lineterminator="\n")
        if file.tell() == 0:
            writer.writeheader()
        writer.writerow(row)


def summary(name: str) -> Iterator[str]:
    """Each measure's mean ± standard deviation (lowest to highest) over the seeds that have it."""
    cells: dict[tuple[str, str], list[dict[str, str]]] = {}
    for row in read_rows(name):
        cells.setdefault((row.pop("case"), row.pop("method")), []).append(row)
    for (case, method), rows in cells.items():
        yield f"{name}: {case}: {method}"
        for column in list(rows[0])[1:]:
            values = np.array([float(row[column]) for row in rows if row[column]])
            values *= 100 if column in RATES else 1
            if len(values):
                spread = f"{values.mean():.1f} ± {values.std():.1f} ({values.min():g} to {values.max():g})"
                yield f"    {column}: {spread}, {len(values)} of {len(rows)} seeds"
