"""Which column of a file holds which quantity, and in what unit: by its header, and by `--columns`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from armscout.recordings.listing import listed
from armscout.recordings.table.header import WITH_UNIT, Header, as_number
from armscout.recordings.table.quantities import (
    ANGLE,
    COMMAND,
    EFFORT,
    EULER,
    HELD,
    LABELS,
    PLANE,
    POINT,
    QUATERNION,
    UNITS,
    Quantity,
)
from armscout_core.errors import InputError, unknown_choice

Groups = dict[str, list[Quantity]]
WHOLE_GROUPS = ANGLE, POINT, QUATERNION, EULER  # of which a part is no use


class Item(NamedTuple):
    """One `NAME[=SOURCE][:UNIT]` of `--columns`."""

    text: str
    quantities: list[Quantity]
    source: str | None  # a title, a pattern or a number; empty to leave the quantities out
    factors: list[float] | None  # to SI, for each quantity


class Column(NamedTuple):
    """Where a file has a quantity."""

    quantity: Quantity
    number: int  # from 0
    factor: float  # to SI


def parse_items(text: str | None, groups: Groups) -> list[Item]:
    single = {name: [each] for own in reversed(groups.values()) for each in own for name in each.names}
    names = {group: own for group, own in groups.items() if group != HELD} | single
    items = []
    for word in filter(None, map(str.strip, (text or "").split(","))):
        start, colon, unit = word.rpartition(":")
        if not colon or word in names or "=" in unit:
            start, unit = word, ""
        name, equals, source = map(str.strip, start.partition("="))
        if name not in names:
            choices = [each for each in names if each in groups or "." not in each]
            raise InputError(f"--columns: {unknown_choice('name', name, choices)}")
        factors = _factors(word, unit.strip(), names[name]) if unit else None
        items.append(Item(word, names[name], source if equals else None, factors))
    return items


def find_columns(path: Path, header: Header, groups: Groups, items: list[Item]) -> list[Column]:
    joints = groups[ANGLE]
    if not (header.titles or items):
        if header.width != len(joints):
            raise InputError(
                f"{path} has no header, and {header.width} columns for {len(joints)} joints. "
                "Name them in their order, as in --columns time,joints,joints.velocity,joints.effort"
            )
        items = [Item(ANGLE, joints, None, None)]
    places = dict(_given_places(path, header, items))
    for each in (each for own in groups.values() for each in own if _key(each) not in places):
        found = next(filter(None, map(header.named, each.names)), [])
        if free := [column for column in found if column not in places.values()]:
            places[_key(each)] = _only(path, header, free)
    factors = {
        _key(each): factor
        for item in items
        for each, factor in zip(item.quantities, item.factors or [], strict=False)
    }
    columns = [
        Column(each, number, _factor(path, header, each, number, factors))
        for own in groups.values()
        for each in own
        if (number := places.get(_key(each))) is not None
    ]
    _require_usable(path, header, groups, columns)
    return columns


def _key(quantity: Quantity) -> tuple[str, int]:
    return quantity.group, quantity.place


def _factors(word: str, unit: str, quantities: list[Quantity]) -> list[float]:
    """From a unit, a factor, or a factor for each with `/` between them."""
    units, count = quantities[0].units, len(quantities)
    if unit in units:
        return [units[unit]] * count
    numbers = [as_number(each) or math.nan for each in unit.split("/")]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"--columns {word}: {unknown_choice('unit', unit, [*units, 'a factor'])}")
    if len(numbers) not in (1, count):
        raise InputError(f"--columns {word}: give one factor or {count}, and not {len(numbers)}")
    return numbers * (count // len(numbers))


def _given_places(
    path: Path, header: Header, items: list[Item]
) -> Iterator[tuple[tuple[str, int], int | None]]:
    """Without a header, an item that has no source follows the one before it, or only gives a unit."""
    following, placed = 0, set[tuple[str, int]]()
    for item in items:
        keys = list(map(_key, item.quantities))
        if item.source == "":
            yield from ((key, None) for key in keys)
        elif item.source or not (header.titles or placed.issuperset(keys)):
            numbers = _source_columns(path, header, item, item.source or str(following + 1))
            yield from zip(keys, numbers, strict=True)
            following, placed = numbers[-1] + 1, placed.union(keys)
        elif header.titles and not any(header.named(name) for each in item.quantities for name in each.names):
            raise InputError(f"--columns {item.text}: {path} has no such column. {_its_columns(header)}")


def _source_columns(path: Path, header: Header, item: Item, source: str) -> list[int]:
    count = len(item.quantities)
    if found := header.named(source):
        first = _only(path, header, found)
    elif source.isdecimal():
        first = int(source) - 1
    elif len(found := header.matching(source)) == count:
        return found
    else:
        has = f"{len(found)} such columns, and not {count}" if found else "no such column"
        raise InputError(f"--columns {item.text}: {path} has {has}. {_its_columns(header)}")
    if not 0 <= first <= header.width - count:
        needed = f"column {first + count}" if first >= 0 else "a number from 1"
        raise InputError(f"--columns {item.text} needs {needed}, and {path} has {header.width}")
    return list(range(first, first + count))


def _only(path: Path, header: Header, columns: list[int]) -> int:
    if len(columns) > 1:
        title, numbers = header.title(columns[0]), " and ".join(str(each + 1) for each in columns[:2])
        raise InputError(f"{path}: columns {numbers} are both {title}. Choose one by its number in --columns")
    return columns[0]


def _factor(
    path: Path, header: Header, quantity: Quantity, number: int, given: dict[tuple[str, int], float]
) -> float:
    if _key(quantity) in given:
        return given[_key(quantity)]
    title = header.title(number)
    unit = (
        "" if title in quantity.names and WITH_UNIT.fullmatch(title) else header.units[number]
    )  # as for roll_in
    if not unit or not quantity.units:
        # A command is in its angle's unit, unless it has its own.
        return given.get((ANGLE, quantity.place), 1.0) if quantity.group == COMMAND else 1.0
    spelled = unit if unit in UNITS else unit.lower()
    if spelled not in quantity.units and quantity.group != EFFORT:
        choice = unknown_choice("unit", unit, quantity.units)
        raise InputError(f"{path}, {title}: {choice}. Give it in --columns")
    return quantity.units.get(spelled, 1.0)


def _require_usable(path: Path, header: Header, groups: Groups, columns: list[Column]) -> None:
    found = [column.quantity for column in columns]
    for group in WHOLE_GROUPS:
        absent = [each.names[0] for each in groups[group] if each not in found]
        if absent and (group == ANGLE or len(absent) < len(groups[group])):
            example = f"{absent[0]}={'TITLE' if header.titles else 'NUMBER'}"
            raise InputError(
                f"{path} has no column for {listed(absent)}. {_its_columns(header)}. "
                f"If it is one of those, say so with --columns {example}"
            )
    if all(groups[label][0] in found for label in LABELS):
        raise InputError(f"{path} has both sockets and planes. Leave one out, as with --columns {PLANE}=")
    holders: dict[int, Quantity] = {}
    for column in columns:
        if (other := holders.setdefault(column.number, column.quantity)) != column.quantity:
            both = f"{other.names[0]} and {column.quantity.names[0]}"
            raise InputError(f"--columns: {header.title(column.number)} of {path} cannot be both {both}")


def _its_columns(header: Header) -> str:
    if header.titles:
        return f"Its columns: {listed(header.titles, 40)}"
    return f"It has {header.width} columns and no header"
