"""`armscout report`: the tables and figures of a sweep, or of a folder of sweeps."""

import csv
import re
from io import StringIO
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
from armscout.reports.figures import as_png
from armscout.reports.saving import as_cell, place_for
from armscout_core.config.files import write_replaceable
from armscout_core.errors import InputError, printable


def report(path: Path, console: Console) -> dict[str, Any]:
    plans = [path / PLAN] if (path / PLAN).is_file() else sorted(path.glob(f"*/{PLAN}"))
    if not plans:
        raise InputError(
            f"there is no sweep or run in {path}; give the --out of armscout sweep, train or demo"
        )
    tables = [Table(SweepFolder(plan.parent)) for plan in plans]
    page, cells = [], []
    files: dict[Path, bytes] = {}
    for table in tables:
        _show(table, console)
        pictures = _placed(_draw(table))
        files |= pictures
        page += _markdown(table, [quote(str(file.relative_to(path))) for file in pictures])
        about = {"experiment": table.experiment.title, "measure": table.experiment.measure}
        cells += [about | cell._asdict() | entry.fields() for cell, entry in table.entries.items()]
    texts = _placed({path / "report.md": "\n".join(page).encode(), path / "summary.csv": _csv(cells)})
    write_replaceable(files | texts)
    return {"report": str(next(iter(texts))), "cells": cells}


def _placed(files: dict[Path, bytes]) -> dict[Path, bytes]:
    return {place_for(path, content): content for path, content in files.items()}


def _csv(cells: list[dict[str, Any]]) -> bytes:
    text = StringIO()
    writer = csv.DictWriter(text, cells[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(cell | {"experiment": as_cell(cell["experiment"])} for cell in cells)
    return text.getvalue().encode()


def _draw(table: Table) -> dict[Path, bytes]:
    if not any(entry.ours for entry in table.entries.values()):
        return {}
    figures = {
        "measure": draw_measure(table),
        "curves": draw_curves(table) if table.experiment.curve else None,
        "uncertainty": draw_uncertainty(table) if table.experiment.draws_uncertainty else None,
    }
    return {table.folder.path / f"{name}.png": as_png(each, 80) for name, each in figures.items() if each}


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
