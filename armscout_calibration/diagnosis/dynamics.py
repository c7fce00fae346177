"""Names the faults in an arm's dynamics.

Motion shows only a joint's torque over its inertia, and its friction over its inertia. A healthy joint's
inertia and friction are not quite the model's either, so each fault is weighed against that on a grid.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from armscout_calibration.estimation.dynamics import (
    BIAS,
    DRY,
    INERTIA,
    LEAST_WINDOWS,
    LOAD,
    PAYLOAD_FLOOR,
    VISCOUS,
    DynamicsPosterior,
)
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault, Kind, LookAlike

HEALTHY_INERTIA, HEALTHY_FRICTION = (0.7, 1.4), (0.8, 1.2)  # times the model's
SOFTNESS = 0.025  # of those ranges' ends, and of each estimate, as a share
FAULT_ODDS = 0.03  # for each kind on each joint
LOOK_ALIKE = 0.01  # the least probability of a fault that is listed as one
LEAST_FRICTION = 0.01  # of the torque limit, under which a model's friction says nothing
GAINS = np.geomspace(0.15, 6, 400)
IS_FAULTY_GAIN = (GAINS < 0.7) | (GAINS > 1.4)
FAULTY_FRICTIONS = 1.4, 5.0
FRICTION_SPREAD = 0.0125  # the share by which a friction may be off, at 90%
ONE = np.ones(())
BIAS_SIZE, BIAS_FLOOR = 0.3, 0.012  # of the torque limit: a fault's, and what a healthy joint may show
PAYLOAD_SIZE = 0.6  # kg, of a fault
PAYLOADS = np.linspace(0, 3, 601)  # kg
SCALES = np.geomspace(0.35, 2.8, 25)  # by which all joints' inertia, or friction, may be off together
SCALE_ODDS = 0.002
NINETY = 1.645  # standard deviations either side that hold 90%


@dataclass(frozen=True)
class _Ratios:
    """How a joint differs from the model, if its gain is 1."""

    inertia: float  # times the model's
    friction: float | None  # times the model's; None if the model has none
    softness: float  # the standard deviation of the inertia's logarithm

    def against(self, inertia: float, friction: float) -> "_Ratios":
        """Against a model that is scaled so."""
        own_friction = self.friction and self.friction / friction
        return replace(self, inertia=self.inertia / inertia, friction=own_friction)


def diagnose_dynamics(
    dynamics: DynamicsPosterior, limits: Array, resistances: Array, is_judged: Array | None = None
) -> Diagnosis:
    """`resistances` (n,) are the model's damping torques at a usual speed, as shares of the `limits`."""
    is_judged = dynamics.windows >= LEAST_WINDOWS if is_judged is None else is_judged
    covariances, seen = dynamics.covariances(), {}
    for joint in np.flatnonzero(is_judged).tolist():
        mean, model_resistance = dynamics.mean[joint], dynamics.model_friction[joint] + resistances[joint]
        inertia = max(mean[INERTIA], 0.1)
        resistance = mean[DRY] + mean[VISCOUS] * resistances[joint]
        friction = max(resistance / model_resistance, 1e-3) if model_resistance > LEAST_FRICTION else None
        deviation = np.sqrt(covariances[joint, INERTIA, INERTIA]) / inertia
        seen[joint] = _Ratios(inertia, friction, np.hypot(deviation, SOFTNESS))
    scales = _common_scales(list(seen.values()))
    faults, gains = [], {}
    for joint in seen:
        own, is_reversed = seen[joint].against(*scales), dynamics.is_reversed[joint]
        fault = _gain_or_friction(joint, own)
        gains[joint] = fault if fault and fault.kind == "gain" else None
        if is_reversed:
            faults.append(_reversed(joint, gains[joint], own))
        if fault and not (is_reversed and gains[joint]):
            faults.append(fault)
    note = "all joints differ alike from the model: {:.1f} times its inertia, and {:.1f} times its friction"
    return Diagnosis(
        faults=faults + bias_and_payload(dynamics.mean, covariances, gains, limits),
        notes=[] if scales == (1, 1) else [note.format(*scales)],
    )


