"""Fits the dynamics to windows of torques, without those that contact with the world has disturbed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_dilation

from armscout_calibration.estimation.linear import Equations, Gaussian
from armscout_calibration.estimation.torque_terms import (
    DRY,
    FRICTIONS,
    GRAVITY,
    INERTIA,
    LOAD,
    PER_LOAD,
    ROTOR,
    ROUGHNESSES,
    TorqueTerms,
)
from armscout_calibration.estimation.windows import LEAST_WINDOWS, Windows
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.regressors import Regressors

ANY_STRENGTH = 0.5  # the share by which a motor may deliver more or less than it is asked for
ROUNDS = 6  # of weighing the windows by how well they fit
TAILS = 2.5  # scatters, at which a window's weight has fallen to a half
DISTURBED = 5.0  # scatters, beyond which a window is left out
LEAST_NOISE, LEAST_DISTURBANCE = 0.004, 0.06  # of a joint's usual torque
NORMAL_MAD = 0.6745  # the median size of a normal error, in standard deviations
MOST_CORRELATED = 0.9  # between the misfits of one window and the next
STILL_SAMPLES = 5  # that all of a joint's windows at rest are worth, as stiction stays the same for long
LEAST_TRAVEL = 0.4  # rad that a joint must cover to be judged
STRETCHES = 6  # of time, each of which is predicted from the others


@dataclass(frozen=True)
class TorqueFit:
    """The dynamics that explain one signal of torques, and how well. Torques are in N·m."""

    terms: TorqueTerms
    windows: Windows
    rows: Array  # (W, n, P)
    seen: Array  # (W, n), with any reversal or other unit undone
    weights: Array  # (W, n): one over each equation's noise, or 0
    prior: Gaussian
    posterior: Gaussian
    scatter: Array  # (n,) of `seen` about `expected`, while the joint moves
    is_disturbed: Array  # (W,)
    units: Array  # (n,) of the signal for each N·m. That of a reversed joint is negative.
    is_measured: Array  # (n,) false where the efforts never change
    strengths: Array | float = ANY_STRENGTH  # (n,) the share by which each joint's torques may be off
    delay: float = 0.0  # s

    @cached_property
    def expected(self) -> Array:
        """(W, n)."""
        return np.asarray(self.rows @ self.posterior.mean)

    @property
    def own(self) -> Array:
        """(n, 11): each joint's own parameters."""
        return self.terms.own(self.posterior.mean)

    @property
    def is_used(self) -> Array:
        """(W, n)."""
        return np.asarray(self.windows.is_sliding & ~self.is_disturbed[:, None])

    @property
    def has_moved_enough(self) -> Array:
        """(n,): both ways, or friction would pass for a bias; and far enough to leave any steady contact."""
        ways = [(self.windows.is_sliding & (way * self.windows.speeds > 0)).sum(axis=0) for way in (1, -1)]
        travel = np.ptp(np.percentile(self.windows.angles, [5, 95], axis=0), axis=0)
        return np.asarray((np.min(ways, axis=0) >= LEAST_WINDOWS) & (travel >= LEAST_TRAVEL))

    @property
    def friction(self) -> Array:
        """(n,): what each joint met on average while it moved, or else what the model says."""
        met = np.abs(self.usual_friction(loaded=True) @ self.posterior.mean)
        return np.where(self.windows.has_slid, met, self.terms.task.arm.kinematics.friction)

    @property
    def payload(self) -> float:
        """kg, as the joints agree on it. A heavier hand looks the same."""
        variances = self.terms.own(np.diag(self.posterior.covariance))[:, LOAD]
        return float(np.average(self.own[:, LOAD], weights=1 / np.maximum(variances, 1e-12)))

    @property
    def gravity_scale(self) -> float | None:
        """The links' weight in the efforts, over the model's. None for applied torques."""
        return float(self.usual_weight() @ self.posterior.mean) if self.terms.are_efforts else None

    @property
    def has_other_units(self) -> bool:
        return bool((np.abs(self.units) != 1).any())

    @property
    def is_out_of_scale(self) -> Array:
        """(n,): the joints whose efforts do not match their load, where the others' do."""
        return np.broadcast_to(
            np.equal(self.strengths, ANY_STRENGTH) & (np.min(self.strengths) < ANY_STRENGTH), self.units.shape
        )

    def part(self, terms: list[int]) -> Array:
        """(W, n): what those own terms add to `expected`."""
        return np.asarray(self.rows @ (self.posterior.mean * self.terms.only(terms)))

    def weights_at(self, chain: Chain, angles: Array, without: float = 0.0) -> Array:
        """(N, n): the weight that the torques show at the `angles` (N, n), without so many kg at the hand."""
        regressors, own = Regressors(chain, angles), self.own
        modelled = self.terms.has_gravity * own[:, INERTIA] * regressors.weights(chain.links.moments)
        beyond = regressors.weights(self.posterior.mean[self.terms.moments].reshape(-1, 4))
        return np.asarray(modelled + beyond + GRAVITY * (own[:, LOAD] - without) * regressors.lifts)

    # Single parameters trade against each other. These sums of them, over the fitted motion, do not.

    def usual_inertia(self) -> Array:
        """(n, P): each joint's inertial torque over the model's, were the hand empty."""
        windows, terms = self.windows, self.terms
        shares = windows.inertial * self.is_used
        shares = shares / np.maximum((shares**2).sum(axis=0), 1e-12)
        sums = terms.by_joint({INERTIA: 1, ROTOR: (shares * windows.accelerations).sum(axis=0)})
        sums[:, terms.inertias] = np.einsum("wj,wjp->jp", shares, windows.by_inertias)
        return np.asarray(sums - terms.by_joint({LOAD: sums @ terms.payload()[0]}))

    def usual_friction(self, *, loaded: bool) -> Array:
        """(n, P): the mean friction while the joint moves. Unless `loaded`, at speed and without a load."""
        speeds = np.abs(self.windows.speeds)
        shares = np.sign(self.windows.speeds) * self.is_used * (1 if loaded else speeds**2)
        shares = shares / np.maximum(np.abs(shares).sum(axis=0), 1e-12)
        meant = FRICTIONS if loaded else [each for each in FRICTIONS if each != PER_LOAD]
        return np.asarray(np.einsum("wj,wjp->jp", shares, self.rows) * self.terms.only(meant))

    def usual_weight(self) -> Array:
        """(P,): the links' weight over the model's."""
        gravity, terms = self.windows.gravity * self.is_measured, self.terms
        shares = gravity / max((gravity**2).sum(), 1e-12)
        sums = terms.by_joint({INERTIA: terms.has_gravity * (shares * gravity).sum(axis=0)}).sum(axis=0)
        sums[terms.moments] = np.einsum("wj,wjp->p", shares, self.windows.by_moments)
        return np.asarray(sums)

    def deviations(self, sums: Array) -> Array:
        """(...,) of `sums` (..., P) of the parameters: the posterior's or the jackknife's, if more."""
        means = self._without_each_stretch
        jackknife = (len(means) - 1) * np.var(sums @ means.T, axis=-1)
        return np.asarray(np.sqrt(np.maximum(self.posterior.variances(sums), jackknife)))

    @cached_property
    def stretches(self) -> list[Array]:
        """The indices of the windows with motion, in parts of equal length."""
        return np.array_split(np.flatnonzero(self.is_used.any(axis=1)), STRETCHES)

    @cached_property
    def held_out_misfits(self) -> Array:
        """(W, n): `seen` less what a fit to the other stretches expects. 0 for windows that were not used."""
        misfits = np.zeros_like(self.seen)
        for own, mean in zip(self.stretches, self._without_each_stretch, strict=True):
            misfits[own] = self.seen[own] - self.rows[own] @ mean
        return np.asarray(misfits * self.is_used)

    @cached_property
    def _without_each_stretch(self) -> Array:
        whole = Equations.of(self.rows, self.seen, self.weights)
        parts = (Equations.of(self.rows[own], self.seen[own], self.weights[own]) for own in self.stretches)
        return np.array([(whole - part).solve(self.prior)[0].mean for part in parts])


