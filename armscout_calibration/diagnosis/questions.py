"""What a recording leaves open, and how its joints are named in words."""

from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array


class OpenQuestion(NamedTuple):
    """Something that a recording cannot tell."""

    text: str
    settled_by: str  # what to record next
    joints: tuple[int, ...] = ()  # by number from 1


def joint_words(numbers: tuple[int, ...]) -> str:
    """Such as "joints 1, 2 and 4"."""
    *others, last = map(str, numbers)
    return f"joints {', '.join(others)} and {last}" if others else f"joint {last}"


def numbers_of(is_meant: Array) -> tuple[int, ...]:
    return tuple((np.flatnonzero(is_meant) + 1).tolist())
