"""The weight covariance S of the Bayesian linear regression that Q and U share (equation 14)."""

import numpy as np
from scipy.linalg import blas, cholesky

from armscout_core.arrays import Array
from emuq_node.features import FourierFeatures

BLOCK_ROWS = 1024


class Posterior:
    """BLAS updates only the upper triangles of S and of G, its average over candidate actions."""

    def __init__(self, features: FourierFeatures, alpha: float, beta: float) -> None:
        self.features, self.beta = features, beta
        self.max_variance = 1 / alpha
        self.set_covariance(np.eye(features.size) / alpha)

    def covariance(self) -> Array:
        return np.triu(self._upper) + np.triu(self._upper, 1).T

    def set_covariance(self, covariance: Array) -> None:
        self._upper = np.array(covariance, order="F")
        # Single precision halves a step's memory traffic; each refit clears the rounding.
        self._averaged = self.features.average_form(covariance).astype(np.float32, order="F")

    def add(self, phi: Array) -> Array:
        """Takes in φ by Sherman-Morrison (equation 28), and returns the gain βSφ under the new S.

        For any target y, m += gain × (y - φ · m) then equals Algorithm 1's m = St, in O(M).
        """
        spread = blas.dsymv(1.0, self._upper, phi)
        scale = self.beta / (1 + self.beta * float(phi @ spread))
        blas.dsyr(-scale, spread, a=self._upper, overwrite_a=True)
        folded = self.features.fold(spread).astype(np.float32)
        blas.ssyrk(-scale / len(folded), folded.T, beta=1.0, c=self._averaged, overwrite_c=True)
        return np.asarray(scale * spread)

    def mean(self, projected_targets: Array) -> Array:
        """m = βSΦᵀy (equation 13), from Φᵀy."""
        return np.asarray(blas.dsymv(self.beta, self._upper, projected_targets))

    def average_variance(self, state_features: Array) -> Array:
        """φᵀSφ averaged over the candidates, for one state (M,) or many (N, M)."""
        x = state_features.astype(np.float32, copy=False)
        if x.ndim == 1:
            return np.asarray(x @ blas.ssymv(1.0, self._averaged, x), dtype=float)
        # xᵀGx = 2 xᵀ triu(G) x - xᵀ diag(G) x, at half the cost of the full product.
        half = np.triu(self._averaged, 1) + np.diag(self._averaged.diagonal() / 2)
        half = np.asfortranarray(half)
        parts = [np.einsum("mn,mn->n", block.T, blas.strmm(2.0, half, block.T)) for block in _blocks(x)]
        return np.concatenate(parts, dtype=float)

    def variances(self, state_features: Array) -> Array:
        """φᵀSφ for each candidate: (K,) for one state (M,), or (N, K) for many in single precision."""
        if state_features.ndim == 1:
            phi = self.features.with_candidates(state_features).T
            return np.maximum(np.einsum("mk,mk->k", phi, blas.dsymm(1.0, self._upper, phi)), 0)
        root = np.asfortranarray(cholesky(self._upper), dtype=np.float32)  # S = RᵀR

        def squared_norms(block: Array, phases: Array) -> Array:
            phi = (block.view(np.complex64) * phases).view(np.float32)
            whitened = blas.strmm(1.0, root, phi.T, overwrite_b=True)
            return np.asarray(np.einsum("mn,mn->n", whitened, whitened))

        candidates = self.features.candidate_phases.astype(np.complex64)
        parts = [[squared_norms(block, phases) for phases in candidates] for block in _blocks(state_features)]
        return np.concatenate(parts, axis=1).T


def _blocks(rows: Array) -> list[Array]:
    return [rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS)]
