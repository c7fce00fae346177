"""Generalised advantage estimation (Schulman et al., 2016)."""

import numpy as np

from armscout_core.arrays import Array


def advantages(
    rewards: Array,
    values: Array,
    next_values: Array,
    terminated: Array,
    ended: Array,
    gamma: float,
    lam: float,
) -> Array:
    """A_t = δ_t + γλ·A_{t+1} within an episode, with δ_t = r_t + γV(s′_t) − V(s_t). Arrays are (T, N).

    `next_values` belong to each step's own successor, never to the start of the next episode. So a time-out,
    which has `ended` but not `terminated`, keeps its future value.
    """
    errors = rewards + gamma * next_values * ~terminated - values
    carried = gamma * lam * ~ended
    for step in reversed(range(len(errors) - 1)):
        errors[step] += carried[step] * errors[step + 1]
    return np.asarray(errors)
