"""Running means and variances, which scale observations and rewards."""

import numpy as np

from armscout_core.arrays import Array

CLIP = 10.0  # standard deviations
MIN_VARIANCE = 1e-6


class Moments:
    """A running mean and variance.

    Changes only in `update`, so a policy sees one scaling for a whole rollout and in evaluation.
    """

    def __init__(self, size: int) -> None:
        self.table = np.array([np.zeros(size), np.zeros(size), np.ones(size)])  # count, mean, variance

    @property
    def count(self) -> int:
        return int(self.table[0, 0])

    @property
    def mean(self) -> Array:
        return np.asarray(self.table[1])

    @property
    def std(self) -> Array:
        return np.asarray(np.sqrt(self.table[2] + MIN_VARIANCE))

    def update(self, samples: Array) -> None:
        """Takes in (..., size) samples, by Chan's formula for two groups."""
        samples = samples.reshape(-1, self.table.shape[1])
        count, mean, variance = self.table
        share = len(samples) / (count + len(samples))
        shift = samples.mean(axis=0) - mean
        mixed = (1 - share) * variance + share * samples.var(axis=0) + share * (1 - share) * shift**2
        self.table = np.array([count + len(samples), mean + share * shift, mixed])

    def normalise(self, samples: Array) -> Array:
        return np.asarray(((samples - self.mean) / self.std).clip(-CLIP, CLIP), dtype=np.float32)


class RewardScale:
    """Divides rewards by the standard deviation of each episode's discounted sum so far."""

    def __init__(self, gamma: float) -> None:
        self.moments = Moments(1)
        self._gamma = gamma
        self._sums: Array | float = 0.0

    def scale(self, rewards: Array, ended: Array) -> Array:
        """Both are (T, N), and continue the last call's episodes."""
        sums = np.empty(rewards.shape)
        for step in range(len(rewards)):
            sums[step] = self._gamma * self._sums + rewards[step]
            self._sums = sums[step] * ~ended[step]
        self.moments.update(sums)
        return np.asarray(np.clip(rewards / self.moments.std, -CLIP, CLIP))
