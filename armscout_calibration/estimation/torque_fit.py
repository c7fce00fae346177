"""Fits the dynamics to recorded torques, without those that contact with the world has disturbed."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import binary_dilation

from armscout_calibration.estimation.dynamics import (
    DRY,
    EARLY,
    INERTIA,
    LEAST_WINDOWS,
    LOAD,
    NOISE,
    PAYLOAD_FLOOR,
    SURPRISE,
    DynamicsPosterior,
)
from armscout_calibration.estimation.windows import Windows
from armscout_calibration.measurements.motion import Signal
from armscout_core.arrays import Array
from armscout_core.tasks.recover import RecoverTask

DELAYS = np.arange(-0.06, 0.2, 0.0025)  # s
DELAY_DEVIATION = 0.01  # s that are left for each joint's own equation to find
ROUNDS = 8  # of weighing the windows by how well they fit
TAILS = 2.5  # scatters, at which a window's weight has fallen to a half
DISTURBED = 5.0  # scatters, beyond which a window is left out
NORMAL_MAD = 0.6745  # the median size of a normal error, in standard deviations
STILL_SAMPLES = 5  # that all of a joint's windows at rest are worth, as stiction stays the same for long
LEAST_TRAVEL = 0.4  # rad that a joint must cover to be judged
CORRELATED = 0.7  # between a joint's efforts and the model's, from which their sign is plain
GRAVITY = EARLY  # for efforts, the last term is the model's gravity torque


@dataclass(frozen=True)
class TorqueFit:
    """The dynamics that explain one recorded signal of torques, and how well. Torques are in N·m."""

    dynamics: DynamicsPosterior
    windows: Windows
    seen: Array  # (W, n), with any reversal undone
    expected: Array  # (W, n)
    scatter: Array  # (n,) of `seen` about `expected`, while the joint moves
    is_disturbed: Array  # (W,)
    delay: float = 0.0  # s
    gravity_scale: float | None = None  # of efforts, over the model's
    gravity_deviation: float = 0.0  # its standard deviation
    is_measured: Array | bool = True  # (n,) false where the efforts never change
    signs: Array | int = 1  # (n,) -1 where the efforts had the opposite sign to the model's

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


def fit_applied(task: RecoverTask, windows: Windows, applied: Signal) -> TorqueFit:
    integral, limits = applied.integral(), task.law.envelope.max_torque
    delay = _best_delay(windows, integral, windows.terms)
    torques = windows.means(integral, delay)
    early = torques - windows.means(integral, delay - DELAY_DEVIATION)
    is_reversed = np.zeros(len(limits), bool)
    first = _robustly(task, windows, torques, early, is_reversed)
    against_motion = first.dynamics.mean[:, [INERTIA, DRY]] * np.abs(windows.terms[..., :2]).mean(axis=0)
    is_reversed = (against_motion.sum(axis=1) < 0) & windows.has_slid
    signs = np.where(is_reversed, -1, 1)
    fit = _robustly(task, windows, signs * torques, signs * early, is_reversed)
    return replace(fit, delay=delay)


def fit_efforts(task: RecoverTask, windows: Windows, efforts: Signal, fitted: int | None = None) -> TorqueFit:
    """With `fitted`, only so many of the first windows are learned from, and all are predicted."""
    integral, gravity, is_measured = efforts.integral(), windows.gravity, np.ptp(efforts.values, axis=0) > 0
    windows = replace(windows, is_sliding=windows.is_sliding & is_measured)
    columns = np.concatenate([windows.terms, gravity[..., None]], axis=-1)
    delay = _best_delay(windows[:fitted], integral, columns[:fitted])
    torques, nowhere = windows.means(integral, delay), np.zeros(len(task.home), bool)
    signs = _effort_signs(task, windows[:fitted], torques[:fitted])
    torques = signs * torques
    loose = _robustly(task, windows, torques - gravity, gravity, nowhere, fitted, uses_rest=is_measured)
    scale, deviation = _shared_gravity(loose.dynamics)
    # A model whose masses are wrong in all is wrong by more in some links than in others.
    own_deviation = (0.03 + 0.5 * abs(scale - 1)) * gravity
    fit = _robustly(
        task, windows, torques - scale * gravity, own_deviation, nowhere, fitted, uses_rest=is_measured
    )
    return replace(
        fit,
        seen=torques,
        expected=fit.expected + scale * gravity,
        delay=delay,
        gravity_scale=scale,
        gravity_deviation=deviation,
        is_measured=is_measured,
        signs=signs,
    )


def _effort_signs(task: RecoverTask, windows: Windows, efforts: Array) -> Array:
    """(n,). A joint that shows its own sign by its motion or its weight has that, and any other the usual."""
    limits, gravity = task.law.envelope.max_torque, windows.gravity
    modelled = (
        gravity
        + windows.terms[..., INERTIA]
        + windows.terms[..., DRY] / limits * task.arm.kinematics.friction
    )
    changes, expected = efforts - efforts.mean(axis=0), modelled - modelled.mean(axis=0)
    lengths = np.linalg.norm(changes, axis=0) * np.linalg.norm(expected, axis=0)
    correlations = (changes * expected).sum(axis=0) / np.maximum(lengths, 1e-9)
    by_motion = np.sign(correlations) * (np.abs(correlations) > CORRELATED) * windows.has_slid
    by_weight = np.sign((efforts * gravity).sum(axis=0)) * (np.abs(gravity).mean(axis=0) > limits)
    own = np.where(by_motion, by_motion, by_weight)
    usual = own.sum() or (efforts * modelled).sum()
    return np.where(own, own, -1 if usual < 0 else 1)


def _robustly(
    task: RecoverTask,
    windows: Windows,
    torques: Array,
    last_term: Array,
    is_reversed: Array,
    fitted: int | None = None,
    *,
    uses_rest: Array | bool = False,
) -> TorqueFit:
    """Iteratively reweighted, with Cauchy's weights."""
    limits, dynamics = task.law.envelope.max_torque, DynamicsPosterior(task.law, task.arm.kinematics)
    terms = np.concatenate([windows.terms, last_term[..., None]], axis=-1) / limits[:, None]
    shares, is_sliding = torques / limits, windows.is_sliding
    is_fitted = (np.arange(len(windows)) < (len(windows) if fitted is None else fitted))[:, None]
    at_rest = np.maximum((~is_sliding & is_fitted).sum(axis=0) / STILL_SAMPLES, 1)
    weights = 1.0 * (is_sliding & is_fitted)
    for turn in range(ROUNDS):
        dynamics.relearn(terms, shares, weights, is_reversed)
        expected = np.einsum("wja,ja->wj", terms, dynamics.mean)
        misfits = np.abs(shares - expected)
        scatter = np.array(
            [
                np.median(own[is_own]) / NORMAL_MAD if is_own.any() else NOISE
                for own, is_own in zip(misfits.T, (is_sliding & is_fitted).T, strict=True)
            ]
        )
        noise = np.maximum(scatter, NOISE)
        is_off = (is_sliding & (misfits > np.maximum(DISTURBED * noise, SURPRISE))).any(axis=1)
        is_disturbed = binary_dilation(is_off) & (turn >= ROUNDS // 2)
        stiction = np.where(uses_rest, np.abs(dynamics.mean[:, DRY]) * np.sqrt(at_rest), np.inf)
        noises = np.where(is_sliding, noise, np.hypot(noise, stiction))
        weights = NOISE / np.hypot(noises, misfits / TAILS) * is_fitted * ~is_disturbed[:, None]
    return TorqueFit(dynamics, windows, torques, expected * limits, scatter * limits, is_disturbed)


def _best_delay(windows: Windows, integral: Signal, columns: Array) -> float:
    """The one with which the torques are best explained. Of those that do as well, the shortest."""
    torques = np.array([windows.means(integral, delay) for delay in DELAYS])
    costs = 1e-3 * np.abs(DELAYS)
    for joint in np.flatnonzero(windows.is_sliding.sum(axis=0) >= 2 * LEAST_WINDOWS):
        rows = windows.is_sliding[:, joint]
        own, terms = torques[:, rows, joint].T, columns[rows, joint]
        misfits = own - terms @ np.linalg.lstsq(terms, own, rcond=1e-6)[0]
        costs += np.log(np.abs(misfits).mean(axis=0) + 1e-9)
    return round(float(DELAYS[costs.argmin()]), 4)


def _shared_gravity(dynamics: DynamicsPosterior) -> tuple[float, float]:
    """The factor on gravity that all joints show beside one payload, and its standard deviation."""
    both = [LOAD, GRAVITY]
    covariances = dynamics.covariances()[:, both][:, :, both] + np.diag([PAYLOAD_FLOOR, 0.03]) ** 2
    precisions = np.linalg.inv(covariances)
    pull = np.einsum("jab,jb->a", precisions, dynamics.mean[:, both])
    covariance = np.linalg.inv(precisions.sum(axis=0))
    return 1 + float(covariance[1] @ pull), float(np.sqrt(covariance[1, 1]))
