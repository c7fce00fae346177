"""A motion cut into short windows. Over each, the mean torque must match the mean of what the model needs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.regressors import Regressors
from armscout_core.robot.torque_model import briskness, slowness

WINDOW = 0.235  # s. Longer than in practice, because gentle motion has little acceleration beside its noise.
ENOUGH_WINDOWS, SHORTEST_WINDOW, FEWEST_STATES = 80, 0.1, 12  # a short, dense recording is cut finer, in s
PARTS = 3  # of a recorded window, for each of which the model is evaluated, since an arm may move briskly
SLIDING = 0.03  # rad/s, above which a joint's friction is known to oppose its motion
LEAST_WINDOWS = 8  # of motion, under which nothing is said of a joint
MOST_MOVING, MOST_STILL = 1200, 200  # windows, spread over a long recording
GAP = 2.5  # usual periods between two joint states, beyond which a window is left out
SHORTEST_GAP = 0.03  # s. A quick logger's stamps are uneven, and the arm does little in that time.
LONGEST_PERIOD = 0.15  # s between joint states; at less than that rate, no acceleration can be told
FITTED_SHARE = 0.7  # of the windows with motion. The rest test the fit.
UPPER = np.triu_indices(4)  # the ten different entries of a pseudo-inertia


@dataclass(frozen=True)
class Windows:
    """W windows of n joints and m links, in the order of time. Arrays are means, and (W, n) unless stated."""

    starts: Array  # (W,) s
    ends: Array
    angles: Array  # rad
    speeds: Array  # rad/s
    accelerations: Array  # rad/s²
    gravity: Array  # N·m, by the model
    of_links: Array  # N·m that move the model's links
    inertial: Array  # N·m: those, with its rotors and springs
    lifts: Array  # m/rad by which each joint raises the hand
    by_inertias: Array  # (W, n, 10 m)
    by_moments: Array  # (W, n, 4 m)
    directions: Array  # 1 or -1. A joint that starts or stops meets only a part of its friction.
    slow_directions: Array  # those, times the slowness
    brisk_directions: Array  # and times the briskness
    is_sliding: Array  # whether the joint keeps moving one way

    @classmethod
    def of(cls, chain: Chain, seconds: Array, angles: Array, velocities: Array, parts: int = 1) -> "Windows":
        """From each window's L joint states: their times (W, L), angles and velocities (W, L, n)."""
        links, lengths = chain.links, seconds[:, -1] - seconds[:, 0]
        shares = np.diff(seconds)[..., None] / lengths[:, None, None]

        def summed(values: Array, steps: slice = slice(None)) -> Array:
            return np.asarray((shares * (values[:, 1:] + values[:, :-1]) / 2)[:, steps].sum(axis=1))

        inertias, moments, lifts = np.zeros((3, 1))
        edges = np.unique(np.linspace(0, seconds.shape[1] - 1, parts + 1).astype(int))
        for first, last in pairwise(edges):
            span = (seconds[:, last] - seconds[:, first])[:, None]
            share = span / lengths[:, None]
            regressors = Regressors(chain, summed(angles, slice(first, last)) / share)
            own = regressors.by_inertias(
                *((each[:, last] - each[:, first]) / span for each in (angles, velocities))
            )
            inertias = inertias + share[..., None, None, None] * own
            moments = moments + share[..., None, None] * regressors.by_moments()
            lifts = lifts + share * regressors.lifts
        speeds, accelerations = (
            (each[:, -1] - each[:, 0]) / lengths[:, None] for each in (angles, velocities)
        )
        middles, of_links = summed(angles), np.einsum("wjkab,kab->wj", inertias, links.inertias)
        by_inertias = ((inertias + inertias.swapaxes(3, 4)) / (1 + np.eye(4)))[..., UPPER[0], UPPER[1]]
        directions = np.clip(velocities / SLIDING, -1, 1)
        return cls(
            starts=seconds[:, 0],
            ends=seconds[:, -1],
            angles=middles,
            speeds=speeds,
            accelerations=accelerations,
            gravity=np.einsum("wjka,ka->wj", moments, links.moments),
            of_links=of_links,
            inertial=of_links + accelerations @ links.rotors + links.stiffness * middles,
            lifts=lifts,
            by_inertias=by_inertias.reshape(*speeds.shape, -1),
            by_moments=moments.reshape(*speeds.shape, -1),
            directions=summed(directions),
            slow_directions=summed(directions * slowness(velocities)),
            brisk_directions=summed(directions * briskness(velocities)),
            is_sliding=(np.sign(speeds)[:, None] * velocities).min(axis=1) > SLIDING,
        )

    @classmethod
    def joined(cls, parts: Sequence["Windows"]) -> "Windows":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Array | slice) -> "Windows":
        return Windows(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def has_slid(self) -> Array:
        """(n,): whether each joint moved through enough of them to say anything."""
        return np.asarray(self.is_sliding.sum(axis=0) >= LEAST_WINDOWS)

    def means(self, integral: Signal, delay: float) -> Array:
        """(W, n): a signal's mean over each window, if it acts `delay` s after its stamps."""
        areas = integral.at(self.ends - delay) - integral.at(self.starts - delay)
        return np.asarray(areas / (self.ends - self.starts)[:, None])

    def while_sliding(self, values: Array) -> Array:
        """(n,): the mean of `values` (W, n) over each joint's windows of motion, or 0 without any."""
        return np.asarray((values * self.is_sliding).sum(axis=0) / np.maximum(self.is_sliding.sum(axis=0), 1))

    def fitted_count(self) -> int:
        """How many of the first windows a fit may use, if the others are to test it."""
        moving = np.flatnonzero(self.is_sliding.any(axis=1))
        return int(moving[int(FITTED_SHARE * len(moving))]) if len(moving) else 0


def cut(chain: Chain, motion: RecordedMotion, torques: Signal) -> Windows | None:
    """Those in which both the joint states and `torques` are unbroken. None if there is none."""
    seconds, angles = motion.angles.seconds, motion.angles.values
    period = _period(seconds)
    length = _length(seconds)
    rows = np.arange(0, len(seconds) - length, length)[:, None] + np.arange(length + 1)
    if period > LONGEST_PERIOD or not len(rows):
        return None
    gap = max(GAP * period, SHORTEST_GAP)
    latest = torques.seconds[np.maximum(np.searchsorted(torques.seconds, seconds, side="right") - 1, 0)]
    has_torque = np.abs(seconds - latest) <= max(gap, GAP * _period(torques.seconds))
    is_sound = has_torque & (motion.is_driven | (torques is not motion.applied))
    rows = rows[is_sound[rows].all(axis=1) & (np.diff(seconds[rows]) <= gap).all(axis=1)]
    if not len(rows):
        return None
    speeds = (angles[rows[:, -1]] - angles[rows[:, 0]]) / np.ptp(seconds[rows], axis=1)[:, None]
    is_moving = (np.abs(speeds) > SLIDING).any(axis=1)
    rows = rows[np.sort(np.append(_spread(is_moving, MOST_MOVING), _spread(~is_moving, MOST_STILL)))]
    return Windows.of(chain, seconds[rows], angles[rows], motion.velocities[rows], PARTS)


def why_no_windows(motion: RecordedMotion) -> str:
    if (period := _period(motion.angles.seconds)) > LONGEST_PERIOD:
        return f"the joint states come at {1 / period:.2g} Hz, which is too slow to fit the torques"
    seconds = _length(motion.angles.seconds) * period
    return f"the torques never drove the arm for {seconds:.2f} s without a gap in them or in the joint states"


def _length(seconds: Array) -> int:
    """Of a window, in periods."""
    period = _period(seconds)
    shortest = min(max(SHORTEST_WINDOW, FEWEST_STATES * period), WINDOW)
    return int(np.ceil(np.clip(np.ptp(seconds) / ENOUGH_WINDOWS, shortest, WINDOW) / period - 1e-6))


def _period(seconds: Array) -> float:
    return float(np.median(np.diff(seconds)))


def _spread(is_meant: Array, most: int) -> Array:
    rows = np.flatnonzero(is_meant)
    return rows[:: len(rows) // most + 1]
