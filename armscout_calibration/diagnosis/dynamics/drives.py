"""Weak, strong and stiff joints.

Motion shows only a joint's inertia and friction over its motor's strength. A weak motor raises both, and wear
only the friction. Healthy joints differ too: all together, and each by itself. The arm's other joints show
how much, so a joint is at fault only if it stands out from them.
"""

from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault, Kind, LookAlike

FAULT_ODDS = 0.05  # for each kind on each joint
ODD = 0.001  # the odds of each difference that is no fault: any inertia, or a small gain or friction
NAMED, DOUBTED, LOOK_ALIKE = 0.5, 0.2, 0.01  # the least probabilities
NINETY = 1.645  # standard deviations either side that hold 90%
LEAST_DEVIATION = 0.015  # of a ratio, as a share
LOGS = np.linspace(-1.1, 1.6, 136)  # of the factors by which a fault may raise a ratio


class Spread(NamedTuple):
    """How a healthy arm's ratios differ from 1, in standard deviations of their logarithms."""

    together: float
    apart: float


class Build(NamedTuple):
    """One kind of healthy arm."""

    share: float  # of all arms
    inertia: Spread
    friction: Spread
    shows_faults: bool = True  # or else its joints differ so much that one of them is always the odd one


class Healthy(NamedTuple):
    """How healthy joints differ from a reference."""

    builds: list[Build]
    least_factor: float  # that counts as a fault
    wander: float  # the share by which one joint's friction varies with its angle and its warmth


# From the logs of benchmarks/real_dynamics.py. The first three joints of a UR10e and of a TX40 have 1.0 to
# 1.25 times their URDFs' inertia, and their wrists 0.2 to 0.9 times, with guessed rotors. A UR10e's joints of
# one type differ in friction by up to 30%, as they would from a model that was measured on another arm. But a
# model's may be a mere guess: a TIAGo's URDF has 1 N·m for each joint, where its first four have 3 to 7.
BESIDE_THE_MODEL = Healthy(
    builds=[
        Build(0.7, Spread(0.04, 0.19), Spread(0.06, 0.12)),
        Build(0.05, Spread(0.3, 0.45), Spread(0.06, 0.12)),  # a URDF with measured friction has no rotors
        Build(0.02, Spread(0.5, 0.19), Spread(0.5, 0.12)),
        Build(0.1, Spread(0.3, 0.3), Spread(0.8, 0.4), shows_faults=False),
        Build(0.18, Spread(0.7, 0.6), Spread(1.5, 0.8), shows_faults=False),
    ],
    least_factor=1.35,
    wander=0.065,
)
# Between 15 logs of the UR10e over two months, friction differed by 2% together, by 3% apart, and by 13% at
# most. The large joints' inertia seemed to differ by 5%, and the wrist's by 15%, or twofold under a payload.
SINCE_A_BASELINE = Healthy(
    builds=[
        Build(0.5, Spread(0.03, 0.05), Spread(0.04, 0.03)),
        Build(0.3, Spread(0.08, 0.15), Spread(0.15, 0.05)),
        Build(0.2, Spread(0.1, 0.4), Spread(0.15, 0.07)),
    ],
    least_factor=1.19,
    wander=0.03,
)


class Ratio(NamedTuple):
    """Of a joint's inertia or friction to the reference's."""

    value: float
    deviation: float  # as a share; infinite where the reference has none

    @classmethod
    def of(cls, found: float, deviation: float, reference: float) -> "Ratio":
        if reference <= 0:
            return cls(1.0, np.inf)
        found = max(found, deviation, 0.01 * reference)
        return cls(float(found / reference), float(np.hypot(deviation / found, LEAST_DEVIATION)))


class Drive(NamedTuple):
    """What one joint's ratios say."""

    fault: FoundFault  # the likelier kind, however unlikely
    probability: float  # of either kind
    strengths: tuple[float, float]  # that hold its motor's with 90%, whether or not that is at fault