def _common_scales(joints: list[_Ratios]) -> tuple[float, float]:
    """Of the inertia and the friction. What all joints share is a finding about the model, and no fault."""
    if not joints:
        return 1, 1
    scales = np.append(1, SCALES)
    inertias, frictions = np.meshgrid(scales, scales, indexing="ij")
    evidence = np.array([[*_weights(each, inertias, frictions).values()] for each in joints])
    evidence = evidence.sum(axis=1).prod(axis=0)
    as_modelled, scaled = evidence[0, 0], evidence[1:, 1:]
    if as_modelled > SCALE_ODDS * scaled.mean():
        return 1, 1
    shares = scaled / scaled.sum()
    return float(shares.sum(axis=1) @ SCALES), float(shares.sum(axis=0) @ SCALES)


def _healthy(value: Array | float, ends: tuple[float, float], softness: float) -> Array:
    """The density of log(value), if value is uniform between soft ends."""
    low, high = np.log(ends)
    inside = ndtr((np.log(value) - low) / softness) - ndtr((np.log(value) - high) / softness)
    return np.asarray(value * inside / (ends[1] - ends[0]) + 1e-12)


def _gain_likelihoods(seen: _Ratios, inertias: Array = ONE, frictions: Array = ONE) -> Array:
    """(..., len(GAINS)), against models that are scaled by `inertias` and `frictions` (...)."""
    likelihoods = _healthy(seen.inertia / inertias[..., None] * GAINS, HEALTHY_INERTIA, seen.softness)
    if seen.friction is None:
        return likelihoods * np.ones_like(frictions)[..., None]
    friction = seen.friction / frictions[..., None] * GAINS
    return np.asarray(likelihoods * _healthy(friction, HEALTHY_FRICTION, SOFTNESS))


def _weights(seen: _Ratios, inertias: Array = ONE, frictions: Array = ONE) -> dict[Kind | None, Array]:
    """Of each kind of fault, and of none."""
    usual_inertia = _healthy(seen.inertia / inertias, HEALTHY_INERTIA, seen.softness)
    gain = _gain_likelihoods(seen, inertias, frictions)[..., IS_FAULTY_GAIN].mean(axis=-1)
    weights: dict[Kind | None, Array] = {None: usual_inertia, "gain": FAULT_ODDS * gain, "friction": 0 * gain}
    if seen.friction is not None:
        friction = seen.friction / frictions
        weights[None] = usual_inertia * _healthy(friction, HEALTHY_FRICTION, SOFTNESS)
        weights["friction"] = FAULT_ODDS * usual_inertia * _healthy(friction, FAULTY_FRICTIONS, SOFTNESS)
    return weights


def _gain_or_friction(joint: int, seen: _Ratios) -> FoundFault | None:
    weights = {kind: float(weight) for kind, weight in _weights(seen).items()}
    kind = max(weights, key=lambda each: weights[each])
    if kind is None:
        return None
    if kind == "gain":
        size, interval = _summary(GAINS, _gain_likelihoods(seen) * IS_FAULTY_GAIN)
    else:
        size = seen.friction or 1
        interval = size * (1 - FRICTION_SPREAD), size * (1 + FRICTION_SPREAD)
    likely = [each for each in weights if each and weights[each] > LOOK_ALIKE * weights[kind]]
    look_alikes = [LookAlike(kind=each, joint=joint + 1) for each in likely if each != kind]
    return FoundFault(kind=kind, joint=joint + 1, size=size, interval=interval, look_alikes=look_alikes)


def _reversed(joint: int, gain: FoundFault | None, seen: _Ratios) -> FoundFault:
    """Its size is -1, unless its strength is at fault too."""
    size, (low, high) = (gain.size, gain.interval) if gain else _summary(GAINS, _gain_likelihoods(seen))
    if not gain:
        size, low, high = 1, min(low, 1), max(high, 1)
    return FoundFault(kind="gain", joint=joint + 1, size=-size, interval=(-high, -low))


def bias_and_payload(
    means: Array, covariances: Array, gains: dict[int, FoundFault | None], limits: Array
) -> list[FoundFault]:
    """One payload must explain every joint's load, and a joint's bias what is left."""
    log_likelihoods, biases = np.zeros(len(PAYLOADS)), {}
    for joint, gain in gains.items():
        scale = gain.size if gain else 1
        bias, load = means[joint, [BIAS, LOAD]] * scale
        covariance = covariances[joint][np.ix_([BIAS, LOAD], [BIAS, LOAD])] * scale**2
        scale_deviation = (
            (gain.interval[1] - gain.interval[0]) / (2 * NINETY * gain.size) if gain else SOFTNESS / 2
        )
        covariance += np.diag([1e-6, PAYLOAD_FLOOR**2]) + scale_deviation**2 * np.outer(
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
