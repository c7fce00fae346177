"""Fitted value iteration over the stored transitions: lines 12 to 15 of Algorithm 1."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from emuq_node.memory import Memory
from emuq_node.posterior import Posterior

BLOCK_ROWS = 256  # a block's sum stays accurate in single precision, and its rows stay in cache


@dataclass(frozen=True)
class Backup:
    """y = reward + discount × V(s', a'), where a' maximises weight × V(s', ·) + bias."""

    reward: Array  # (N,)
    discount: Array  # (N,); zero at a terminal step
    weight: float
    bias: Array  # (N, K)
    bounds: tuple[float, float]  # y is clipped to these


def next_values(posterior: Posterior, memory: Memory, weights: Array) -> Array:
    """V(s', aₖ) for every stored transition and candidate, (N, K)."""
    folded = np.ascontiguousarray(posterior.features.fold(weights).T, dtype=np.float32)
    states = memory["next_features"]
    values = np.empty((len(states), folded.shape[1]), dtype=np.float32)
    for start in range(0, len(states), BLOCK_ROWS):
        np.matmul(states[start : start + BLOCK_ROWS], folded, out=values[start : start + BLOCK_ROWS])
    return values


def solve(
    posterior: Posterior, memory: Memory, backup: Backup, weights: Array, max_sweeps: int, tolerance: float
) -> Array:
    """Repeats m = βSΦᵀy from `weights` until m changes by less than `tolerance`."""
    phi, count = memory["phi"], len(memory)
    reward, discount, bias = (
        np.ascontiguousarray(part, np.float32) for part in (backup.reward, backup.discount, backup.bias)
    )
    row_starts = np.arange(count) * len(posterior.features.candidate_phases)
    for _ in range(max_sweeps):
        values = next_values(posterior, memory, weights)
        chosen = (backup.weight * values + bias).argmax(axis=1)
        targets = np.clip(reward + discount * values.take(row_starts + chosen), *backup.bounds)
        projected = np.zeros(len(weights))
        for start in range(0, count, BLOCK_ROWS):
            projected += targets[start : start + BLOCK_ROWS] @ phi[start : start + BLOCK_ROWS]
        previous, weights = weights, posterior.mean(projected)
        if np.linalg.norm(weights - previous) < tolerance:
            break
    return weights
