"""Fitted value iteration over the stored transitions: lines 12 to 15 of Algorithm 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from emuq_node.config import EmuqConfig
from emuq_node.memory import Memory
from emuq_node.posterior import Posterior

BLOCK_ROWS = 200  # few enough for BLAS to multiply without copying, and to sum in single precision
DIVERGED = 1e30  # just short of overflowing single precision


@dataclass(frozen=True)
class Backup:
    """A Bellman target: y = reward + discount × V(s', a'), where a' maximises weight × V(s', ·) + bias."""

    reward: Array  # (N,)
    discount: Array  # (N,); zero at a terminal step
    bounds: tuple[float, float]  # y is clipped to these
    bias: Array | None = None  # (K, N)
    weight: float = 1.0

    def targets(self, values: Array) -> Array:
        """y (N,) from V(s', ·), (K, N)."""
        if self.bias is None:
            chosen = values.max(axis=0)
        else:
            best = (self.weight * values + self.bias).argmax(axis=0)
            chosen = np.take_along_axis(values, best[None], axis=0)[0]
        return np.asarray(np.clip(self.reward + self.discount * chosen, *self.bounds))


def next_values(posterior: Posterior, memory: Memory, weights: Array) -> Array:
    """V(s', aₖ) for B weight vectors (B, M), every candidate and every stored transition: (B, K, N)."""
    folded = np.concatenate([posterior.features.fold(row) for row in weights])
    folded = np.ascontiguousarray(folded.T, dtype=np.float32)
    states = memory["next_features"]
    values = np.empty((len(states), folded.shape[1]), dtype=np.float32)
    for start in range(0, len(states), BLOCK_ROWS):
        np.matmul(states[start : start + BLOCK_ROWS], folded, out=values[start : start + BLOCK_ROWS])
    return np.ascontiguousarray(values.T).reshape(len(weights), -1, len(states))


def solve(
    posterior: Posterior, memory: Memory, backups: Sequence[Backup], weights: Array, config: EmuqConfig
) -> Array:
    """Repeats m = βSΦᵀy from `weights` (B, M), a row per backup, until they hardly change.

    Reading the features is most of a sweep's cost, so backups that share sweeps come almost free.
    """
    phi = memory["phi"]
    for _ in range(config.max_sweeps):
        values = next_values(posterior, memory, weights)
        targets = np.array([backup.targets(v) for backup, v in zip(backups, values, strict=True)], np.float32)
        projected = np.zeros(weights.shape)
        for start in range(0, len(phi), BLOCK_ROWS):
            projected += targets[:, start : start + BLOCK_ROWS] @ phi[start : start + BLOCK_ROWS]
        previous, weights = weights, np.array([posterior.mean(row) for row in projected])
        change = np.linalg.norm(weights - previous)
        if not change < DIVERGED:
            raise RunError("EMU-Q's values diverged; set clip_targets, or raise alpha")
        if change < config.tolerance:
            break
    return weights
