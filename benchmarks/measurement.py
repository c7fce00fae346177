"""One run of a benchmark that fills tables, from its command line to its stored results.

Rows collect under runs/benchmarks/, and replace stored ones only once a table's are all there. A run never
reads the stored rows to decide what to measure, so everything that it prints was measured by it.
"""

import argparse
import fcntl
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.origin import ROOT, origin, source_digest
from benchmarks.table import KEY_COLUMNS, Key, Row, key_of, replace_file, store_rows, stored_rows, summary

WORK = ROOT / "runs" / "benchmarks"


@dataclass(frozen=True)
class Selection:
    """The part of each table that a run measures. An empty list stands for all."""

    cases: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    seeds: int | None = None  # only the seeds below it

    def covers(self, key: Key) -> bool:
        """Whatever its seed: a condition's rows are replaced together, so no mean mixes old and new code."""
        case, method, _ = key
        return case in (self.cases or [case]) and method in (self.methods or [method])

    def measures(self, key: Key) -> bool:
        return self.covers(key) and (self.seeds is None or key[2] < self.seeds)


@dataclass(frozen=True)
class Table:
    """The rows that this run has measured for one table. Several processes may add to it at once."""

    name: str
    folder: Path  # also holds the run folders and bags behind the rows
    origin: dict[str, str]
    pool: bool = False
    selection: Selection = field(default_factory=Selection)

    @property
    def _file(self) -> Path:
        return self.folder / "rows.jsonl"

    def rows(self) -> list[Row]:
        """The complete lines: a writer may be in the middle of the last."""
        lines = self._file.read_text().split("\n")[:-1] if self._file.exists() else []
        return [json.loads(line) for line in lines]

    def missing(self, grid: Iterable[Key]) -> list[Key]:
        done = {key_of(row) for row in self.rows()}
        return [key for key in grid if self.selection.measures(key) and key not in done]

    def add(self, key: Key, outcome: dict[str, Any]) -> None:
        values = dict(zip(KEY_COLUMNS, key, strict=True)) | outcome | self.origin
        row = {column: "" if value is None else str(value) for column, value in values.items()}
        with self._file.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def drop_unfinished_line(self) -> None:
        replace_file(self._file, "".join(json.dumps(row) + "\n" for row in self.rows()))

    def empty_path(self, *parts: object) -> Path:
        """A place for a command's `--out`, cleared of whatever an interrupted attempt left there."""
        path = self.folder.joinpath(*map(str, parts))
        shutil.rmtree(path, ignore_errors=True)
        return path

    def publish(self) -> None:
        store_rows(self.name, self.rows() + [row for row in stored_rows(self.name) if self._keeps(row)])

    def _keeps(self, stored: Row) -> bool:
        # A row that names no processor may be from this one, and would then count the same run twice.
        is_pooled = self.pool and stored["processor"] not in ("", self.origin["processor"])
        return is_pooled or not self.selection.covers(key_of(stored))

    def print_summary(self) -> None:
        print("\n".join(summary(self.name, self.rows())), flush=True)


def new_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def add_groups(parser: argparse.ArgumentParser, names: Sequence[str]) -> None:
    # Before Python 3.12, `choices` refuses an empty list of positional arguments.
    def group(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"there is no {name!r}; choose from {', '.join(names)}")
        return name

    parser.add_argument("groups", nargs="*", type=group, metavar="GROUP", help=f"any of: {', '.join(names)}")


