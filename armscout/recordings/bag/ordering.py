"""A topic's messages as one table in time order, however they were split, ordered and stamped."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from armscout.recordings.bag.contents import Layout, Rows
from armscout.recordings.series import ABSURD, EFFORT, Series
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS

REWIND = NANOSECONDS  # a lasting step back by more is a clock that restarted, and not a late message
MAX_SKEW = NANOSECONDS // 10  # between the parts of one state


class Clock:
    """Puts every topic on the joint states' time, which it makes go on where their stamps restart."""

    def __init__(self, times: Array) -> None:
        """`times` (N, 2) are when each joint state was recorded, and its stamp."""
        heard, stamps = times[np.argsort(times[:, 0], kind="stable")].T
        # A simulation may start at zero, and a driver may stamp nothing.
        self.is_stamped = bool(np.count_nonzero(stamps) > len(stamps) / 2)
        self._heard, stamps = (heard[stamps > 0], stamps[stamps > 0]) if self.is_stamped else (heard, heard)
        falls = [
            row
            for row in np.flatnonzero(np.diff(stamps) < -REWIND) + 1
            if np.median(stamps[row : row + 5]) < np.median(stamps[max(row - 5, 0) : row]) - REWIND
        ]
        self.restarts = self._heard[falls]
        pauses = [
            stamps[row - 1] - stamps[row] + max(self._heard[row] - self._heard[row - 1], 1) for row in falls
        ]
        self._shifts, self._stamps = np.cumsum([0, *pauses]), stamps

    def place(self, heard: Array, stamps: Array) -> Array:
        """A zero stamp is worked out from the last joint state that was recorded before it."""
        last = np.maximum(np.searchsorted(self._heard, heard, side="right") - 1, 0)
        guessed = self._stamps[last] + heard - self._heard[last]
        if self.is_stamped:  # simulated time may stand still, and may start at zero
            following = np.append(self._stamps[1:], guessed.max(initial=0))[last]
            guessed = np.minimum(guessed, np.maximum(self._stamps[last], following))
            guessed[(heard < self._heard[0]) & (self._stamps[0] < REWIND)] = 0
        known = np.where((stamps > 0) & self.is_stamped, stamps, guessed)
        return np.asarray(known + self._shifts[np.searchsorted(self.restarts, heard, side="right")])


def in_order(
    times: Array, values: Array, clock: Clock, flaws: Counter[str], keep_last: bool = False
) -> Series:
    """Of the messages with one stamp, the first stays. With `keep_last`, the values are the last one's."""
    arrival = np.argsort(times[:, 0], kind="stable")
    stamps = clock.place(*times[arrival].T)
    flaws["out_of_order"] += int((stamps < np.maximum.accumulate(stamps)).sum())
    order = np.argsort(stamps, kind="stable")
    stamps, rows = stamps[order], arrival[order]
    first = np.flatnonzero(np.diff(stamps, prepend=stamps[:1] - 1))
    flaws["repeated"] += len(stamps) - len(first)
    kept = np.append(first[1:], len(stamps))[: len(first)] - 1 if keep_last else first
    return Series(stamps[first], times[rows[first], 0], values[rows[kept]])


def joint_series(
    messages: Mapping[Layout, Rows], names: Sequence[str], fields: Sequence[int], clock: Clock
) -> tuple[Series, Counter[str]]:
    """Values (N, fields, names), and counts of what was wrong. Only the first field must be there.

    Where publishers each send some joints, the one with the most sets the times.
    """
    flaws: Counter[str] = Counter()
    sound = [layout for layout in messages if is_sound(layout, fields[0])]
    for layout in messages.keys() - set(sound):
        flaws["malformed"] += len(messages[layout].times) // 2 * (not set(names).isdisjoint(layout.names))
    publishers: dict[tuple[Layout, ...], list[str]] = defaultdict(list)
    for name in names:
        publishers[tuple(layout for layout in sound if name in layout.names)].append(name)
    nothing = Series.empty(len(fields), len(names))
    if () in publishers:
        return nothing, flaws
    parts = []
    for layouts, own in publishers.items():
        tables = [_columns(layout, messages[layout], own, fields) for layout in layouts]
        times, values = tables[0] if len(tables) == 1 else map(np.concatenate, zip(*tables, strict=True))
        if not (is_finite := (np.abs(values[:, 0]) < ABSURD).all(axis=1)).all():
            flaws["malformed"] += int((~is_finite).sum())
            times, values = times[is_finite], values[is_finite]
        if not len(times):
            return nothing, flaws
        parts.append((own, in_order(times, values, clock, flaws, keep_last=fields[0] == EFFORT)))
    lead = max(parts, key=lambda part: (len(part[0]), len(part[1])))[1]
    if len(parts) == 1:
        return lead, flaws
    whole, is_whole = np.empty((len(lead), len(fields), len(names))), np.ones(len(lead), dtype=bool)
    for own, part in parts:
        rows, is_near = part.find(lead.stamps, max(MAX_SKEW, int(np.median(np.diff(part.stamps, prepend=0)))))
        whole[..., [names.index(name) for name in own]] = part.values[rows]
        is_whole &= is_near
    flaws["malformed"] += int((~is_whole).sum())
    return Series(lead.stamps, lead.heard, whole)[is_whole], flaws


def is_sound(layout: Layout, field: int) -> bool:
    return 0 < layout.sizes[field] == len(layout.names) == len(set(layout.names))


def _columns(layout: Layout, rows: Rows, names: Sequence[str], fields: Sequence[int]) -> tuple[Array, Array]:
    times, flat = rows.arrays()
    columns = np.array([layout.names.index(name) for name in names])
    values = np.full((len(times), len(fields), len(names)), np.nan)
    for index, field in enumerate(fields):
        if is_sound(layout, field):
            values[:, index] = flat[:, sum(layout.sizes[:field]) + columns]
    return times, values
