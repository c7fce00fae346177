"""The prior over an arm's geometry: a few large faults that have names, over a background of small errors."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from armscout_calibration.geometry import (
    BASE_SHIFT,
    BASE_TURN,
    GIVE,
    OFFSETS,
    PLAY,
    SHIFTS,
    TOOL,
    TURNS,
    ErrorLayout,
    Unknown,
)
from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault, Kind

KINDS: tuple[Kind, ...] = ("encoder_offset", "bent_link")
MOST_FAULTS = 3
OFFSET, BEND = 0.22, 0.1  # rad: the standard deviations of a fault
FAULT_ODDS = 0.04  # for each joint's offset, and each link's bend
LAST_JOINT_ODDS = 0.002  # its faults hardly move the hand, so they would fit any noise
NO_FAULT = 1e-18  # the variance of a number that only pads an array
FIXED = 1e-7  # the standard deviation of a number that is not estimated
# A healthy arm's standard deviations, in rad or as shares of its length, and their doubts. They are
# about the middle of the real arms that `diagnosis.standing_out` credits.
BACKGROUND = {
    OFFSETS: (0.003, 0.7),
    TURNS: (0.0012, 0.7),
    SHIFTS: (0.0004, 0.7),
    # Nothing tells the base's pose from a sensor's. So the data cannot choose its size, and it is generous.
    BASE_TURN: (0.002, 0.0),
    BASE_SHIFT: (0.0006, 0.0),
    TOOL: (0.001, 0.0),
    GIVE: (0.003, 1.5),
    PLAY: (0.001, 1.5),
}
ONE_SIDED = 1.0  # standard deviations above zero: the mean of give and of play, which go with the load


class Site(NamedTuple):
    """A place where a fault can be."""

    kind: Kind
    joint: int  # an index

    @classmethod
    def of(cls, fault: FoundFault) -> "Site":
        return cls(fault.kind, (fault.joint or 0) - 1)


class Prior:
    """The sets of faults that an arm may have, with their odds, and the variances of the errors under each.

    The background's size is learned: each of its G groups has a factor, whose logarithms are the `spreads`.
    """

    def __init__(
        self,
        layout: ErrorLayout,
        *,
        sees_base: bool = True,
        fixed: tuple[str, ...] = (),
        has_rough_zeros: bool = False,
    ) -> None:
        """Unless a sensor `sees_base`, the first encoder defines the base frame, and so cannot be wrong.

        The groups that are named in `fixed` stay at zero. With `has_rough_zeros`, offsets on all joints at
        once are as likely as no fault.
        """
        self.layout, self.sees_base, count = layout, sees_base, len(layout.offsets)
        sites = [Site(kind, joint) for joint in range(count) for kind in KINDS][not sees_base :]
        self.fault_sets = [each for many in range(MOST_FAULTS + 1) for each in combinations(sites, many)]
        log_odds = np.log([FAULT_ODDS] * (count - 1) + [LAST_JOINT_ODDS]).tolist()
        zeros = {site for site in sites[:-2] if site.kind == "encoder_offset"} if has_rough_zeros else set()
        if zeros:  # alone, and beside any one fault
            further = {tuple(sorted({*zeros, site}, key=sites.index)) for site in sites}
            self.fault_sets += sorted(further - {*self.fault_sets})
        counted = [
            [site for site in each if site not in zeros or not zeros <= {*each}] for each in self.fault_sets
        ]
        self.log_odds = np.array([sum(log_odds[site.joint] for site in each) for each in counted])
        # Each set's numbers in the error vector, and their variances, padded to one length.
        of_site = {site: self.numbers_of(site) for site in sites}
        own = [[number for site in each for number in of_site[site]] for each in self.fault_sets]
        width = max(2 * MOST_FAULTS, *map(len, own))
        numbers = np.array([each + [-1] * (width - len(each)) for each in own])
        self.numbers = numbers.clip(0)
        self.fault_variances = np.select([numbers < 0, numbers < count], [NO_FAULT, OFFSET**2], BEND**2)

        groups = {name: self._of_arm(name) for name in BACKGROUND} | layout.declared
        self.names = [name for name in groups if name not in fixed]
        self.doubts = np.array([groups[name].doubt for name in self.names])
        self.never_narrowed = np.flatnonzero([not groups[name].may_narrow for name in self.names])
        self.members = np.zeros((len(self.names), layout.size))  # (G, P)
        self._deviations, self._sides = np.full(layout.size, FIXED), np.zeros(layout.size)
        for row, name in enumerate(self.names):
            self.members[row, layout.numbers[name]] = 1
            self._deviations[layout.numbers[name]] = groups[name].deviations
            self._sides[layout.numbers[name]] = ONE_SIDED * (name in (GIVE, PLAY))

    def numbers_of(self, site: Site) -> list[int]:
        is_offset = site.kind == "encoder_offset"
        return [site.joint] if is_offset else list(self.layout.bends[site.joint].tolist())

    def background(self, spreads: dict[str, float]) -> Array:
        """The variance (P,) of each number of the error vector, on an arm without faults."""
        logarithms = np.array([spreads.get(name, 0.0) for name in self.names]) @ self.members
        return np.asarray((self._deviations * np.exp(logarithms)) ** 2)

    def means(self, background: Array) -> Array:
        """The mean (P,) that goes with those variances."""
        return np.asarray(self._sides * np.sqrt(background))

    def of_faults(self, faults: int) -> Array:
        """What the set of faults of that index adds to those variances."""
        return np.bincount(self.numbers[faults], self.fault_variances[faults], self.layout.size)

    def _of_arm(self, name: str) -> Unknown:
        deviation, doubt = BACKGROUND[name]
        deviation *= self.layout.length if name in (SHIFTS, BASE_SHIFT, TOOL) else 1
        return Unknown(name, (deviation,) * len(self.layout.numbers[name]), doubt)
