"""The cells of the columns that are used, as numbers and labels."""

import math
import re
from array import array
from dataclasses import dataclass, field
from itertools import dropwhile

import numpy as np

from armscout.recordings.table.columns import Column
from armscout.recordings.table.csv_file import CsvFile
from armscout.recordings.table.header import Header, as_number
from armscout.recordings.table.quantities import ANGLE, LABELS, SOCKET
from armscout_core.arrays import Array
from armscout_core.errors import InputError

EMPTY = "empty"
WITH_COMMA = re.compile(r"[-−+]?[\d.]*,[\d.,]+([eE][-+]?\d+)?\s*")


@dataclass
class Cells:
    """N rows. A cell that is no number is NaN, as is each of a row whose cells do not line up."""

    lines: Array  # (N,)
    values: dict[str, Array]  # by group: (N, k) in SI, with NaN for a quantity that has no column
    labels: list[str]  # if there is such a column
    label_kind: str  # socket or plane
    flaws: dict[str, str] = field(default_factory=dict)  # by group: its first cell that is no number
    warnings: list[str] = field(default_factory=list)


def read_cells(file: CsvFile, header: Header, columns: list[Column], sizes: dict[str, int]) -> Cells:
    """`sizes` says how many quantities each group has."""
    numeric = [column for column in columns if column.quantity.group not in LABELS]
    numbers = [column.number for column in numeric]
    label = next((column.number for column in columns if column not in numeric), None)
    lines, flat, labels, flaws = array("q"), array("d"), [], dict[str, str]()
    marks: dict[str, str] = {}  # where a decimal point, and a comma, were first seen
    for line, cells in dropwhile(lambda row: row.line < header.first_line, file.rows()):
        if len(cells) != header.width:
            if any(cells[header.width :]) or len(cells) <= max(numbers):
                problem = f"line {line} has {len(cells)} cells, and not {header.width}"
                flaws = {column.quantity.group: problem for column in numeric} | flaws
                cells = []
            cells = cells + [""] * (header.width - len(cells))
        texts = [cells[number] for number in numbers]
        try:
            values = list(map(float, texts))
        except ValueError:
            values = [math.nan if value is None else value for value in map(as_number, texts)]
            for column, text, value in zip(numeric, texts, values, strict=True):
                if math.isnan(value) and column.quantity.group not in flaws:
                    shown = repr(text[:40]) if text else EMPTY
                    flaws[column.quantity.group] = f"in line {line}, {header.title(column.number)} is {shown}"
            if "," not in marks and (found := next(filter(WITH_COMMA.fullmatch, texts), None)):
                marks[","] = f"{found!r} in line {line}"
        if "." not in marks and (found := next((each for each in texts if _has_point(each)), None)):
            marks["."] = f"{found!r} in line {line}"
        lines.append(line)
        flat.extend(values)
        labels += [] if label is None else [" ".join(cells[label].split())]
    if len(marks) > 1:
        raise InputError(
            f"{file.path} has numbers with a comma, as {marks[',']}, and with a point, as {marks['.']}. "
            "Save it with one decimal mark, and with no mark between thousands"
        )
    if not lines:
        raise InputError(f"{file.path} has no rows below its header")
    groups = by_group(np.reshape(flat, (len(lines), -1)), numeric, sizes)
    for group in groups.keys() - {ANGLE}:  # a logger may write columns for which it has no values
        if np.isnan(groups[group]).all() and flaws.get(group, EMPTY).endswith(EMPTY):
            del groups[group]
    return Cells(np.array(lines), groups, labels if any(labels) else [], label_kind(columns), flaws)


def label_kind(columns: list[Column]) -> str:
    return next((each.quantity.group for each in columns if each.quantity.group in LABELS), SOCKET)


def _has_point(text: str) -> bool:
    return "." in text and (as_number(text) is not None or bool(WITH_COMMA.fullmatch(text)))


def by_group(flat: Array, columns: list[Column], sizes: dict[str, int]) -> dict[str, Array]:
    groups = {each.quantity.group: np.empty(0) for each in columns}
    groups = {group: np.full((len(flat), sizes[group]), np.nan) for group in groups}
    for (quantity, _, factor), values in zip(columns, flat.T, strict=True):
        groups[quantity.group][:, quantity.place] = np.where(np.abs(values) < 1e100, values, np.nan) * factor
    return groups
