"""Renders the templates, cites each section's rows, and refuses a verdict that they do not bear out."""

import re
import traceback
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

from benchmarks import table
from benchmarks.origin import ROOT, commit_time
from benchmarks.pages import values
from benchmarks.pages.rows import Reader
from benchmarks.pages.sources import Source, source_line
from docs.blocks import filled

TEMPLATES = Path(__file__).parent / "templates"
HEADLINE, README, COMMITS = (
    Path("docs/results.md"),
    Path("README.md"),
    Path("benchmarks/results/commits.json"),
)
SUBJECTS = [Path("benchmarks/results", path.stem) for path in sorted(TEMPLATES.glob("subjects/*.j2"))]
PAGES = [HEADLINE, *SUBJECTS, README]
SECTION_END = "\0"


class PageError(Exception):
    """The stored rows do not fit a template. Each line of the message names a place in it."""


class Syntax(Extension):
    """Adds `{% check CONDITION %}`, and ends a section before each heading."""

    tags = {"check"}  # noqa: RUF012, as Jinja declares it

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"^(?=#+ )", "{{ end_section() }}", source, flags=re.MULTILINE)

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        arguments = [parser.parse_expression(), nodes.Const(parser.filename), nodes.Const(line)]
        return nodes.ExprStmt(nodes.Call(nodes.Name("check", "load"), arguments, [], None, None), lineno=line)


class Writer:
    """Gives the text that each page should have, by the stored rows."""

    def __init__(self) -> None:
        # Stored, because a copy of the source may come without its history.
        self.commit_times: dict[str, str] = table.stored_figures(COMMITS.stem)
        self._reader = reader = Reader()
        self._sections: list[set[Source]] = []
        self._failures: list[str] = []
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(TEMPLATES),
            extensions=[Syntax],
            undefined=jinja2.StrictUndefined,
            finalize=values.printed,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= values.FILTERS
        readings = reader.rows, reader.sweep, reader.figures, reader.published, reader.differs
        self._templates.globals |= values.FUNCTIONS | {each.__name__: each for each in readings}
        self._templates.globals |= {
            "check": self._check,
            "end_section": self._end_section,
            "dates": self._dates,
        }

    def text(self, page: Path) -> str:
        if page == README:
            written = (ROOT / page).read_text(encoding="utf-8")
            return filled(written, lambda name: "".join(self._render(f"blocks/{name}.md.j2")))
        name = f"{'' if page == HEADLINE else 'subjects/'}{page.name}.j2"
        sections = zip(self._render(name), self._sections, strict=True)
        text = "".join(self._cited(section, sources) for section, sources in sections).strip()
        notice = f"<!-- `make docs` writes this page from {(TEMPLATES / name).relative_to(ROOT)}. -->"
        return re.sub(r"\n{3,}", "\n\n", f"{notice}\n\n{text}\n")

    def _render(self, name: str) -> list[str]:
        self._sections, self._failures, text = [], [], ""
        self._reader.sources.clear()
        try:
            text = self._templates.get_template(name).render() + self._end_section()
        except (ValueError, LookupError, ArithmeticError, jinja2.UndefinedError) as error:
            frames = [
                each for each in traceback.extract_tb(error.__traceback__) if each.filename.endswith(".j2")
            ]
            self._failures.append(f"{frames[-1].filename}:{frames[-1].lineno}: {error}")
        if self._failures:
            raise PageError("\n".join(dict.fromkeys(self._failures)))
        return text.split(SECTION_END)[:-1]

    def _check(self, condition: Any, file: str, line: int) -> None:
        if not (np.size(condition) and np.all(condition)):
            later = Path(file).read_text(encoding="utf-8").splitlines()[line:]
            verdict = next(text for text in later if text.strip() and not text.startswith("{%"))
            self._failures.append(f"{file}:{line}: the rows do not bear out: {verdict}")

    def _end_section(self) -> str:
        self._sections.append(set(self._reader.sources))
        self._reader.sources.clear()
        return SECTION_END

    def _cited(self, section: str, sources: set[Source]) -> str:
        """The line goes under the section's last table, or else at its end."""
        if not sources:
            return section
        ends = [row.end() for row in re.finditer(r"^\|.*", section, re.MULTILINE)]
        place = ends[-1] if ends else len(section)
        return f"{section[:place]}\n\n{source_line(sources, self._time_of)}\n\n{section[place:]}"

    def _dates(self) -> str:
        """Of the commits behind all that the section has read so far."""
        days = sorted(self._time_of(source.commit)[:10] for source in self._reader.sources)
        return " to ".join(dict.fromkeys([days[0], days[-1]]))

    def _time_of(self, commit: str) -> str:
        if commit not in self.commit_times:
            self.commit_times[commit] = commit_time(commit)
        return self.commit_times[commit]
