"""Names the faults in an arm's dynamics.

Motion shows only a joint's torque over its inertia, and its friction over its inertia. A healthy joint's inertia
and friction are not quite the model's either, so each fault is weighed against that on a grid.
"""

import numpy as np
from scipy.special import ndtr

from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault, Kind, LookAlike
from emuq_node.scout.dynamics import BIAS, DRY, LOAD, STRENGTH, VISCOUS, Dynamics

HEALTHY_INERTIA, HEALTHY_FRICTION = (0.7, 1.4), (0.8, 1.2)  # times the model's
SOFTNESS = 0.025  # of those ranges' ends, and of each estimate, as a share
FAULT_ODDS = 0.03  # for each kind on each joint
LOOK_ALIKE = 0.05  # the least probability of a fault that is listed as one
LEAST_WINDOWS = 8  # of motion, under which nothing is said of a joint
LEAST_FRICTION = 0.01  # of the torque limit, under which a model's friction says nothing
GAINS = np.geomspace(0.15, 6, 400)
IS_FAULTY_GAIN = (GAINS < 0.7) | (GAINS > 1.4)
FAULTY_FRICTIONS = 1.4, 5.0
BIAS_SIZE, BIAS_FLOOR = 0.3, 0.012  # of the torque limit: a fault's, and what a healthy joint may show
PAYLOAD_SIZE, PAYLOAD_FLOOR = 0.6, 0.03  # kg, likewise
PAYLOADS = np.linspace(0, 3, 601)  # kg
NINETY = 1.645  # standard deviations either side that hold 90%


def diagnose_dynamics(dynamics: Dynamics, limits: Array, resistances: Array) -> list[FoundFault]:
    """`resistances` (n,) are the model's damping torques at a usual speed, as shares of the `limits`."""
    faults, gains, covariances = [], {}, dynamics.covariances()
    for joint in np.flatnonzero(dynamics.windows >= LEAST_WINDOWS).tolist():
        mean, model_resistance = dynamics.mean[joint], dynamics.model_friction[joint] + resistances[joint]
        # Both as if the gain were 1.
        inertia = 1 / max(mean[STRENGTH], 1e-3)
        resistance = (mean[DRY] + mean[VISCOUS] * resistances[joint]) * inertia
        friction = max(resistance / model_resistance, 1e-3) if model_resistance > LEAST_FRICTION else None
        doubt = np.sqrt(covariances[joint, STRENGTH, STRENGTH]) * inertia
        fault = _gain_or_friction(joint, inertia, friction, np.hypot(doubt, SOFTNESS))
        gains[joint] = fault if fault and fault.kind == "gain" else None
        if dynamics.is_reversed[joint]:
            faults.append(_reversed(joint, gains[joint], inertia, friction))
        if fault and not (fault.kind == "gain" and dynamics.is_reversed[joint]):
            faults.append(fault)
    return faults + _bias_and_payload(dynamics, covariances, gains, limits)


def _healthy(value: Array | float, ends: tuple[float, float], softness: float) -> Array:
    """The density of log(value), if value is uniform between soft ends."""
    low, high = np.log(ends)
    inside = ndtr((np.log(value) - low) / softness) - ndtr((np.log(value) - high) / softness)
    return np.asarray(value * inside / (ends[1] - ends[0]) + 1e-12)


def _gain_likelihoods(inertia: float, friction: float | None, softness: float) -> Array:
    likelihoods = _healthy(inertia * GAINS, HEALTHY_INERTIA, softness)
    if friction is None:
        return likelihoods
    return np.asarray(likelihoods * _healthy(friction * GAINS, HEALTHY_FRICTION, SOFTNESS))


