"""Touches of planes that nobody has measured, as when a person guides the hand."""

from dataclasses import replace

import numpy as np

from armscout_calibration.measurements.touches import Plane, Touch, corners_towards
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links

MOST_PLANES, ROUNDS = 20, 10


def on_unknown_planes(links: Links, angles: Array, labels: Array, hand: Array) -> Touch:
    """`labels` (N,) number the planes from 0, and `hand` (k, 3) are its corners in its own frame."""
    if (count := labels.max() + 1) > MOST_PLANES:
        raise InputError(f"there are {count} planes, over the limit of {MOST_PLANES}")
    places, turns = Chain(links).hand_frames(angles)
    pivots, normals = np.zeros((2, len(angles), 3))
    for rows in (labels == each for each in range(count)):
        pivots[rows], normals[rows] = _first_guess(places[rows], turns[rows], hand)
    corners = hand[None].repeat(len(angles), axis=0)
    if len(hand) > 1:
        corners = corners_towards(hand, -np.einsum("nx,nxy->ny", normals, turns))
    unplaced = Touch.on(Plane(0, pivots[0], normals[0], 0.0), angles, corners, is_stated=False)
    return replace(unplaced, bodies=labels, pivots=pivots, normals=normals)


def _first_guess(places: Array, turns: Array, hand: Array) -> tuple[Array, Array]:
    """A point and the normal of the plane that the hands rest on, by the nominal model."""
    corners = places[:, None] + hand @ turns.swapaxes(1, 2)  # (N, k, 3)
    points, normal = places, corners.mean(axis=(0, 1)) - places.mean(axis=0)
    for _ in range(ROUNDS):
        points = corners[np.arange(len(corners)), (corners @ normal).argmin(axis=1)]
        flattest = np.linalg.eigh(np.cov(points.T, bias=True))[1][:, 0]
        normal = flattest if flattest @ normal >= 0 else -flattest
    return points.mean(axis=0), normal
