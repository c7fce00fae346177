"""Any recording, by what its path holds: a bag, a table or a LeRobot dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from armscout.recordings.bag import contents
from armscout.recordings.bag.reader import read_bag
from armscout.recordings.dataset.folder import is_dataset
from armscout.recordings.recording import Recording
from armscout.recordings.series import EFFORT, Series
from armscout.recordings.table.motion import as_recording
from armscout.recordings.table.reader import read_tables
from armscout.recordings.table.table import PAUSE, Table
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS

JOINED = "states", "applied", "reference", "practice_goals", "rewards"  # the series that a calibration uses


def is_bag(path: Path) -> bool:
    """Any folder but a dataset's is taken for one."""
    return contents.is_bag(path) and not is_dataset(path)


def read_data(
    paths: list[Path],
    profile: RobotProfile | None,
    columns: str | None = None,
    topic: str | None = None,
    hand_topic: str | None = None,
) -> Recording | Table:
    """A motion, or a table of separate poses. Several motions follow one another."""
    for place, path in enumerate(paths):
        if not path.exists():
            raise InputError(f"there is no table and no bag at {path}")
        if any(map(path.samefile, paths[:place])):
            raise InputError(f"{path} is given twice")
    bags, tables = [path for path in paths if is_bag(path)], [path for path in paths if not is_bag(path)]
    if bags and tables:
        raise InputError(f"{bags[0]} is a bag, and {tables[0]} is not; give bags or tables, but not both")
    if bags:
        if columns:
            raise InputError(f"--columns is for a table, and {bags[0]} is a bag")
        return _joined([read_bag(path, topic, profile, hand_topic=hand_topic) for path in bags])
    if topic or hand_topic:
        raise InputError(f"--{'topic' if topic else 'hand-topic'} is for a bag, and {tables[0]} is not one")
    if profile is None and is_dataset(tables[0]):
        raise InputError(f"{tables[0]} is a LeRobot dataset; give the arm's model with --robot")
    if profile is None:
        raise InputError(f"{tables[0]} is not a bag. If it is a table, give the arm's model with --robot")
    table = read_tables(tables, profile, columns)
    return table if table.seconds is None else as_recording(table, profile)


def scale_efforts(recording: Recording, units: str | None) -> None:
    """In place. `units` is the text of `--effort-unit`: N·m for each unit, for all joints or for each."""
    if units is None:
        return
    count = len(recording.names)
    try:
        factors = np.array(units.split(","), float)
    except ValueError:
        factors = np.zeros(0)
    if len(factors) not in (1, count) or not (np.isfinite(factors) & (factors != 0)).all():
        raise InputError(f"--effort-unit cannot be {units!r}: give one number or {count}, and none that is 0")
    recording.states.values[:, EFFORT] *= factors


def _joined(recordings: list[Recording]) -> Recording:
    first, *later = recordings
    for each in later:
        if each.names != first.names:
            raise InputError(f"{each.source.path} is of an arm with other joints than {first.source.path}")
        if (bool(each.hand.series), each.hand.is_in_base) != (bool(first.hand.series), first.hand.is_in_base):
            raise InputError(f"{each.source.path} and {first.source.path} do not track the hand alike")
        shift = int(first.states.stamps[-1] + PAUSE * NANOSECONDS - each.states.stamps[0])
        series = {name: _after(getattr(first, name), getattr(each, name), each, shift) for name in JOINED}
        hand = first.hand
        if hand.series and each.hand.series:
            hand = hand._replace(series=_after(hand.series, each.hand.series, each, shift))
        first = replace(
            first,
            **series,  # type: ignore[arg-type]
            is_differenced=np.vstack([first.is_differenced, each.is_differenced]),
            hand=hand,
            events=[*first.events, *(replace(event, stamp=event.stamp + shift) for event in each.events)],
            warnings=[*first.warnings, *(f"{each.source.path}: {text}" for text in each.warnings)],
        )
    return first


def _after(earlier: Series, later: Series, source: Recording, shift: int) -> Series:
    """`later` is a signal of `source`, which moves by `shift` ns."""
    start = source.states.stamps[0]
    later = later[later.stamps >= start]
    later = Series(later.stamps + shift, later.heard + shift, later.values)
    if not (parts := [each for each in (earlier[earlier.stamps < start + shift], later) if len(each)]):
        return earlier
    return Series(*(np.concatenate([getattr(each, name) for each in parts]) for name in vars(earlier)))
