"""Filters for what misbehaving publishers put on a joint-state topic: false motion, and frozen stamps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from armscout.recordings.bag.contents import Layout, Rows
from armscout.recordings.bag.ordering import is_sound
from armscout.recordings.series import ABSURD, POSITION, VELOCITY
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS

Messages = dict[Layout, Rows]
DISAGREEMENT = 0.1  # rad
LEAP = 0.3  # rad from one message to the next, and straight back
NEAR = NANOSECONDS // 4  # between two messages of one publisher, for another's to lie among them
LEAST = 3  # messages that make a pattern


@dataclass(frozen=True)
class Publisher:
    """Messages that seem to be one publisher's. A bag does not say who sent which."""

    heard: Array  # (N,) ns, rising
    angles: Array  # (N, joints)
    rows: Array  # (N, 2): the index of each one's layout, and its row there
    has_velocities: bool

    def __getitem__(self, chosen: Array) -> "Publisher":
        return Publisher(self.heard[chosen], self.angles[chosen], self.rows[chosen], self.has_velocities)

    def merit(self) -> tuple[bool, bool, bool, int]:
        """A placeholder, such as joint_state_publisher, sends constant angles and no velocities."""
        return (
            bool(np.ptp(self.angles, axis=0).any()),
            bool(self.angles.any()),
            self.has_velocities,
            len(self.heard),
        )

    def contradicts(self, other: "Publisher") -> bool:
        after = np.searchsorted(other.heard, self.heard).clip(1, len(other.heard) - 1)
        before, then = other.heard[after - 1], other.heard[after]
        is_among = (before <= self.heard) & (self.heard <= then) & (then - before < NEAR)
        gaps = np.minimum(*(_gaps(self.angles, other.angles[rows]) for rows in (after - 1, after)))
        return bool(is_among.sum() >= LEAST and np.median(gaps[is_among]) > DISAGREEMENT)


def odd_joints(messages: Messages, names: Sequence[str]) -> list[str]:
    """Those with no position for most of the bag. A state that needed them would seldom be whole."""
    good: dict[str, int] = defaultdict(int)
    total: dict[str, int] = defaultdict(int)
    ends: dict[str, list[int]] = defaultdict(list)
    for layout, rows in _sound(messages).items():
        times, values = rows.arrays()
        counts = (np.abs(values[:, : len(layout.names)]) < ABSURD).sum(axis=0)
        for name, count in zip(layout.names, counts.tolist(), strict=True):
            good[name], total[name] = good[name] + count, total[name] + len(times)
            ends[name] += [times[:, 0].min(), times[:, 0].max()]
    spans = {name: np.ptp(ends[name]) for name in names if good[name] > total[name] / 2}
    return [name for name in names if name not in spans or spans[name] < max(spans.values()) / 2]


def drop_second_publishers(messages: Messages, names: Sequence[str]) -> int:
    """Where two publish the same joints and disagree, the likelier stays. Returns how many messages went."""
    sound, dropped = _sound(messages), 0
    layouts, shared = list(sound), defaultdict(list)
    for name in names:
        shared[tuple(index for index, layout in enumerate(layouts) if name in layout.names)].append(name)
    unwanted: dict[int, set[int]] = defaultdict(set)
    for indices, own in shared.items():
        sources = list(_publishers({index: layouts[index] for index in indices}, sound, own))
        lead = max(sources, key=Publisher.merit)
        for source in (each for each in sources if each is not lead and each.contradicts(lead)):
            for index, row in source.rows.tolist():
                unwanted[index].add(row)
        if _leaps_to_and_fro(lead):
            raise ValueError("two publishers of the same joints disagree, and nothing tells them apart")
    for index, rows in unwanted.items():
        layout, dropped = layouts[index], dropped + len(rows)
        messages[layout] = Rows.of(*(np.delete(part, list(rows), axis=0) for part in sound[layout].arrays()))
        if not messages[layout].times:
            del messages[layout]
    return dropped


def clear_frozen_stamps(messages: Messages) -> int:
    """Zeroes stamps that stand still while the arm moves, so that they count as missing. Returns how many."""
    count = 0
    for layout, rows in _sound(messages).items():
        times, values = rows.arrays()
        order = np.argsort(times[:, 0], kind="stable")
        stamps, angles = times[order, 1], np.nan_to_num(values[order, : len(layout.names)])
        is_repeat = np.append(False, (np.diff(stamps) == 0) & (stamps[1:] > 0))
        runs = np.cumsum(~is_repeat)
        changes = np.bincount(runs, is_repeat & np.append(False, np.diff(angles, axis=0).any(axis=1)))
        frozen = order[is_repeat & (changes[runs] >= LEAST)]
        times[frozen, 1], count = 0, count + len(frozen)
    return count


def unsound_reason(layout: Layout) -> str:
    """Why such a message gives no positions."""
    if twice := [name for name in layout.names if layout.names.count(name) > 1]:
        return f"the name {twice[0]} twice"
    return f"{len(layout.names)} names and {layout.sizes[POSITION]} positions"


def _sound(messages: Messages) -> Messages:
    return {layout: rows for layout, rows in messages.items() if is_sound(layout, POSITION)}


def _publishers(layouts: dict[int, Layout], messages: Messages, names: list[str]) -> Iterator[Publisher]:
    """Told apart by what their messages hold, in any order, and then by never moving."""
    kinds = defaultdict(list)
    for index, layout in layouts.items():
        times, values = messages[layout].arrays()
        angles = values[:, [layout.names.index(name) for name in names]]
        rows = np.column_stack([np.full(len(times), index), np.arange(len(times))])
        kinds[frozenset(layout.names), layout.sizes].append((times[:, 0], np.nan_to_num(angles), rows))
    for (_, sizes), parts in kinds.items():
        heard, angles, rows = map(np.concatenate, zip(*parts, strict=True))
        whole = Publisher(heard, angles, rows, bool(sizes[VELOCITY]))[np.argsort(heard, kind="stable")]
        digests = whole.angles.clip(-ABSURD, ABSURD) @ np.sqrt(np.arange(2, len(names) + 2))
        values, counts = np.unique(digests, return_counts=True)
        is_constant = digests == (0 if 0 in values else values[counts.argmax()])
        yield from (whole[chosen] for chosen in (is_constant, ~is_constant) if chosen.any())


def _leaps_to_and_fro(source: Publisher) -> bool:
    angles = source.angles
    is_spike = (_gaps(angles[1:-1], angles[:-2]) > LEAP) & (_gaps(angles[2:], angles[:-2]) < DISAGREEMENT)
    return bool(is_spike.sum() > max(LEAST, 0.05 * len(angles)))


def _gaps(angles: Array, others: Array) -> Array:
    """rad (N,), of the joint that differs most. A whole turn is no difference."""
    return np.asarray(np.abs((angles - others + np.pi) % (2 * np.pi) - np.pi).max(axis=1, initial=0))
