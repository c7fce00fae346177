"""Which of a dataset's values are the angles and the commands. `--columns` names any other."""

from pathlib import Path

from armscout.recordings.dataset.folder import ACTION, STATE, Value
from armscout.recordings.table.columns import Column, Groups, Item, find_columns
from armscout.recordings.table.header import Header
from armscout.recordings.table.quantities import ANGLE, COMMAND, HELD

OLD_PREFIX = "main_"  # of the motors' names, before LeRobot put each zero in the middle of its range


def dataset_columns(folder: Path, values: list[Value], groups: Groups, items: list[Item]) -> list[Column]:
    """A column's number is its place in `values`. Its factor is 1 unless an item gives one."""
    motors = {_motor(value): place for place, value in enumerate(values) if value.feature == STATE}
    named = {each.names for item in items if item.source is not None for each in item.quantities}
    # Under these titles the joints are found, and nothing else: a feature's x may be the model's own.
    titles = [value.title for value in values]
    for joint in (joint for joint in (*groups[ANGLE], *groups[HELD]) if joint.names not in named):
        for name in (name for name in joint.names if name in motors):
            titles[motors[name]] = name
    header = Header(titles, [""] * len(titles), len(titles), 0)
    placed = [item for item in items if item.source is not None or item.quantities[0].group != COMMAND]
    columns = find_columns(folder, header, groups, placed)

    actions = {_motor(value): place for place, value in enumerate(values) if value.feature == ACTION}
    for angle in [column for column in columns if column.quantity.group == ANGLE]:
        command, motor = groups[COMMAND][angle.quantity.place], _motor(values[angle.number])
        if command.names not in named and motor in actions:
            columns.append(Column(command, actions[motor], 1.0))
    return columns


def _motor(value: Value) -> str:
    return value.name.removesuffix(".pos").removeprefix(OLD_PREFIX)
