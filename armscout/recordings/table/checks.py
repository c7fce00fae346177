"""The rows of one file that cannot be used, and the units that cannot be right."""

from dataclasses import replace

import numpy as np

from armscout.recordings.listing import listed
from armscout.recordings.table.quantities import ANGLE, COMMAND, LENGTHS, POINT
from armscout.recordings.table.table import Table, is_whole
from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.joints import IMPLAUSIBLE_OVERRUN, TURN

LONGEST_STEP = 0.5  # s between the usual two rows of a motion
LARGEST_STEP = 0.3  # rad of any joint between them
MOST_TURNS = 3  # of a joint without ends, beyond which its column is in another unit
OTHER_UNIT = 0.2  # the share of impossible values from which the unit is wrong, and not the rows
LENGTH_RATIO = 8  # of a marker's travel to the hand's, which no lever explains
SAMPLE = 1000  # rows that show a unit


def left_out(table: Table, is_bad: Array, reason: str) -> Table:
    """Without these rows, and with a warning. Most of a file cannot be bad."""
    if not (count := int(is_bad.sum())):
        return table
    path, lines = table.paths[0], listed(map(str, table.lines[is_bad]), 5)
    if count > len(table) / 2:
        raise InputError(f"{path}: {count:,} of its {len(table):,} rows cannot be used, since {reason}")
    word = table.line_word
    rows = f"{count:,} rows were left out ({word}s {lines})" if count > 1 else f"{word} {lines} was left out"
    return table[~is_bad].warned(f"{path}: {rows}, since {reason}")


def with_possible_angles(table: Table, profile: RobotProfile) -> Table:
    """A driver may wrap its angles, so a whole turn is possible for any joint."""
    ends = np.array([max(map(abs, (*(joint.range or [np.inf]), TURN))) for joint in profile.joints])
    if table.seconds is None or np.isinf(ends).all():  # in a motion, such a joint may wind on and on
        ends[np.isinf(ends)] = MOST_TURNS * TURN
    for group, angles in (ANGLE, table.angles), (COMMAND, table.commands):
        if angles is None:
            continue
        is_beyond = np.abs(angles) > ends + IMPLAUSIBLE_OVERRUN
        if len(joints := np.flatnonzero(is_beyond.mean(axis=0) > OTHER_UNIT)):
            row, name = int(is_beyond[:, joints[0]].argmax()), profile.model_names[joints[0]]
            name += group.removeprefix(ANGLE)
            raise InputError(
                f"{table.place(row)}: {name} is {angles[row, joints[0]]:g} rad, far beyond its range. "
                f"If the angles are in degrees, add --columns {group if len(joints) > 1 else name}:deg"
            )
    is_beyond = (np.abs(table.angles) - ends).max(axis=1) > IMPLAUSIBLE_OVERRUN
    return left_out(table, is_beyond, "an angle is far beyond its joint's range")


def without_zero_rows(table: Table) -> Table:
    """As a logger writes before its first state. An arm can also stand there, or pass through."""
    is_zero = np.asarray(~table.angles.any(axis=1))
    if table.seconds is not None and not is_zero.all():
        others = np.flatnonzero(~is_zero)
        after = np.searchsorted(others, np.arange(len(table)))
        sizes = np.abs(table.angles[others]).max(axis=1)
        is_zero &= (
            np.minimum(sizes[(after - 1).clip(0)], sizes[after.clip(max=len(others) - 1)]) > LARGEST_STEP
        )
    elif table.points is not None:
        is_zero &= ~table.points.any(axis=1)
    return left_out(table, is_zero, "every angle is zero")


def in_time_order(table: Table, flaw: str | None) -> Table:
    """Or else as separate poses, if its `time` is not that of a motion. `flaw` is its first bad cell."""
    if table.seconds is None:
        return table
    if why := _why_no_motion(table, table.seconds, flaw):
        return replace(table, seconds=None).warned(f"{table.paths[0]}: {why}, so its rows are separate poses")
    table = left_out(table, np.isnan(table.seconds), flaw or "the time is no number")
    assert table.seconds is not None
    ordered = table[np.unique(table.seconds, return_index=True)[1]]
    backwards = np.flatnonzero(np.diff(table.seconds) < -LONGEST_STEP)
    if len(backwards) and _travel(ordered).sum() > 2 * _travel(table).sum():
        place = table.place(backwards[0] + 1)
        raise InputError(f"{place}: the time starts again. Put each motion in a file of its own")
    if repeated := len(table) - len(ordered):
        return ordered.warned(
            f"{table.paths[0]}: {repeated:,} rows repeat an earlier time, and were left out"
        )
    return ordered


def with_seen_marker(table: Table, flaw: str | None) -> Table:
    """A tracker gives zeros for a marker that it has lost. In a motion, the joints' states stay."""
    if table.points is None or table.seconds is not None:
        return table
    table = left_out(table, ~is_whole(table.points), flaw or "x, y or z is no number")
    assert table.points is not None
    table = left_out(
        table, np.abs(table.points).max(axis=1) == 0, "x, y and z are zero, as for a hidden marker"
    )
    if table.quaternions is None:
        return table
    is_bad = ~is_whole(table.quaternions)
    if is_bad.mean() > OTHER_UNIT:
        unused = f"{int(is_bad.sum()):,} rows have no valid orientation, so only the positions are used"
        return replace(table, quaternions=None).warned(f"{table.paths[0]}: {unused}")
    return left_out(table, is_bad, "the orientation is no rotation")


def require_metres(table: Table, chain: Chain) -> None:
    """A marker on the hand travels about as far as the hand, in whatever frame it is seen."""
    if table.points is None:
        return
    seen = table[is_whole(table.points) & table.points.any(axis=1)]
    if len(seen := seen[:: len(seen) // SAMPLE + 1]) < 3:
        return
    assert seen.points is not None
    marker, hand = _spread(seen.points), _spread(chain.hands(seen.angles))
    # Where only the wrist turns, the marker travels and the hand does not.
    if marker > LENGTH_RATIO * max(hand, 0.1) or (hand > 0.02 and 0 < marker < hand / LENGTH_RATIO):
        unit = min(LENGTHS, key=lambda each: abs(np.log(marker * LENGTHS[each] / max(hand, 0.02))))
        advice = f"If x, y and z are in {unit}, add --columns {POINT}:{unit}"
        raise InputError(
            f"{table.paths[0]}: the marker's places lie {marker:.3g} m from their middle, and the hand's "
            f"{hand:.3g} m. {advice if marker > hand else 'Check the unit of x, y and z, and of the angles'}"
        )


def _why_no_motion(table: Table, seconds: Array, flaw: str | None) -> str | None:
    if np.isnan(seconds).mean() > 0.5:
        return f"its time is no number ({flaw})" if flaw else "its time is no number"
    times, rows = np.unique(seconds[~np.isnan(seconds)], return_index=True)
    if len(times) < max(2, len(table) / 20):
        return "its time hardly ever changes"
    if (step := float(np.median(np.diff(times)))) > LONGEST_STEP:
        return f"its times are {step:.3g} s apart (for another unit, add --columns time:ms or the like)"
    is_jumping = np.median(_travel(table[~np.isnan(seconds)][rows])) > LARGEST_STEP
    return "its angles jump from row to row" if is_jumping else None


def _travel(table: Table) -> Array:
    """(N - 1,) rad of the joint that turns most between two rows."""
    return np.asarray(np.abs(np.diff(np.unwrap(table.angles, axis=0), axis=0)).max(axis=1))


def _spread(points: Array) -> float:
    return float(np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1)))
