"""Finding a table's header among its first rows, with any units that it states."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase

from armscout.recordings.table.csv_file import CsvFile, Row
from armscout.recordings.table.quantities import UNITS
from armscout_core.errors import InputError

WITH_UNIT = re.compile(rf"(.+?) *[(\[](.+)[)\]]|(.+)[_ ]({'|'.join(UNITS)})")  # x (mm), x [mm] or x_mm


@dataclass(frozen=True)
class Header:
    """The titles of a file's columns. A file without a header has none."""

    titles: list[str]
    units: list[str]  # for each column; empty where none is stated
    width: int
    first_line: int  # of the rows below it

    def named(self, name: str) -> list[int]:
        """The columns of this very title, or else of one that differs in its case or its unit."""
        exact = [column for column, title in enumerate(self.titles) if title == name]
        return exact or [
            column for column, title in enumerate(self.titles) if _bare(title) == name.casefold()
        ]

    def matching(self, pattern: str) -> list[int]:
        titles = enumerate(map(str.casefold, self.titles))
        return [column for column, title in titles if fnmatchcase(title, pattern.casefold())]

    def title(self, column: int) -> str:
        return (self.titles and self.titles[column]) or f"column {column + 1}"


def find_header(file: CsvFile, joints: Collection[str]) -> Header:
    """Below any lines of title. `joints` are the names that it is likely to have."""
    rows = [Row(row.line, _without_comment_mark(row.cells, file.delimiter)) for row in file.head]
    wanted = {name.casefold() for name in joints}

    def known(row: Row) -> int:
        return len(wanted.intersection(map(_bare, row.cells)))

    def is_numbers(row: Row) -> bool:
        # A model may name its joints by numbers.
        count = sum(is_number(cell) and cell not in wanted for cell in row.cells)
        return count >= min(len(joints), _filled(row) / 2) and 2 * _filled(row) >= _filled(typical)

    typical = sorted(rows or [Row(0, [])], key=_filled)[len(rows) // 2]
    first = next((place for place, row in enumerate(rows) if is_numbers(row)), None)
    above = [row for row in rows[:first] if known(row) or _filled(row) >= _filled(typical)]
    if not above:
        if first is None:
            raise InputError(f"{file.path} has no rows of numbers")
        return Header([], [""] * _width(typical), _width(typical), rows[first].line)
    row = max(above, key=lambda each: (known(each), _filled(each)))
    titles = row.cells[: _width(row)]
    units, line = [_unit(title) for title in titles], row.line
    for below in rows[rows.index(row) + 1 : first][:1]:
        stated = [cell.strip("()[]") for cell in below.cells] + [""] * len(titles)
        if any(unit in UNITS for unit in stated):
            units, line = (
                [own or unit.strip("-") for own, unit in zip(units, stated, strict=False)],
                below.line,
            )
    return Header(titles, units, len(titles), line + 1)


def is_number(cell: str) -> bool:
    return as_number(cell) is not None


def as_number(cell: str) -> float | None:
    """With a decimal point or comma, and either minus sign."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _without_comment_mark(cells: list[str], delimiter: str) -> list[str]:
    """NumPy writes `# ` before a header, and `rostopic echo` a `%`."""
    first, *rest = (cell.strip() for cell in cells)
    first = first.lstrip("#% ")
    return [first, *rest] if first or delimiter != " " else rest


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _width(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row.cells) if cell), default=0)


def _bare(title: str) -> str:
    match = WITH_UNIT.fullmatch(title)
    return (match[1] or match[3] if match else title).casefold()


def _unit(title: str) -> str:
    match = WITH_UNIT.fullmatch(title)
    return (match[2] or match[4]).strip() if match else ""