def _gain_or_friction(
    joint: int, inertia: float, friction: float | None, softness: float
) -> FoundFault | None:
    usual_inertia = _healthy(inertia, HEALTHY_INERTIA, softness)
    gains = _gain_likelihoods(inertia, friction, softness) * IS_FAULTY_GAIN / IS_FAULTY_GAIN.sum()
    weights: dict[Kind | None, float] = {"gain": FAULT_ODDS * gains.sum(), None: float(usual_inertia)}
    if friction is not None:
        weights[None] *= float(_healthy(friction, HEALTHY_FRICTION, SOFTNESS))
        weights["friction"] = FAULT_ODDS * float(
            usual_inertia * _healthy(friction, FAULTY_FRICTIONS, SOFTNESS)
        )
    kind = max(weights, key=lambda each: weights[each])
    if kind is None:
        return None
    others = [
        each for each in weights if each and each != kind and weights[each] > LOOK_ALIKE * weights[kind]
    ]
    if kind == "gain":
        size, interval = _summary(GAINS, gains)
    else:
        assert friction
        size, interval = friction, (friction * (1 - SOFTNESS / 2), friction * (1 + SOFTNESS / 2))
    look_alikes = [LookAlike(kind=each, joint=joint + 1) for each in others]
    return FoundFault(kind=kind, joint=joint + 1, size=size, interval=interval, look_alikes=look_alikes)


def _reversed(joint: int, gain: FoundFault | None, inertia: float, friction: float | None) -> FoundFault:
    """Its size is -1, unless its strength is at fault too."""
    size, (low, high) = (
        (gain.size, gain.interval)
        if gain
        else _summary(GAINS, _gain_likelihoods(inertia, friction, SOFTNESS))
    )
    return FoundFault(kind="gain", joint=joint + 1, size=-size if gain else -1, interval=(-high, -low))


def _bias_and_payload(
    dynamics: Dynamics, covariances: Array, gains: dict[int, FoundFault | None], limits: Array
) -> list[FoundFault]:
    """One payload must explain every joint's load, and a joint's bias what is left."""
    log_likelihoods, biases = np.zeros(len(PAYLOADS)), {}
    for joint, gain in gains.items():
        scale = (gain.size if gain else 1) / max(dynamics.mean[joint, STRENGTH], 1e-3)
        bias, load = dynamics.mean[joint, [BIAS, LOAD]] * scale
        covariance = covariances[joint][np.ix_([BIAS, LOAD], [BIAS, LOAD])] * scale**2
        scale_doubt = (
            (gain.interval[1] - gain.interval[0]) / (2 * NINETY * gain.size) if gain else SOFTNESS / 2
        )
        covariance += np.diag([1e-6, PAYLOAD_FLOOR**2]) + scale_doubt**2 * np.outer(
            [bias, load], [bias, load]
        )
        slope = covariance[0, 1] / covariance[1, 1]
        left, variance = bias + slope * (PAYLOADS - load), covariance[0, 0] - slope * covariance[0, 1]
        healthy = _log_normal(left, variance + BIAS_FLOOR**2)
        faulty = _log_normal(left, variance + BIAS_SIZE**2) + np.log(FAULT_ODDS)
        log_likelihoods += _log_normal(PAYLOADS - load, covariance[1, 1]) + np.logaddexp(healthy, faulty)
        biases[joint] = left, variance, faulty > healthy
    prior = np.exp(_log_normal(PAYLOADS, PAYLOAD_SIZE**2)) * (PAYLOADS > 2 * PAYLOAD_FLOOR)
    prior = np.append(1, 6 * FAULT_ODDS * prior[1:] / prior.sum())
    weights = prior * np.exp(log_likelihoods - log_likelihoods.max())
    faults, payload = [], 0
    if weights[1:].sum() > weights[0]:
        size, interval = _summary(PAYLOADS[1:], weights[1:])
        faults.append(FoundFault(kind="payload", size=size, interval=interval))
        payload = int(np.searchsorted(PAYLOADS, size))
    for joint, (left, variance, is_faulty) in biases.items():
        if is_faulty[payload]:
            size, half = left[payload] * limits[joint], NINETY * np.sqrt(variance) * limits[joint]
            faults.append(
                FoundFault(
                    kind="torque_bias", joint=joint + 1, size=size, interval=(size - half, size + half)
                )
            )
    return faults


def _log_normal(value: Array, variance: float) -> Array:
    return np.asarray(-(value**2 / variance + np.log(variance)) / 2)


def _summary(grid: Array, weights: Array) -> tuple[float, tuple[float, float]]:
    """The median, and the central 90%."""
    shares = (np.cumsum(weights) - weights / 2) / weights.sum()
    low, middle, high = np.interp([0.05, 0.5, 0.95], shares, grid).tolist()
    return middle, (low, high)
