"""CSV files or LeRobot datasets in, one `Table` out."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from armscout.recordings.dataset.folder import is_dataset
from armscout.recordings.dataset.reader import read_dataset
from armscout.recordings.listing import listed
from armscout.recordings.table import checks
from armscout.recordings.table import quantities as holds
from armscout.recordings.table.cells import Cells, read_cells
from armscout.recordings.table.columns import Groups, Item, find_columns, parse_items
from armscout.recordings.table.csv_file import MAX_ROWS, CsvFile, require_few_rows
from armscout.recordings.table.header import find_header
from armscout.recordings.table.orientations import with_orientations
from armscout.recordings.table.table import PAUSE, Table, is_whole
from armscout_core.description.model import held_joints
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm

STILL = 0.001  # m or rad, by which a joint that is taken as rigid may move
KINDS = {
    "seconds": "a time",
    "points": "x, y and z",
    "labels": "sockets or planes",
}  # that all files must share


def read_tables(paths: list[Path], profile: RobotProfile, columns: str | None = None) -> Table:
    """`columns` is the text of `--columns`. A file of nothing but angles is the poses of one socket."""
    groups = holds.quantities(profile, held_joints(profile.model, profile.model_names))
    items = parse_items(columns, groups)
    require_few_rows([path for path in paths if not is_dataset(path)])
    arm, tables = Arm(profile), []
    for path in paths:
        tables.append((_read_dataset if is_dataset(path) else _read_csv)(path, arm, groups, items))
        if sum(map(len, tables)) > MAX_ROWS + len(paths):
            raise InputError(f"{path} takes the rows past the limit of {MAX_ROWS:,}; give fewer")
    table = _joined(tables)
    return table if table.seconds is not None else _without_lone_poses(_without_repeats(table))


def _read_csv(path: Path, arm: Arm, groups: Groups, items: list[Item]) -> Table:
    file, profile = CsvFile(path), arm.profile
    header = find_header(file, {*profile.model_names, *profile.joint_names})
    columns = find_columns(path, header, groups, items)
    cells = read_cells(file, header, columns, {group: len(own) for group, own in groups.items()})
    used = {column.number for column in columns}
    unused = [header.title(number) for number in range(header.width) if number not in used]
    table = with_orientations(_as_table(path, cells, unused), cells.values, arm.chain)
    if cells.values.keys() == {holds.ANGLE} and not cells.labels and (not unused or not header.titles):
        table = replace(table, labels=np.zeros(len(table), int), label_names=[str(path)])
    return _checked(table, cells, arm, groups)


def _read_dataset(path: Path, arm: Arm, groups: Groups, items: list[Item]) -> Table:
    cells = read_dataset(path, arm.profile, groups, items)
    table = replace(_as_table(path, cells, []), line_word="frame")
    return _checked(with_orientations(table, cells.values, arm.chain), cells, arm, groups)


def _checked(table: Table, cells: Cells, arm: Arm, groups: Groups) -> Table:
    _require_held_still(table.paths[0], cells, groups)
    flaws, profile = cells.flaws, arm.profile
    table = checks.left_out(table, ~is_whole(table.angles), flaws.get(holds.ANGLE, "an angle is not finite"))
    if table.labels is not None:
        table = checks.left_out(table, table.labels < 0, f"the {table.label_kind} has no label")
    table = checks.with_possible_angles(checks.without_zero_rows(table), profile)
    table = checks.with_seen_marker(
        checks.in_time_order(table, flaws.get(holds.TIME)), flaws.get(holds.POINT)
    )
    checks.require_metres(table, arm.chain)
    return table


def _as_table(path: Path, cells: Cells, unused: list[str]) -> Table:
    values = cells.values
    names = {label: place for place, label in enumerate(dict.fromkeys(filter(None, cells.labels)))}
    if cells.labels and holds.POINT in values:
        raise InputError(
            f"{path} has both {cells.label_kind}s and a tracker's x, y and z. "
            f"Leave one out, with --columns {cells.label_kind}= or --columns {holds.POINT}="
        )
    return Table(
        [path],
        np.zeros(len(cells.lines), int),
        cells.lines,
        values[holds.ANGLE],
        seconds=values[holds.TIME][:, 0] if holds.TIME in values and not cells.labels else None,
        velocities=values.get(holds.VELOCITY),
        efforts=values.get(holds.EFFORT),
        commands=values.get(holds.COMMAND),
        points=values.get(holds.POINT),
        labels=np.array([names.get(label, -1) for label in cells.labels]) if cells.labels else None,
        label_names=list(names),
        label_kind=cells.label_kind,
        unused=unused,
        warnings=[f"{path}: {text}" for text in cells.warnings],
    )


def _require_held_still(path: Path, cells: Cells, groups: Groups) -> None:
    for joint, values in zip(groups[holds.HELD], cells.values.get(holds.HELD, np.empty(0)).T, strict=False):
        if len(known := values[np.isfinite(values)]) and np.ptp(known) > STILL:
            raise InputError(
                f"{path}: {joint.names[0]} moves, but is not one of the arm's revolute joints, "
                "and so is taken as rigid. Give only rows in which it stands still"
            )


def _joined(tables: list[Table]) -> Table:
    """Labels hold across the files, and each motion follows the one before. Only what all have stays."""
    first, names = tables[0], list(dict.fromkeys(name for table in tables for name in table.label_names))
    if len(tables) == 1:
        return first
    parts, start, places = [], 0.0, {name: place for place, name in enumerate(names)}
    for number, table in enumerate(tables):
        part = table.arrays() | {"files": table.files + number}
        for kind in (kind for kind in KINDS if (kind in part) != (kind in first.arrays())):
            one, other = (table, first) if kind in part else (first, table)
            raise InputError(f"{one.paths[0]} has {KINDS[kind]} and {other.paths[0]} has not; give one kind")
        if table.label_kind != first.label_kind:
            raise InputError(
                f"{table.paths[0]} has {table.label_kind}s and {first.paths[0]} has not; give one kind"
            )
        if table.labels is not None:
            part["labels"] = np.array([places[name] for name in table.label_names])[table.labels]
        if table.seconds is not None:
            part["seconds"] = table.seconds - table.seconds[0] + start
            start = part["seconds"][-1] + PAUSE
        parts.append(part)
    shared = set.intersection(*map(set, parts))
    arrays: dict[str, Any] = {name: np.concatenate([part[name] for part in parts]) for name in shared}
    warnings = [warning for table in tables for warning in table.warnings]
    warnings += [
        f"only some of the files have {name}, so those are not used"
        for name in sorted(set.union(*map(set, parts)) - shared)
    ]
    paths = [table.paths[0] for table in tables]
    described: dict[str, Any] = {name: getattr(first, name) for name in ("label_kind", "unused", "line_word")}
    return Table(paths, **arrays, **described, label_names=names, warnings=warnings)


def _without_repeats(table: Table) -> Table:
    """A copy of a pose would pass for new evidence, and would be tested by a fit to its original."""
    measured = [] if table.points is None else [table.points]
    rows = np.sort(np.unique(np.hstack([table.angles, *measured]) + 0.0, axis=0, return_index=True)[1])
    if repeats := len(table) - len(rows):
        first = table.place(int(np.setdiff1d(np.arange(len(table)), rows)[0]))
        table = table[rows].warned(f"{repeats:,} of the rows repeat others and were left out, first {first}")
    return table


def _without_lone_poses(table: Table) -> Table:
    """One pose in a socket or on a plane says nothing, and its label is likely to be a slip."""
    if table.labels is None:
        return table
    is_lone = np.bincount(table.labels)[table.labels] == 1
    if is_lone.all():
        raise InputError(
            f"{table.paths[0]}: no {table.label_kind} has two poses that differ; each needs several"
        )
    present, labels = np.unique(table.labels[~is_lone], return_inverse=True)
    if is_lone.any():
        names = listed(repr(table.label_names[each]) for each in table.labels[is_lone])
        table = table.warned(f"left out, for having only one pose: the {table.label_kind} {names}")
    return replace(table[~is_lone], labels=labels, label_names=[table.label_names[each] for each in present])