def any_arm(terms: TorqueTerms, strengths: Array | float = ANY_STRENGTH) -> list[Gaussian]:
    """The priors for an arm that may have any fault, one for each roughness of its model."""
    loads = terms.any_load(strengths)
    return [terms.prior(roughness, strengths).widened(loads) for roughness in ROUGHNESSES]


def fit_torques(
    terms: TorqueTerms,
    priors: Sequence[Gaussian],
    windows: Windows,
    torques: Array,
    early: Array | float = 0.0,
    *,
    is_measured: Array | bool = True,
    fitted: int | None = None,
) -> TorqueFit:
    """Iteratively reweighted with Cauchy's weights, under the likeliest of the `priors`.

    With `fitted`, only so many of the first windows are learned from, and all are predicted.
    """
    is_measured = np.broadcast_to(is_measured, terms.usual.shape)
    windows = replace(windows, is_sliding=windows.is_sliding & is_measured)
    is_fitted = (np.arange(len(windows)) < (len(windows) if fitted is None else fitted))[:, None]
    is_sliding, posterior = windows.is_sliding & is_fitted, priors[0]
    # Efforts at rest still show the weight, to within the friction. Applied torques then show nothing.
    is_resting = ~windows.is_sliding & is_fitted & is_measured & terms.are_efforts
    at_rest = np.maximum(is_resting.sum(axis=0) / STILL_SAMPLES, 1)
    weights = (is_sliding + is_resting / (10 * np.sqrt(at_rest))) / (0.03 * terms.usual)
    for turn in range(ROUNDS):
        rows = terms.rows(windows, early, posterior.mean)
        equations = Equations.of(rows, torques, weights)
        solutions = [equations.solve(prior) for prior in priors]
        best = int(np.argmax([evidence for _, evidence in solutions]))
        posterior, misfits = solutions[best][0], torques - rows @ solutions[best][0].mean
        if turn == ROUNDS - 1:
            break
        leverages = np.minimum(posterior.variances(rows) * weights**2, 0.9)
        sizes = np.abs(misfits) / np.sqrt(1 - leverages)
        scatter = np.maximum(
            _medians(sizes, is_sliding, 0.02 * terms.usual) / NORMAL_MAD, LEAST_NOISE * terms.usual
        )
        is_off = is_sliding & (sizes > np.maximum(DISTURBED * scatter, LEAST_DISTURBANCE * terms.usual))
        is_disturbed = binary_dilation(is_off.any(axis=1)) & (turn >= ROUNDS // 2 - 1)
        own = terms.own(posterior.mean)
        stiction = np.abs(own[:, DRY]) + np.abs(own[:, PER_LOAD]) * terms.gear_loads(windows, posterior.mean)
        noises = np.where(is_sliding, scatter, np.hypot(scatter, stiction) * np.sqrt(at_rest))
        weights = (is_sliding | is_resting) * ~is_disturbed[:, None] / np.hypot(noises, sizes / TAILS)
        weights /= np.sqrt(_repeats(misfits * weights * is_sliding))
    ones = np.ones_like(scatter)
    return TorqueFit(
        terms,
        windows,
        rows,
        torques,
        weights,
        priors[best],
        posterior,
        scatter,
        is_disturbed,
        ones,
        is_measured,
    )


def _medians(values: Array, is_meant: Array, defaults: Array) -> Array:
    """(n,) of each joint's `values` (W, n) that are meant, where there are enough."""
    joints = zip(values.T, is_meant.T, defaults, strict=True)
    return np.array(
        [
            np.median(own[is_own]) if is_own.sum() >= LEAST_WINDOWS else default
            for own, is_own, default in joints
        ]
    )


def _repeats(misfits: Array) -> Array:
    """(n,): how many windows are worth one that is independent. What a model lacks lasts for several."""
    correlations = (misfits[1:] * misfits[:-1]).sum(axis=0) / np.maximum((misfits**2).sum(axis=0), 1e-12)
    correlations = np.clip(correlations, 0, MOST_CORRELATED)
    return np.asarray((1 + correlations) / (1 - correlations))
