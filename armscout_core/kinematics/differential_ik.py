"""Differential inverse kinematics, by damped least squares.

For a Jacobian J (..., k, n) and a twist t (..., k), it finds the joint velocities u (..., n) that minimise
|Ju − t|² + damping² |u − preferred|². A small displacement for t gives a step of the angles instead.
"""

import numpy as np
from scipy.optimize import lsq_linear

from armscout_core.arrays import Array

LEAST_RANGE = 1e-6  # between two bounds, which the bounded solver needs to differ


def solve(
    jacobian: Array,
    twist: Array,
    damping: float | Array,
    preferred: Array | None = None,
    is_free: Array | None = None,
) -> Array:
    """`damping` is in m, and may be (...,). A joint that is not free keeps its `preferred` value, or zero."""
    usable = jacobian if is_free is None else jacobian * is_free[..., None, :]
    transposed = np.ascontiguousarray(usable.swapaxes(-1, -2))
    missing = twist[..., None] if preferred is None else twist[..., None] - jacobian @ preferred[..., None]
    ridge = np.multiply.outer(np.square(damping), np.eye(twist.shape[-1]))
    change: Array = (transposed @ np.linalg.solve(usable @ transposed + ridge, missing))[..., 0]
    return change if preferred is None else preferred + change


def solve_saturating(
    jacobian: Array,
    twist: Array,
    damping: float,
    preferred: Array,
    is_free: Array,
    bounds: tuple[Array, Array],
) -> Array:
    """A joint that would pass its bounds is held at them, and the others make up for it.

    That is done once, which is quick for a batch. So the others may then pass their own bounds.
    """
    wanted = solve(jacobian, twist, damping, preferred, is_free)
    allowed = np.clip(wanted, *bounds)
    is_held = allowed != wanted
    if (again := is_held.any(axis=-1)).any():
        held, left = np.where(is_held, allowed, preferred)[again], (is_free & ~is_held)[again]
        wanted[again] = solve(jacobian[again], twist[again], damping, held, left)
    return wanted


def solve_bounded(
    jacobian: Array, twist: Array, damping: float, preferred: Array, bounds: tuple[Array, Array]
) -> Array:
    """The exact minimum within the bounds, for one arm."""
    (lowest, highest), ridge = bounds, damping * np.eye(len(preferred))
    fit = lsq_linear(
        np.vstack([jacobian, ridge]),
        np.concatenate([twist, ridge @ preferred]),
        bounds=(lowest, np.maximum(highest, lowest + LEAST_RANGE)),
        method="bvls",
    )
    return np.asarray(fit.x)


def scaled_within(values: Array, limits: Array | float) -> Array:
    """Shrinks all joints (..., n) alike until none passes its limit. Clipping would bend the hand's path."""
    return np.asarray(values / np.maximum((np.abs(values) / limits).max(axis=-1, keepdims=True), 1))
