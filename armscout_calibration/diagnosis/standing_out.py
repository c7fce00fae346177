"""Which of an arm's errors are faults, and which are the ordinary differences of any real arm.

The sizes come from the healthy Pandas, iiwa and Gen3 lites of MUKCa (Franzese et al. 2025), and from the
UR10 of Landgraf et al. (2021). A Panda's offsets reach 1.3°, but then other parts of it are well off too.
"""

import numpy as np

from armscout_calibration.estimation.fit import Fit
from armscout_calibration.estimation.hypotheses import MOST_FAULTS, Site
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import ErrorLayout
from armscout_core.arrays import Array

NINETY = 1.645  # standard deviations either side that hold 90%
CLEAR = 3.0  # standard deviations, from which a difference is reported
LEAST_FAULT, MOST_HEALTHY = np.radians([0.7, 1.4])
STANDS_OUT = 3.0  # times the largest of an arm's other errors
SLOPPINESS = 3.0  # times the scatter, as a turn: backlash passes for offsets of that size
LEVER = 0.5  # of the arm's length, at which a shift counts as a turn


class FaultRule:
    """A fault is larger than any healthy arm's error, or stands out from the other errors of its own arm."""

    def __init__(self, posterior: GeometryPosterior) -> None:
        self._prior = posterior.prior
        sloppiness = SLOPPINESS * posterior.scatter() / _lever(self._prior.layout)
        self._least, self._most_healthy = LEAST_FAULT + sloppiness, MOST_HEALTHY + sloppiness

    def named(self, fit: Fit) -> tuple[Site, ...]:
        """The largest errors, down to the last one that is a fault."""
        prior, errors, deviations = self._prior, fit.geometry.errors, np.sqrt(fit.covariance.diagonal())
        offsets = {Site("encoder_offset", joint) for joint in prior.layout.offsets.tolist()}
        sizes = {}
        for site in sorted(offsets.union(supposed := prior.fault_sets[fit.faults])):
            numbers = prior.numbers_of(site)
            size, deviation = np.linalg.norm(errors[numbers]), deviations[numbers].min()
            if site in supposed or size > CLEAR * deviation:
                sizes[site] = size, deviation
        if len(supposed) > MOST_FAULTS:  # every zero is off, so none can stand out
            return tuple(
                site for site, (size, doubt) in sizes.items() if size > max(CLEAR * doubt, LEAST_FAULT)
            )
        ranked = sorted(sizes, key=sizes.__getitem__, reverse=True)
        for count in range(len(ranked), 0, -1):
            sites, (size, deviation) = tuple(sorted(ranked[:count])), sizes[ranked[count - 1]]
            stands_out = count <= MOST_FAULTS and size > self._standing_out(errors, sites)
            if stands_out or size - NINETY * deviation > self._most_healthy:
                return sites
        return ()

    def least_fault(self, fit: Fit) -> float:
        """rad: about the size from which one more error would be a fault on this arm."""
        return float(min(self._standing_out(fit.geometry.errors, self.named(fit)), self._most_healthy))

    def _standing_out(self, errors: Array, faults: tuple[Site, ...]) -> float:
        """rad from which an error stands out from all but these."""
        layout, others = self._prior.layout, errors.copy()
        others[[number for site in faults for number in self._prior.numbers_of(site)]] = 0
        angles = others[layout.offsets, None], others[layout.bends], others[layout.turns]
        largest = max(
            np.linalg.norm(each, axis=1).max() for each in (*angles, others[layout.shifts] / _lever(layout))
        )
        return float(max(self._least, STANDS_OUT * largest))


def _lever(layout: ErrorLayout) -> float:
    return LEVER * layout.length