def weigh_drives(ratios: dict[int, tuple[Ratio, Ratio]], healthy: Healthy) -> dict[int, Drive]:
    """From each joint's inertia and friction, by its index."""
    if not ratios:
        return {}
    is_large, values = np.abs(LOGS) >= np.log(healthy.least_factor), np.array([*ratios.values()])
    parts = zip(*(_weigh(build, values, is_large) for build in healthy.builds), strict=True)
    evidence, of_faults, of_factors = (np.sum(part, axis=0) for part in parts)
    drives = {}
    for (joint, (_, friction)), own, factors in zip(ratios.items(), of_faults, of_factors, strict=True):
        probabilities: dict[Kind, float] = dict(
            zip(("gain", "friction"), own / (evidence + 1e-300), strict=True)
        )
        kind, other = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
        size, spread = friction.value, np.exp(NINETY * np.hypot(min(friction.deviation, 1), healthy.wander))
        size, interval = (
            _gain(factors * is_large) if kind == "gain" else (size, (size / spread, size * spread))
        )
        look_alikes = [LookAlike(kind=other, joint=joint + 1)] * bool(probabilities[other] > LOOK_ALIKE)
        fault = FoundFault(kind=kind, joint=joint + 1, size=size, interval=interval, look_alikes=look_alikes)
        drives[joint] = Drive(fault, float(sum(probabilities.values())), _gain(factors)[1])
    return drives


def _weigh(build: Build, ratios: Array, is_large: Array) -> tuple[float, Array, Array]:
    """The joint probability of that build and the `ratios` (n, 2, 2).

    Then the same with each joint's two faults (n, 2), and with each factor on its strength (n, LOGS).
    """
    inertia_prior, inertias = _likelihoods(ratios[:, 0], build.inertia)
    friction_prior, frictions = _likelihoods(ratios[:, 1], build.friction)
    none, is_stiff = np.abs(LOGS).argmin(), is_large & (LOGS > 0)
    usual_inertias = (inertias[..., none] + ODD * inertias.mean(axis=2))[..., None]
    usual_frictions = (frictions[..., none] + ODD * frictions[..., ~is_stiff].mean(axis=2))[:, None]
    small_gain, gain = (
        inertias[..., own] @ frictions[..., own].swapaxes(1, 2) / own.sum() for own in (~is_large, is_large)
    )
    stiff = usual_inertias * (frictions[..., is_stiff].mean(axis=2) * np.isfinite(ratios[:, 1, 1:]))[:, None]
    # From here, (n, the inertias' centre, the frictions').
    faults = FAULT_ODDS * np.array([gain, stiff])
    totals = usual_inertias * usual_frictions + ODD * small_gain + faults.sum(axis=0) + 1e-30
    arm = build.share * np.outer(inertia_prior, friction_prior) * totals.prod(axis=0)
    by_others = arm / totals
    factors = (inertias * (by_others @ frictions)).sum(axis=1)
    return float(arm.sum()), (faults * by_others).sum(axis=(2, 3)).T * build.shows_faults, factors


def _likelihoods(ratios: Array, spread: Spread) -> tuple[Array, Array]:
    """For C centres, which all joints share: their prior (C,), and the ratios' likelihoods (n, C, LOGS)."""
    steps = np.linspace(-3.5, 3.5, 15 + int(14 * spread.together / spread.apart))
    prior, (values, deviations) = np.exp(-(steps**2) / 2), ratios.T[..., None, None]
    variances = spread.apart**2 + np.minimum(deviations, 100) ** 2
    misses = np.log(values) - spread.together * steps[:, None] - LOGS
    return prior / prior.sum(), np.exp(-(misses**2) / variances / 2) / np.sqrt(variances)


def _gain(weights: Array) -> tuple[float, tuple[float, float]]:
    """The median and the central 90% of a motor's strength, from the weights of `LOGS`."""
    weights = weights + 1e-300
    shares = (np.cumsum(weights) - weights / 2) / weights.sum()
    high, middle, low = np.exp(-np.interp([0.05, 0.5, 0.95], shares, LOGS)).tolist()
    return middle, (low, high)
