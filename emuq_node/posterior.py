"""The weight covariance S = (αI + βΦᵀΦ)⁻¹ of the regression that Q and U share (equation 14)."""

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from armscout_core.arrays import Array
from emuq_node.features import FourierFeatures

BLOCK_ROWS = 128  # SciPy's BLAS holds the GIL, so short calls keep a node's control thread running
FEW_ROWS = 4  # BLAS multiplies up to this many rows without first copying the matrix


class Posterior:
    """The covariance S of the regression's weights.

    Steps update a square root R of S = RᵀR, in single precision so that it fits a core's cache.
    No rounding can make a variance ‖Rφ‖² negative, and `settle` clears the rounding between episodes.
    `mean` and the `stored_` methods need a settled posterior.
    """

    def __init__(self, features: FourierFeatures, alpha: float, beta: float) -> None:
        self.features, self.beta = features, beta
        self.max_variance = 1 / alpha
        self.set_precision(alpha * np.eye(features.size))

    def set_precision(self, precision: Array) -> None:
        """S⁻¹, (M, M)."""
        self.precision = precision
        self._unsettled: list[Array] = []
        self._exact_root = lapack.dtrtri(cholesky(precision, lower=True), lower=True)[0]
        self._root = self._exact_root.astype(np.float32, order="F")

    def settle(self) -> None:
        """Computes R afresh in double precision. It is then lower triangular."""
        if self._unsettled:
            rows = np.array(self._unsettled, dtype=float)
            self.set_precision(self.precision + self.beta * (rows.T @ rows))

    def whiten(self, phi: Array) -> Array:
        """Rφ for a few rows of features (K, M). A row's squared norm is its variance φᵀSφ."""
        return np.concatenate([block @ self._root.T for block in _blocks(phi, FEW_ROWS)])

    def add(self, phi: Array, whitened: Array | None = None) -> Array:
        """Takes in φ by a rank-1 update, and returns the gain βSφ under the new S.

        This is Potter's square-root form of equation 28. For any target y,
        m += gain × (y - φ · m) then equals Algorithm 1's m = St, in O(M). Pass Rφ if it is known.
        """
        self._unsettled.append(phi)
        if whitened is None:
            whitened = blas.sgemv(1.0, self._root, phi)
        spread = blas.sgemv(1.0, self._root, whitened, trans=True)  # Sφ
        shrink = 1 / (1 + self.beta * float(whitened @ whitened))
        blas.sger(-self.beta * shrink / (1 + shrink**0.5), whitened, spread, a=self._root, overwrite_a=True)
        return np.asarray(self.beta * shrink * spread)

    def add_all(self, rows: list[Array]) -> None:
        """Takes in many φ at once, and settles."""
        self._unsettled += rows
        self.settle()

    def mean(self, projected_targets: Array) -> Array:
        """m = βSΦᵀy (equation 13), from Φᵀy."""
        whitened = blas.dtrmv(self._exact_root, projected_targets, lower=True)
        return np.asarray(self.beta * blas.dtrmv(self._exact_root, whitened, lower=True, trans=True))

    def stored_variances(self, state_features: Array) -> Array:
        """φᵀSφ (K, N) at each candidate action, for many states' features (N, M)."""

        def squared_norms(block: Array, phases: Array) -> Array:
            phi = (block.view(np.complex64) * phases).view(np.float32)
            whitened = blas.strmm(1.0, self._root, phi.T, lower=True, overwrite_b=True)
            return np.asarray(np.einsum("mn,mn->n", whitened, whitened))

        candidates = self.features.candidate_phases
        blocks = _blocks(state_features, BLOCK_ROWS)
        return np.concatenate([[squared_norms(b, phases) for phases in candidates] for b in blocks], axis=1)

    def stored_average_variances(self, state_features: Array) -> Array:
        """The mean (N,) of `stored_variances` over the candidates, at the cost of one of them."""
        form = self.features.average_form(self._exact_root.T @ self._exact_root)
        root = np.asfortranarray(cholesky(form), dtype=np.float32)
        whitened = (blas.strmm(1.0, root, block.T) for block in _blocks(state_features, BLOCK_ROWS))
        return np.concatenate([np.einsum("mn,mn->n", block, block) for block in whitened])


def _blocks(rows: Array, size: int) -> list[Array]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
