"""Any result in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from armscout_core.errors import printable

QUESTION_WIDTH, LEAST_LABEL_WIDTH = 20, 11


class Answer(NamedTuple):
    """A question that a report opens with, and its answer."""

    question: str
    grade: str  # yes, partly, no or unknown
    word: str  # for that grade
    reason: str


@dataclass(frozen=True)
class Report:
    """A title, the verdict if there is one, and then lines under their labels."""

    title: str
    rows: Mapping[str, Sequence[str]]
    answers: Sequence[Answer] = ()

    def as_text(self) -> str:
        verdict = [
            f"  {each.question:<{QUESTION_WIDTH}} {each.word}: {each.reason}." for each in self.answers
        ]
        width = max([LEAST_LABEL_WIDTH, *map(len, self.rows)])
        lines = [
            f"  {label * (index == 0):<{width}} {text}"
            for label, texts in self.rows.items()
            for index, text in enumerate(texts)
        ]
        return "\n".join(map(printable, [self.title, *verdict, *[""] * bool(verdict), *lines]))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def at_most(count: int, lines: list[str]) -> list[str]:
    return lines[:count] + [f"and {len(lines) - count} more"] * (len(lines) > count)


def millimetres(metres: float) -> str:
    size = 1000 * metres
    return f"{size:.{2 if size < 3 else 1 if size < 30 else 0}f} mm"
