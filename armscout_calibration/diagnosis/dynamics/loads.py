"""Steady torques that a healthy arm does not have: a payload, a joint's bias, or the wrong angle's weight.

Each looks much like links whose masses are off. So every small set of them is weighed against that.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from armscout_calibration.diagnosis.dynamics.drives import FAULT_ODDS, NINETY
from armscout_calibration.estimation.linear import Equations, Gaussian
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.torque_terms import BIAS
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.regressors import Regressors
from armscout_core.robot.faults import FoundFault, Kind, LookAlike

MOST_LOADS = 3  # at once, beside biases in every joint
PAYLOAD_ODDS = 0.3  # nothing need break for it
LOOK_ALIKE = 0.05  # the least probability
BIAS_SIZE = 0.3  # of the joint's usual torque
OFFSET_SIZE = 0.15  # rad
LEAST_LEVER = 0.12  # of the arm's length. A wrist alone cannot tell a mass from its distance.
NUDGE = 1e-4  # rad
# The biases of a healthy UR10e, TX40 and Panda are up to 0.5, 1.1 and 1.5% of their joints' usual torques.
HEALTHY_BIAS, UNEVEN_FRICTION = 0.008, 0.02  # of a joint's usual torque, and of its friction
LEAST_BIAS, LEAST_OFFSET = 0.12, 0.02  # of the usual torque, and in rad


class Load(NamedTuple):
    """A load that the torques may show."""

    fault: FoundFault
    probability: float
    is_large: bool  # a payload always is, as that depends on the reference
    torques: Array  # (W, n) that it adds


class _Suspect(NamedTuple):
    """One possible load. The first of its k parameters is its size."""

    kind: Kind
    joint: int | None
    columns: Array  # (W, n, k)
    usual: float
    least: float


def healthy_biases(fit: TorqueFit) -> Array:
    """(P, P): their covariance."""
    return fit.terms.apart({BIAS: np.hypot(HEALTHY_BIAS * fit.terms.usual, UNEVEN_FRICTION * fit.friction)})


def weigh_loads(
    fit: TorqueFit,
    healthy: Sequence[Gaussian],
    is_judged: Array,
    gains: Array,
    gain_errors: Array,
    chain: Chain | None,
) -> list[Load]:
    """Those of the likeliest set. The arm is else one of the `healthy`, and has these `gains` (n,).

    `gain_errors` are their standard deviations, as shares. With a `chain`, its encoders may be off too.
    """
    suspects = _suspects(fit, is_judged, gains, chain)
    rows = np.concatenate([fit.rows, *(each.columns for each in suspects)], axis=-1)
    whole = Equations.of(rows, fit.seen, fit.weights * is_judged)
    owners = np.repeat(np.arange(len(suspects)), [each.columns.shape[-1] for each in suspects])
    usual, firsts = (
        np.array([each.usual for each in suspects])[owners],
        np.searchsorted(owners, range(len(suspects))),
    )
    biases = tuple(index for index, each in enumerate(suspects) if each.kind == "torque_bias")
    small = {own for count in range(MOST_LOADS + 1) for own in combinations(range(len(suspects)), count)}
    sets = sorted(small | {biases, (0, *biases)})
    members = np.array([np.isin(range(len(suspects)), own) for own in sets])
    beyond = [whole.beyond(prior) for prior in healthy]
    solutions = [each.solve_each(usual * members[:, owners]) for each in beyond]
    means, variances, evidence = (np.array(part) for part in zip(*solutions, strict=True))
    shares = softmax(
        evidence + members @ np.log([PAYLOAD_ODDS, *[FAULT_ODDS] * (len(suspects) - 1)])
    )  # (healthy, set)
    probabilities, best = shares.sum(axis=0) @ members, members[shares.sum(axis=0).argmax()]
    others = [
        LookAlike(kind=each.kind, joint=each.joint)
        for each, probability, is_best in zip(suspects, probabilities, best, strict=True)
        if probability > LOOK_ALIKE and not is_best
    ]
    loads = []
    levers = np.sqrt(fit.windows.while_sliding(fit.windows.lifts**2))[is_judged]
    is_weighed = levers.max() > LEAST_LEVER * fit.terms.task.links.lengths.sum()
    for index in (each for each in np.flatnonzero(best) if suspects[each].kind != "payload" or is_weighed):
        suspect, own = suspects[index], shares * members[:, index] / probabilities[index]
        sizes, first = np.einsum("hs,hsk->k", own, means), firsts[index]
        size = float(sizes[first])
        variance = (own * (variances[..., first] + (means[..., first] - size) ** 2)).sum()
        by_joint = (suspect.columns[..., 0] ** 2 * fit.weights**2).sum(axis=0)
        half = NINETY * np.sqrt(variance + (size * np.average(gain_errors, weights=by_joint + 1e-12)) ** 2)
        is_sure = probabilities[index] > 1 - LOOK_ALIKE
        fault = FoundFault(
            kind=suspect.kind,
            joint=suspect.joint,
            size=size,
            interval=(size - half, size + half),
            look_alikes=[] if is_sure else others,
        )
        torques = suspect.columns @ sizes[owners == index]
        loads.append(Load(fault, float(probabilities[index]), abs(size) > suspect.least, torques * is_judged))
    return loads


def _suspects(fit: TorqueFit, is_judged: Array, gains: Array, chain: Chain | None) -> list[_Suspect]:
    """The payload comes first."""
    terms, angles = fit.terms, fit.windows.angles
    usual = terms.usual_payload
    suspects = [_Suspect("payload", None, fit.rows @ terms.payload(gains).T, usual, 0)]
    for joint in np.flatnonzero(is_judged).tolist():
        own, usual = np.eye(len(gains))[joint], terms.usual[joint]
        column = np.broadcast_to(-own / gains, angles.shape)[..., None]
        suspects.append(_Suspect("torque_bias", joint + 1, column, BIAS_SIZE * usual, LEAST_BIAS * usual))
        if chain:
            up, down = (
                Regressors(chain, angles + way * own).weights(chain.links.moments) for way in (NUDGE, -NUDGE)
            )
            slopes = (up - down) / (2 * NUDGE) / gains
            if np.abs(slopes).max() > HEALTHY_BIAS * usual:
                suspects.append(
                    _Suspect("encoder_offset", joint + 1, slopes[..., None], OFFSET_SIZE, LEAST_OFFSET)
                )
    return suspects
