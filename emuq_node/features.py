"""Quasi-random Fourier features of a state and an action, kept factored.

With z(x) = exp(iΩx), z(s, a) = z(s) · z(a). A feature vector is z's real and imaginary parts,
interleaved, so that NumPy can view one as the other for free. Features are in single precision.
"""

import numpy as np
from scipy.special import ndtri

from armscout_core.arrays import Array


def quasi_random(count: int, dimensions: int, seed: int) -> Array:
    """Scrambled Halton points (count, dimensions) in the unit cube."""
    from scipy.stats import qmc  # slow to import

    return np.asarray(qmc.Halton(dimensions, seed=seed).random(count))


def draw_frequencies(features: int, length_scales: Array, seed: int) -> Array:
    """Ω (features / 2, d) from N(0, 1/l²), the spectrum of the kernel exp(-|x - y|² / 2l²)."""
    return np.asarray(ndtri(quasi_random(features // 2, len(length_scales), seed)) / length_scales)


def basis_frequencies(order: int, dimensions: int) -> Array:
    """πc for every c in {0, …, order}^d: the Fourier basis (equation 29)."""
    return np.pi * np.indices([order + 1] * dimensions).reshape(dimensions, -1).T


class FourierFeatures:
    """φ(s, a) of length M and unit norm (equation 19), for inputs scaled to [0, 1]."""

    def __init__(self, frequencies: Array, candidates: Array) -> None:
        """`frequencies` is (M/2, state + action size); `candidates` (K, action size)."""
        self.frequencies = frequencies
        self.size = 2 * len(frequencies)
        split = frequencies.shape[1] - candidates.shape[1]
        self._state_frequencies = np.ascontiguousarray(frequencies[:, :split])
        self._action_frequencies = np.ascontiguousarray(frequencies[:, split:])
        self.candidate_phases = _phases(candidates @ self._action_frequencies.T)  # (K, M/2)
        self._indices = {action.tobytes(): index for index, action in enumerate(candidates)}
        self._unphases = self.candidate_phases.conj()

    def of_state(self, state: Array) -> Array:
        """x(s), (M,): the features with the action's factor left out."""
        return np.asarray(_phases(self._state_frequencies @ state).view(np.float32) * (2 / self.size) ** 0.5)

    def candidate_index(self, action: Array) -> int | None:
        return self._indices.get(action.tobytes())

    def with_action(self, state_features: Array, action: Array) -> Array:
        """φ(s, a), (M,), for any action."""
        index = self.candidate_index(action)
        phases = _phases(self._action_frequencies @ action) if index is None else self.candidate_phases[index]
        return np.asarray((state_features.view(np.complex64) * phases).view(np.float32))

    def with_candidates(self, state_features: Array) -> Array:
        """φ(s, aₖ) for every candidate, (K, M)."""
        return np.asarray((state_features.view(np.complex64) * self.candidate_phases).view(np.float32))

    def fold(self, weights: Array) -> Array:
        """W (K, M) with W[k] · x(s) = weights · φ(s, aₖ), so that values need no trigonometry."""
        return np.asarray((weights.view(np.complex128) * self._unphases).view(np.float64))

    def average_form(self, matrix: Array) -> Array:
        """G (M, M) with xᵀGx = the mean over candidates of φᵀ matrix φ, for a symmetric matrix.

        φ = cos ⊙ x + sin ⊙ Jx, where J multiplies by i, so G is the matrix times action moments.
        """
        cos = np.repeat(self.candidate_phases.real.astype(float), 2, axis=1)
        sin = np.repeat(self.candidate_phases.imag.astype(float), 2, axis=1)
        cross = _times_j(matrix * (cos.T @ sin))
        sines = _times_j(_times_j(matrix * (sin.T @ sin)).T)
        return np.asarray((matrix * (cos.T @ cos) + cross + cross.T + sines) / len(cos))


def _phases(angles: Array) -> Array:
    """exp(i × angles). NumPy vectorises single-precision sines, but not the complex exponential."""
    single, phases = angles.astype(np.float32), np.empty(angles.shape, np.complex64)
    phases.real, phases.imag = np.cos(single), np.sin(single)
    return phases


def _times_j(matrix: Array) -> Array:
    return np.asarray((np.ascontiguousarray(matrix).view(np.complex128) * -1j).view(np.float64))
