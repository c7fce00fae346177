"""Weak, strong and stiff joints.

Motion shows only a joint's inertia and friction over its motor's strength. A weak motor raises both, and wear
only the friction. Healthy joints differ too: all together, and each by itself. The arm's other joints show
how much, so a joint is at fault only if it stands out from them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault, Kind, LookAlike

FAULT_ODDS = 0.03  # for each kind on each joint
ODD = 0.01  # the share of healthy joints with any inertia at all, or with less friction
NAMED, DOUBTED, LOOK_ALIKE = 0.75, 0.3, 0.01  # the least probabilities
NINETY = 1.645  # standard deviations either side that hold 90%
LEAST_DEVIATION = 0.015  # of a ratio, as a share
STEP = 0.02
LOGS = np.arange(-1.6, 1.9, STEP)  # of the factors by which a fault may raise a ratio
CENTRES = np.arange(-2.5, 2.5, STEP)  # likewise, for what all joints share


class Spread(NamedTuple):
    """One way in which a healthy arm's ratios may differ from 1, in standard deviations of their logs."""

    share: float  # of all arms
    together: float
    apart: float


class Healthy(NamedTuple):
    """How healthy joints differ from a reference, and the least factor that counts as a fault."""

    inertia: Sequence[Spread]
    friction: Sequence[Spread]
    least_factor: float


BESIDE_THE_MODEL = Healthy(
    inertia=[Spread(0.7, 0.1, 0.2), Spread(0.15, 0.7, 0.2), Spread(0.15, 0.7, 0.6)],
    friction=[Spread(0.7, 0.12, 0.12), Spread(0.1, 0.8, 0.12), Spread(0.1, 0.8, 0.35), Spread(0.1, 0.8, 0.9)],
    least_factor=1.4,
)
SINCE_A_BASELINE = Healthy(
    inertia=[Spread(0.8, 0.03, 0.04), Spread(0.2, 0.1, 0.15)],
    friction=[Spread(0.6, 0.1, 0.04), Spread(0.4, 0.15, 0.12)],
    least_factor=1.2,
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

    probabilities: dict[Kind, float]  # of each kind of fault
    fault: FoundFault  # the likelier, however unlikely
    strengths: tuple[float, float]  # that hold its motor's with 90%, whether or not that is at fault

    @property
    def probability(self) -> float:
        return sum(self.probabilities.values())


def weigh_drives(ratios: dict[int, tuple[Ratio, Ratio]], healthy: Healthy) -> dict[int, Drive]:
    """From each joint's inertia and friction, by its index."""
    if not ratios:
        return {}
    least, none = np.log(healthy.least_factor), int(np.abs(LOGS).argmin())
    is_gain, is_friction = np.abs(LOGS) >= least, least <= LOGS
    inertia_prior, inertias = _likelihoods([each[0] for each in ratios.values()], healthy.inertia, ODD)
    friction_prior, frictions = _likelihoods([each[1] for each in ratios.values()], healthy.friction, 0)
    for own, (_, friction) in zip(frictions, ratios.values(), strict=True):
        own[:, none] += ODD / np.ptp(LOGS) * (np.log(friction.value) < friction_prior[1])
    # (joint, hypothesis, the inertias' spread and centre, the frictions')
    evidence = np.array(
        [
            [
                np.outer(inertia[:, none], friction[:, none]),
                FAULT_ODDS * inertia[:, is_gain] @ friction[:, is_gain].T / is_gain.sum(),
                FAULT_ODDS
                * np.outer(inertia[:, none], friction[:, is_friction].mean(axis=1))
                * np.isfinite(own[1].deviation),
            ]
            for inertia, friction, own in zip(inertias, frictions, ratios.values(), strict=True)
        ]
    )
    totals = evidence.sum(axis=1) + 1e-30
    arm = np.outer(inertia_prior[0], friction_prior[0]) * totals.prod(axis=0)
    drives = {}
    for index, (joint, (_, friction)) in enumerate(ratios.items()):
        by_others = arm / max(arm.sum(), 1e-300) / totals[index]
        _, gain, stiff = (evidence[index] * by_others).sum(axis=(1, 2)).tolist()
        factors = (inertias[index] * (by_others @ frictions[index])).sum(axis=0)
        probabilities: dict[Kind, float] = {"gain": gain, "friction": stiff}
        if gain > stiff:
            size, interval = _gain(factors * is_gain)
        else:
            size, half = friction.value, NINETY * friction.deviation
            interval = size * np.exp(-half), size * np.exp(half)
        kind, other = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
        look_alikes = [LookAlike(kind=other, joint=joint + 1)] * (probabilities[other] > LOOK_ALIKE)
        fault = FoundFault(kind=kind, joint=joint + 1, size=size, interval=interval, look_alikes=look_alikes)
        drives[joint] = Drive(probabilities, fault, _gain(factors)[1])
    return drives


def _likelihoods(ratios: list[Ratio], spreads: Sequence[Spread], odd: float) -> tuple[Array, Array]:
    """For H pairs of a spread and a centre: their priors and centres (2, H), and the ratios' (n, H, LOGS)."""
    priors, widths = [], []
    for spread in spreads:
        centres = CENTRES[np.abs(CENTRES) < 3.5 * spread.together][:: max(int(spread.apart / STEP / 2), 1)]
        shares = np.exp(-((centres / spread.together) ** 2) / 2)
        priors.append([spread.share * shares / shares.sum(), centres])
        widths += [spread.apart] * len(centres)
    prior, (values, deviations) = np.hstack(priors), np.array(ratios).T[..., None, None]
    variances = np.square(widths)[:, None] + np.minimum(deviations, 100) ** 2
    misses = np.log(values) - prior[1][:, None] - LOGS
    densities = np.exp(-(misses**2) / variances / 2) / np.sqrt(2 * np.pi * variances)
    return prior, densities + odd / np.ptp(LOGS) * (np.abs(LOGS) < STEP / 2)


def _gain(weights: Array) -> tuple[float, tuple[float, float]]:
    """The median and the central 90% of a motor's strength, from the weights of `LOGS`."""
    weights = weights + 1e-300
    shares = (np.cumsum(weights) - weights / 2) / weights.sum()
    high, middle, low = np.exp(-np.interp([0.05, 0.5, 0.95], shares, LOGS)).tolist()
    return middle, (low, high)
