"""The prior over an arm's geometry: a few large faults that have names, over a background of small errors."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from armscout_calibration.geometry import ErrorLayout
from armscout_core.arrays import Array
from armscout_core.robot.faults import Kind

KINDS: tuple[Kind, ...] = ("encoder_offset", "bent_link")
MOST_FAULTS = 3
OFFSET, BEND = 0.22, 0.1  # rad: the standard deviations of a fault
FAULT_ODDS = 0.04  # for each joint's offset, and each link's bend
LAST_JOINT_ODDS = 0.002  # its faults hardly move the hand, so they would fit any noise
NO_FAULT = 1e-18  # the variance of a number that only pads an array


class Background(NamedTuple):
    """Standard deviations of every frame's errors, with those of the base apart."""

    odds: float
    turn: float  # rad
    shift: float  # m, on an arm of the Jaco's size
    base_turn: float
    base_shift: float
    note: str | None  # what a diagnosis says of it


BACKGROUNDS = (
    Background(1.0, 0.0003, 0.0001, 0.0003, 0.0001, None),
    Background(0.1, 0.003, 0.001, 0.003, 0.001, None),
    Background(0.01, 0.017, 0.003, 0.017, 0.003, "many joint frames are a little off, by about a degree"),
    Background(
        0.005, 0.001, 0.0005, 0.03, 0.02, "the whole arm seems moved: check the base's or the camera's pose"
    ),
)


class Site(NamedTuple):
    """A place where a fault can be."""

    kind: Kind
    joint: int  # an index


class Hypothesis(NamedTuple):
    """Which faults an arm has, over which background of small errors."""

    background: int  # an index into BACKGROUNDS
    faults: int  # an index into `Prior.fault_sets`


class Prior:
    """Each hypothesis's probability, and the variances of the errors under it."""

    def __init__(self, layout: ErrorLayout, size: float) -> None:
        """`size` scales the shifts: it is 1 for the Jaco."""
        self.layout, count = layout, len(layout.offsets)
        sites = [Site(kind, joint) for joint in range(count) for kind in KINDS]
        self.fault_sets = [each for many in range(MOST_FAULTS + 1) for each in combinations(sites, many)]
        # Each set's numbers in the error vector, and their variances, padded to one length.
        self.numbers = np.zeros((len(self.fault_sets), 2 * MOST_FAULTS), int)
        self.fault_variances = np.full(self.numbers.shape, NO_FAULT)
        self.log_odds = np.zeros(len(self.fault_sets))
        for row, faults in enumerate(self.fault_sets):
            numbers = [number for site in faults for number in self.numbers_of(site)]
            self.numbers[row, : len(numbers)] = numbers
            self.fault_variances[row, : len(numbers)] = [
                OFFSET**2 if each < count else BEND**2 for each in numbers
            ]
            odds = [LAST_JOINT_ODDS if site.joint == count - 1 else FAULT_ODDS for site in faults]
            self.log_odds[row] = np.log(odds).sum()
        self.background_variances = np.array([self._variances_of(each, size) for each in BACKGROUNDS])

    def numbers_of(self, site: Site) -> list[int]:
        is_offset = site.kind == "encoder_offset"
        return [site.joint] if is_offset else list(self.layout.bends[site.joint].tolist())

    def variances(self, hypothesis: Hypothesis) -> Array:
        """Of each number (P,) of the error vector."""
        variances = self.background_variances[hypothesis.background].copy()
        np.add.at(variances, self.numbers[hypothesis.faults], self.fault_variances[hypothesis.faults])
        return np.asarray(variances)

    def log_probability(self, hypothesis: Hypothesis) -> float:
        """Up to a constant."""
        return float(np.log(BACKGROUNDS[hypothesis.background].odds) + self.log_odds[hypothesis.faults])

    def _variances_of(self, background: Background, size: float) -> Array:
        layout, deviations = self.layout, np.full(self.layout.size, 1e-5)
        deviations[layout.turns], deviations[layout.shifts] = background.turn, background.shift * size
        deviations[layout.turns[0]], deviations[layout.shifts[0]] = (
            background.base_turn,
            background.base_shift * size,
        )
        return np.asarray(deviations**2)