@contextmanager
def measurement(
    benchmark: str,
    description: str | None,
    names: Sequence[str],
    *,
    selectable: bool = True,
    grids: Mapping[str, list[Key]] | None = None,
) -> Iterator[dict[str, Table]]:
    """Reads the command line, and gives the tables to fill. Leaving without an error finishes the run.

    `--case` and `--method` must name a row of `grids`, or without those a stored row.
    """
    parser = _parser(description, names if selectable else [])
    arguments = parser.parse_args()
    selection, chosen = (
        Selection(arguments.case, arguments.method, arguments.seeds),
        arguments.groups or names,
    )
    if selection != Selection():
        keys = [key for name in chosen for key in (grids[name] if grids else map(key_of, stored_rows(name)))]
        _check_selection(parser, selection, keys)
    folder = WORK / benchmark
    folder.mkdir(parents=True, exist_ok=True)
    plan_file = folder / "unfinished.json"
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            parser.error("this benchmark is already running")
        if arguments.resume:
            plan = _interrupted_plan(parser, plan_file, arguments.groups, selection)
        else:
            plan = _start(plan_file, chosen, arguments.pool, selection)
        pool, selection = plan["pool"] or arguments.pool, Selection(**plan["selection"])
        tables = {
            name: Table(name, folder / name, plan["origin"], pool, selection) for name in plan["tables"]
        }
        for table in tables.values():
            table.drop_unfinished_line()
        yield tables
        plan_file.unlink()


def _parser(description: str | None, groups: Sequence[str]) -> argparse.ArgumentParser:
    parser = new_parser(description)
    parser.set_defaults(groups=[])
    if groups:
        add_groups(parser, groups)
    for column in ("case", "method"):
        text = f"measure only this {column} and keep the others' stored rows; may be repeated"
        parser.add_argument(f"--{column}", action="append", default=[], help=text)
    parser.add_argument(
        "--seeds", type=int, metavar="N", help="measure only the seeds below N, in place of all stored seeds"
    )
    parser.add_argument("--resume", action="store_true", help="continue the last run, if it was interrupted")
    parser.add_argument(
        "--pool",
        action="store_true",
        help="keep the stored rows that name another processor; only for code that has not changed",
    )
    return parser


def _check_selection(parser: argparse.ArgumentParser, selection: Selection, keys: list[Key]) -> None:
    for column, chosen in enumerate([selection.cases, selection.methods]):
        known = list(dict.fromkeys(key[column] for key in keys))
        for name in (name for name in chosen if name not in known):
            parser.error(
                f"there is no {KEY_COLUMNS[column]} {name!r}; choose from {', '.join(map(repr, known))}"
            )
    conditions = {key[:2] for key in keys if selection.covers(key)}
    if keys and not conditions:
        parser.error("no row has both that case and that method")
    for case, method in sorted(conditions - {key[:2] for key in keys if selection.measures(key)}):
        parser.error(f"{method!r} on {case!r} has no seed below {selection.seeds}; raise --seeds")


def _start(plan_file: Path, names: Sequence[str], pool: bool, selection: Selection) -> dict[str, Any]:
    plan = {"tables": list(names), "pool": pool, "selection": asdict(selection)}
    plan |= {"origin": origin(), "source": source_digest()}
    # The plan goes first and comes back last, so that it never stands beside an earlier run's rows.
    plan_file.unlink(missing_ok=True)
    for name in names:
        folder = plan_file.with_name(name)
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
    replace_file(plan_file, json.dumps(plan))
    return plan


def _interrupted_plan(
    parser: argparse.ArgumentParser, plan_file: Path, groups: list[str], selection: Selection
) -> dict[str, Any]:
    if not plan_file.exists():
        parser.error("there is no interrupted run; leave out --resume to measure")
    plan: dict[str, Any] = json.loads(plan_file.read_text())
    if groups and set(groups) != set(plan["tables"]):
        parser.error(f"the interrupted run measured {', '.join(plan['tables'])}; name those, or none")
    if selection not in (Selection(), Selection(**plan["selection"])):
        parser.error("the interrupted run had another --case, --method or --seeds; give the same, or none")
    if plan["source"] != source_digest():
        parser.error("the source has changed since the interrupted run; leave out --resume to start again")
    if plan["origin"]["processor"] != origin()["processor"]:
        parser.error(f"the interrupted run was on another processor, {plan['origin']['processor']}")
    return plan
