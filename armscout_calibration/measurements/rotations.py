"""Rotation vectors as unknowns, and the rotation that best aligns two sets of vectors."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import cross


def turn_of(vector: Array) -> Array:
    """The matrix (3, 3) of a rotation vector, by Rodrigues' formula."""
    angle, product = _parts(vector)
    return np.asarray(np.eye(3) + np.sin(angle) * product + (1 - np.cos(angle)) * product @ product)


def turn_rates(vector: Array) -> Array:
    """(3, 3): the small rotation, after `vector`'s, that a change in each of its numbers brings."""
    angle, product = _parts(vector)
    first, second = (1 - np.cos(angle)) / angle, 1 - np.sin(angle) / angle
    return np.asarray(np.eye(3) + first * product + second * product @ product)


def crossing(vectors: Array) -> Array:
    """Matrices (..., 3, 3) that give the cross product of each vector with another."""
    return cross(np.eye(3), vectors[..., None, :])


def nearest_turn(matrices: Array) -> Array:
    """The rotations (..., 3, 3) nearest to these. For the sum of b aᵀ, that best turns each a into its b."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right)


def _parts(vector: Array) -> tuple[float, Array]:
    angle = max(float(np.linalg.norm(vector)), 1e-12)
    return angle, crossing(vector / angle)
