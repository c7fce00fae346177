"""`armscout report`: the tables and figures of a sweep, or of a folder of sweeps."""

import csv
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import rich.table
from rich.console import Console
from rich.text import Text

from armscout.experiments.figures import draw_curves, draw_measure
from armscout.experiments.folder import PLAN, SweepFolder
from armscout.experiments.table import Table
from armscout.experiments.uncertainty import draw_uncertainty
from armscout_core.errors import InputError, printable


def report(path: Path, console: Console) -> dict[str, Any]:
    plans = [path / PLAN] if (path / PLAN).is_file() else sorted(path.glob(f"*/{PLAN}"))
    if not plans:
        raise InputError(
            f"there is no sweep or run in {path}; give the --out of armscout sweep, train or demo"
        )
    tables = [Table(SweepFolder(plan.parent)) for plan in plans]
    page, cells = [], []
    for table in tables:
        _show(table, console)
        page += _markdown(table, [quote(str(file.relative_to(path))) for file in _draw(table)])
        about = {"experiment": table.experiment.title, "measure": table.experiment.measure}
        cells += [about | cell._asdict() | entry.fields() for cell, entry in table.entries.items()]
    (path / "report.md").write_text("\n".join(page), encoding="utf-8")
    with (path / "summary.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, cells[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(cell | {"experiment": _as_cell(cell["experiment"])} for cell in cells)
    return {"report": str(path / "report.md"), "cells": cells}


def _draw(table: Table) -> list[Path]:
    if not any(entry.ours for entry in table.entries.values()):
        return []
    figures = {
        "measure": draw_measure(table),
        "curves": draw_curves(table) if table.experiment.curve else None,
        "uncertainty": draw_uncertainty(table) if table.experiment.draws_uncertainty else None,
    }
    files = {table.folder.path / f"{name}.png": figure for name, figure in figures.items() if figure}
    for file, figure in files.items():
        figure.savefig(file, dpi=80)
    return list(files)


def _markdown(table: Table, pictures: list[str]) -> list[str]:
    header, *rows = [
        "| " + " | ".join("<br>".join(map(_as_text, lines)) for lines in row) + " |" for row in table.rows()
    ]
    rule = "|---" * (1 + len(table.agents)) + "|"
    images = [f"![{Path(picture).stem}]({picture})\n" for picture in pictures]
    return [
        f"## {_as_text(table.experiment.title)}\n",
        _as_text(table.legend()),
        "",
        header,
        rule,
        *rows,
        "",
        *images,
    ]


def _as_cell(text: str) -> str:
    """A spreadsheet would run what starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*<|&$~]|\b_|\](?=\())", r"\\\1", printable(text))


def _show(table: Table, console: Console) -> None:
    header, *rows = [[Text("\n".join(map(printable, lines))) for lines in row] for row in table.rows()]
    shown = rich.table.Table(
        title=Text(table.experiment.title), caption=Text(printable(table.legend())), show_lines=True
    )
    for name in header:
        shown.add_column(name, overflow="fold")
    for row in rows:
        shown.add_row(*row)
    console.print(shown)
