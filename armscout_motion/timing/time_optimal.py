"""The quickest motion along a path that the arm and the guard allow, by reachability analysis (TOPP-RA).

Each joint bounds s̈ by two lines in ṡ², so no linear program is needed: both passes have a closed form.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.timing.dynamic_limits import TINY, DynamicLimits, PathLimits
from armscout_motion.timing.paths import Path
from armscout_motion.validity.checker import Clearances

PIECE = 400  # places that one piece of a pass takes
INSIDE = 1 - 1e-6  # of a bound on ṡ², so that a joint which s̈ does not load leaves s̈ free


class TimedPath:
    """A path with its timing. s̈ is constant between two places, and is then averaged over `ramp_seconds`."""

    def __init__(self, path: Path, rates: Array, ramp_seconds: float) -> None:
        """`rates` (N,) are ṡ at the path's places."""
        places, spans = path.places, 2 * np.diff(path.places) / np.maximum(rates[:-1] + rates[1:], 1e-6)
        accelerations = np.diff(rates) / spans
        areas = spans * (places[:-1] + spans * (rates[:-1] / 2 + spans * accelerations / 6))  # under s(t)
        columns = (
            np.append(0, np.cumsum(areas)),
            places,
            np.append(rates[:-1], 0),
            np.append(accelerations, 0),
        )
        self._times, self._knots = np.append(0, np.cumsum(spans)).tolist(), np.transpose(columns).tolist()
        self._curves, self._ramp = (
            (path.curve, path.curve.derivative(), path.curve.derivative(2)),
            ramp_seconds,
        )
        self.duration: float = self._times[-1] + ramp_seconds
        self.end: Array = path.curve(places[-1])

    def at(self, seconds: float) -> tuple[Array, Array, Array]:
        """The angles, velocities and accelerations (n,)."""
        if seconds >= self.duration:
            return self.end, np.zeros_like(self.end), np.zeros_like(self.end)
        now = self._unsmoothed(seconds)
        if self._ramp:  # the mean of each term is the change in its integral
            before = self._unsmoothed(seconds - self._ramp)
            place, rate, acceleration = ((now[order] - before[order]) / self._ramp for order in range(3))
        else:
            place, rate, acceleration = now[1:]
        angles, slope, bend = (curve(place) for curve in self._curves)
        return angles, slope * rate, slope * acceleration + bend * rate**2

    def _unsmoothed(self, seconds: float) -> tuple[float, float, float, float]:
        """∫s dt, s, ṡ and s̈."""
        if seconds < 0:
            return 0.0, 0.0, 0.0, 0.0
        knot = bisect_right(self._times, seconds) - 1
        since, (area, place, rate, acceleration) = seconds - self._times[knot], self._knots[knot]
        area += since * (place + since * (rate / 2 + since * acceleration / 6))
        return (
            area,
            place + since * (rate + since * acceleration / 2),
            rate + since * acceleration,
            acceleration,
        )


def time_path(
    path: Path, limits: DynamicLimits, clearances: Sequence[Clearances] = (), *, own_times: bool = False
) -> Job[TimedPath]:
    """From rest to rest. `clearances` are those of the path's pieces, if nearby things are to slow it.

    With `own_times`, s is a time in s, and the path is slowed only where it must be.
    """
    pieces = []
    for index, places in enumerate(path.pieces()):
        configurations, slopes, bends = (path.curve(places, order) for order in range(3))
        pieces.append(limits.along(configurations, slopes, bends, clearances[index] if clearances else None))
        yield
    whole = PathLimits(
        *(np.concatenate([vars(each)[field.name] for each in pieces]) for field in fields(PathLimits))
    )
    rates = yield from quickest_rates(path.places, whole, 1.0 if own_times else np.inf)
    if own_times and rates[1:-1].min() > 0.99:
        return TimedPath(path, np.ones_like(rates), ramp_seconds=0.0)
    return TimedPath(path, rates, limits.scaling.ramp_seconds)


def quickest_rates(places: Array, limits: PathLimits, top_rate: float = np.inf) -> Job[Array]:
    """ṡ (N,) at each place, from rest to rest."""
    # With x = ṡ², each joint allows the next place's x to differ from `keeps` · x by `down` to `up`.
    inertia = np.where(np.abs(limits.inertia) < TINY, TINY, limits.inertia)[:-1]
    steps = 2 * np.diff(places)[:, None] / inertia
    down, up = np.sort([steps * limits.least[:-1], steps * limits.most[:-1]], axis=0)
    keeps = 1 - steps * limits.bending[:-1]
    # So x is bounded where one joint's interval leaves another's, and where more would mean less next.
    apart = (up[:, None] - down[..., None]) / np.maximum(keeps[..., None] - keeps[:, None], TINY)
    tops = np.minimum(
        apart.min(axis=(1, 2)), np.where(keeps < 0, INSIDE * up / (1 + np.abs(keeps)), np.inf).min(axis=1)
    )
    squares = np.append(np.minimum(tops, np.minimum(limits.top_rates[:-1], top_rate) ** 2), 0)

    for place in reversed(range(len(steps))):  # the greatest x from which the arm can still stop
        stoppable = (squares[place + 1] - down[place]) / np.maximum(keeps[place], TINY)
        squares[place] = min(squares[place], stoppable.min())
        if place % PIECE == PIECE - 1:
            yield
    squares[0] = 0
    for place in range(len(steps)):  # and the greatest of those that it can get to
        reachable = (keeps[place] * squares[place] + up[place]).min()
        squares[place + 1] = max(min(squares[place + 1], reachable), 0)
        if place % PIECE == PIECE - 1:
            yield
    return np.asarray(np.sqrt(squares))
