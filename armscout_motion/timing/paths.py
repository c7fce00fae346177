"""Smooth paths q(s) in joint space, each with the places s at which it is checked and timed."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import BPoly, PchipInterpolator

from armscout_core.arrays import Array
from armscout_core.robot.trajectory import JointTrajectory, require_short

STEP = 0.04  # rad between places
TIME_STEP = 0.04  # s between a trajectory's
LEAST_PLACES = 4  # on each piece of a path through waypoints
SHORTEST = 1e-6  # rad
PIECE = 30  # places


@dataclass(frozen=True)
class Path:
    """A curve q(s) through joint space, without a timing."""

    curve: BPoly  # gives (..., n) rad
    places: Array  # (N,) values of s, rising from 0 to the curve's end

    def pieces(self) -> list[Array]:
        """The places, in runs that take a few ms to check or to time."""
        return np.array_split(self.places, -(-len(self.places) // PIECE))


def through(waypoints: Array, widest: float = 0.0) -> Path:
    """Straight between the waypoints (K, n), with each corner rounded from up to `widest` rad before it.

    s is about the distance in rad.
    """
    is_apart = np.linalg.norm(np.diff(waypoints, axis=0), axis=1) > SHORTEST
    corners = waypoints[np.append(True, is_apart)] if is_apart.any() else waypoints[[0, -1]]
    lengths = np.maximum(np.linalg.norm(np.diff(corners, axis=0), axis=1), SHORTEST)
    directions = np.diff(corners, axis=0) / lengths[:, None]
    cuts = np.concatenate([[0], np.minimum(0.49 * np.minimum(lengths[:-1], lengths[1:]), widest), [0]])
    pieces, spans = [], []  # quadratic Bézier curves
    for side, direction in enumerate(directions):
        start, end = corners[side] + cuts[side] * direction, corners[side + 1] - cuts[side + 1] * direction
        pieces.append([start, (start + end) / 2, end])
        spans.append(lengths[side] - cuts[side] - cuts[side + 1])
        if cut := cuts[side + 1]:
            pieces.append([end, corners[side + 1], corners[side + 1] + cut * directions[side + 1]])
            spans.append(2 * cut)
    knots = np.append(0, np.cumsum(spans))
    places = [
        np.linspace(start, end, max(int((end - start) / STEP), LEAST_PLACES) + 1)[1:]
        for start, end in pairwise(knots)
    ]
    return Path(BPoly(np.swapaxes(pieces, 0, 1), knots), np.concatenate([[0], *places]))


def of_trajectory(trajectory: JointTrajectory) -> Path:
    """s is the trajectory's own time. Cubic pieces, or quintic ones if there are accelerations."""
    times, angles = trajectory.times, trajectory.angles
    velocities, accelerations = trajectory.velocities, trajectory.accelerations
    if velocities is None:  # slopes that never overshoot a point
        velocities = PchipInterpolator(times, angles)(times, 1)
        velocities[[0, -1]] = 0
    spans, degree = np.diff(times)[:, None], 3 if accelerations is None else 5
    starts, ends = angles[:-1], angles[1:]
    forth, back = velocities[:-1] * spans / degree, velocities[1:] * spans / degree
    inner = []
    if accelerations is not None:
        first, last = (spans**2 * each / 20 for each in (accelerations[:-1], accelerations[1:]))
        inner = [starts + 2 * forth + first, ends - 2 * back + last]
    controls = np.array([starts, starts + forth, *inner, ends - back, ends])  # (degree + 1, K - 1, n)
    # A Bézier curve goes no further than its control points, and no faster than their widest stride says.
    require_short(controls.swapaxes(0, 1).reshape(-1, angles.shape[1]), trajectory.arm.joint_names)
    strides = degree * np.linalg.norm(np.diff(controls, axis=0), axis=2).max(axis=0)
    curve = BPoly(controls, times)
    steps = np.maximum(spans[:, 0] / TIME_STEP, strides / STEP)
    counts = np.append(0, np.cumsum(steps))
    return Path(curve, np.interp(np.linspace(0, counts[-1], int(counts[-1]) + 3), counts, times))
