"""The quickest motion along a path that the arm and the guard allow, by TOPP-RA."""

from dataclasses import astuple
from typing import Any

import numpy as np
from toppra.algorithm import TOPPRA
from toppra.constraint import LinearConstraint
from toppra.interpolator import AbstractGeometricPath

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.scheduler import Job
from armscout_motion.timing.dynamic_limits import PathLimits
from armscout_motion.timing.paths import Path
from armscout_motion.tracking.computed_torque import Motion

WINDOW = 70  # places that are timed at once. Each window ends at rest, and only its first half is kept.
TICK = 0.01  # s between the samples of a motion
SMOOTHING = 9  # samples that are averaged, so that the torques never jump
LAG = 0.02  # rad behind its reference, at which a joint makes the others wait. It keeps the arm on the path.


class TimedPath(Motion):
    allowed_lag = LAG

    def __init__(self, path: Path, rates: Array, smoothing: int = SMOOTHING) -> None:
        """`rates` (N,) are ṡ at the path's places."""
        spans = spans_between(path.places, rates)
        times = np.append(0, np.cumsum(spans))
        ticks = np.linspace(0, times[-1], int(times[-1] / TICK) + 2)
        piece = np.minimum(np.searchsorted(times, ticks, side="right"), len(spans)) - 1
        since, pushes = ticks - times[piece], np.diff(rates) / spans
        places = path.places[piece] + since * (rates[piece] + since * pushes[piece] / 2)
        places = np.convolve(np.pad(places, smoothing - 1, "edge"), np.ones(smoothing) / smoothing, "valid")
        tick = ticks[1] if len(ticks) > 2 else TICK
        speeds = np.gradient(places, tick)
        self._tick, self._samples = tick, np.stack([places, speeds, np.gradient(speeds, tick)], axis=1)
        self._curves = path.curve, path.curve.derivative(), path.curve.derivative(2)
        self.duration, self.end = tick * (len(places) - 1), path.curve(path.places[-1])

    def at(self, seconds: float) -> tuple[Array, Array, Array]:
        if seconds >= self.duration:
            return self.end, np.zeros_like(self.end), np.zeros_like(self.end)
        index, share = divmod(max(seconds, 0.0) / self._tick, 1)
        before, after = self._samples[min(int(index), len(self._samples) - 2) :][:2]
        place, rate, push = before + share * (after - before)
        angles, slope, bend = (curve(place) for curve in self._curves)
        return angles, slope * rate, slope * push + bend * rate**2


def spans_between(places: Array, rates: Array) -> Array:
    """s (N - 1,) from each place to the next."""
    return np.asarray(2 * np.diff(places) / np.maximum(rates[:-1] + rates[1:], 1e-6))


def quickest_rates(places: Array, limits: PathLimits) -> Job[Array]:
    """ṡ (N,) at each place, from rest to rest."""
    rates, columns = np.zeros(len(places)), astuple(limits)
    for first in range(0, len(places), WINDOW // 2):
        window = slice(first, first + WINDOW + 1)
        constraint = _Limits(PathLimits(*(column[window] for column in columns)))
        grid = places[window] - places[first]
        solver = TOPPRA([constraint], _Stretch(grid[-1]), grid, solver_wrapper="seidel")
        yield
        found = solver.compute_parameterization(0.999 * rates[first], 0.0)[1]
        if found is None or np.isnan(found).any():
            raise InputError("no timing of its way was found that the joints can follow")
        rates[window] = found
        yield
        if window.stop >= len(places):
            break
    return rates


class _Stretch(AbstractGeometricPath):
    """TOPP-RA needs only the path's length, because `_Limits` has all else worked out."""

    dof = 1

    def __init__(self, length: float) -> None:
        self._length = length

    @property
    def path_interval(self) -> Array:
        return np.array([0.0, self._length])


class _Limits(LinearConstraint):
    def __init__(self, limits: PathLimits) -> None:
        super().__init__()
        self._limits, self.dof = limits, 1

    def compute_constraint_params(self, path: Any, gridpoints: Array) -> tuple[Array | None, ...]:
        """F (a s̈ + b ṡ² + c) ≤ g as a, b, c, F and g, and then the bounds on s̈ and on ṡ²."""
        limits, (count, joints) = self._limits, self._limits.most.shape
        both_ways = np.tile(np.vstack([np.eye(joints), -np.eye(joints)]), (count, 1, 1))
        squares = np.stack([np.zeros(count), limits.top_rates**2], axis=1)
        bounds = np.hstack([limits.most, -limits.least])
        return limits.by_push, limits.by_rate, np.zeros_like(limits.most), both_ways, bounds, None, squares
