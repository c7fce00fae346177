"""A CSV file's rows as text, each with the number of its line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from armscout_core.errors import InputError

MAX_ROWS = 1_000_000  # in all the files of one command: 17 minutes at 1 kHz
MAX_BYTES = 2**30
HEAD_ROWS, HEAD_BYTES = 100, 2**18  # in which the header and the delimiter must show
DELIMITERS = "\t;|, "  # commas and spaces come last, since they also stand in numbers and names
BLOCK = 2**22  # bytes


class Row(NamedTuple):
    """The cells of a row that is not blank."""

    line: int
    cells: list[str]


class CsvFile:
    """A text file of rows, with the delimiter that its numbers have."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            start = file.read(HEAD_BYTES).decode("utf-8-sig", "replace")
        if "\0" in start[:1000]:
            raise InputError(f"{path} is neither a bag nor a table in UTF-8. Save a table as CSV in UTF-8")
        if not (lines := [line for line in start.splitlines() if line.strip()][:HEAD_ROWS]):
            raise InputError(f"{path} is empty")
        sniffer = csv.Sniffer()
        sniffer.preferred = list(DELIMITERS)
        try:
            self.delimiter = sniffer.sniff(_typical(lines)[:2000], DELIMITERS).delimiter
        except csv.Error:
            raise InputError(f"{path} is neither a bag nor a table: its lines have no columns") from None
        self.head = list(islice(self.rows(), HEAD_ROWS))

    def rows(self) -> Iterator[Row]:
        with self.path.open(encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            reader = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            line = 1
            try:
                for cells in reader:
                    if any(cells):
                        yield Row(line, cells)
                    line = reader.line_num + 1
            except csv.Error as error:
                raise InputError(f"{self.path}, line {line}: it is no row of a table ({error})") from error


def require_few_rows(paths: list[Path]) -> None:
    """Counts the ends of lines, which takes a hundredth of the time that reading them would."""
    count = 0
    for path in paths:
        if not path.is_file():
            raise InputError(f"there is no table at {path}")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB; give a part of it"
            )
        with path.open("rb") as file:
            while block := file.read(BLOCK):
                count += block.count(b"\n") or block.count(b"\r")
                if count > MAX_ROWS + len(paths):  # each may have a header
                    raise InputError(f"{path} takes the rows past the limit of {MAX_ROWS:,}; give fewer")


def _typical(lines: list[str]) -> str:
    """One with the most usual punctuation, from below any title. A ragged line would mislead the sniffer."""
    shapes = {line: re.sub(f"[^{DELIMITERS}]", "", line) for line in lines[len(lines) // 2 :]}
    counts = Counter(shapes.values())
    return max(shapes, key=lambda line: (counts[shapes[line]], len(shapes[line])))
