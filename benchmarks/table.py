"""The stored results: CSV tables with one row per case, method and seed, and JSON files of timings."""

import csv
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

RESULTS = Path(__file__).parent / "results"
Key = tuple[str, str, int]  # case, method, seed
Row = dict[str, str]
KEY_COLUMNS = ("case", "method", "seed")
NOT_MEASURES = (*KEY_COLUMNS, "commit", "processor", "reason", "kind", "driver")
# Stored as shares, and shown in percent.
RATES = {"success", "success_after", "success_rate", "baseline", "chance", "without_ros", "live"}
RATES |= {"within_5_cm", "estimate", "low", "high"}


def key_of(row: Row) -> Key:
    return row["case"], row["method"], int(row["seed"])


def stored_rows(name: str) -> list[Row]:
    path = RESULTS / f"{name}.csv"
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def store_rows(name: str, rows: list[Row]) -> None:
    """Replaces the table. They are sorted, so that a diff shows what changed and not what finished first."""
    path = RESULTS / f"{name}.csv"
    if not rows:
        path.unlink(missing_ok=True)
        return
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(sorted(rows, key=key_of))
    replace_file(path, text.getvalue())


def stored_figures(name: str) -> dict[str, Any]:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def store_figures(name: str, figures: dict[str, Any]) -> None:
    replace_file(RESULTS / f"{name}.json", json.dumps(figures, indent=2) + "\n")


def publish_figures(name: str, figures: dict[str, Any]) -> None:
    store_figures(name, figures)
    print(json.dumps(figures, indent=2))


def sweep_checksum(name: str) -> int:
    """Ties a stored sweep's outcomes, which name no commit, to their entry in sweeps.json."""
    return zlib.crc32((RESULTS / name / "results.jsonl").read_text(encoding="utf-8").encode())


def replace_file(path: Path, text: str) -> None:
    """In one step, so that an interruption leaves either the old file or the new."""
    draft = path.with_name(f"{path.name}.tmp")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def summary(name: str, rows: list[Row]) -> Iterator[str]:
    """Each measure's mean ± standard deviation (lowest to highest) over the runs that have it."""
    cells: dict[tuple[str, str], list[Row]] = {}
    for row in sorted(rows, key=key_of):
        cells.setdefault((row["case"], row["method"]), []).append(row)
    for (case, method), runs in cells.items():
        yield f"{name}: {case}: {method}"
        for column in runs[0]:
            if column in NOT_MEASURES:
                continue
            values = np.array([float(run[column]) for run in runs if run[column]])
            values *= 100 if column in RATES else 1
            if len(values):
                spread = f"{values.mean():.1f} ± {values.std():.1f} ({values.min():g} to {values.max():g})"
                yield f"    {column}: {spread}, {len(values)} of {len(runs)} runs"
