"""The faults that torques show. A fault is likely, is large, and holds on motion that was not fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armscout_calibration.diagnosis.dynamics.drives import (
    BESIDE_THE_MODEL,
    DOUBTED,
    NAMED,
    NINETY,
    Drive,
    Ratio,
    weigh_drives,
)
from armscout_calibration.diagnosis.dynamics.loads import Load, healthy_biases, weigh_loads
from armscout_calibration.diagnosis.questions import joint_words, numbers_of
from armscout_calibration.estimation.dynamics import DynamicsPosterior
from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.torque_fit import ANY_STRENGTH, TorqueFit
from armscout_calibration.estimation.torque_terms import (
    BRISK,
    DAMPING,
    DRY,
    FRICTIONS,
    INERTIA,
    LOAD,
    ROTOR,
    ROUGHNESSES,
    VISCOUS,
)
from armscout_calibration.estimation.windows import LEAST_WINDOWS
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.faults import Diagnosis, FoundFault

LEAST_FRICTION = 0.01  # of a joint's usual torque, under which a model's friction says nothing
HEALTHY_GAIN = 0.02  # the share by which a sound motor's torque may be off
# The healthy UR10e's hand weighs 1.1 kg more than its URDF's, which is 0.15 of that arm's usual payload.
LEAST_PAYLOAD, HEALTHY_HAND = (
    0.28,
    0.1,
)  # of the usual payload: a fault's, and the deviation of a model's hand
NAMED_LOAD = 0.75  # the least probability
MUST_SHOW = 0.5  # of a fault, in every stretch of time
LEAST_STRETCH = 0.25  # of a fault's mean torques in a stretch, under which that stretch cannot test it
LOAD_DOUBT = 0.035  # of a gear's load. A UR10e's logs show shares of it from 0 to 0.09 as friction.
PLAIN = 2.0  # scatters
NOTABLE_FACTOR = 1.25  # between all joints and the model
NOTABLE_WEIGHT = 0.08  # of a joint's usual torque
BEYOND_THE_GEARS = 0.3  # of the model's rotors and friction, under which efforts are taken to leave them out


class Findings(NamedTuple):
    """What differs from a reference, by how sure it is."""

    faults: list[FoundFault]
    passing: list[FoundFault]  # they would be faults, but some stretch of time does not show them
    doubtful: list[FoundFault]  # too small or too unsure to tell from a healthy arm
    ordinary: list[FoundFault]  # sure, but no more than a healthy arm differs
    strengths: dict[int, tuple[float, float]]  # by joint index: what holds its motor's with 90%


def diagnose_practice(dynamics: DynamicsPosterior) -> Diagnosis:
    """It first settles the dynamics, which may be slow."""
    fit = dynamics.settle()
    if fit is None:
        return Diagnosis()
    is_judged = dynamics.windows >= LEAST_WINDOWS
    found = beside_the_model(fit, is_judged)
    notes = [f"for a part of the practice, it seemed that {fault}" for fault in found.passing]
    return Diagnosis(
        faults=with_reversals(found, fit), notes=[*about_the_model(fit, is_judged, found), *notes]
    )


def beside_the_model(fit: TorqueFit, is_judged: Array, chain: Chain | None = None) -> Findings:
    """With a `chain`, the encoders may be off too."""
    drives = weigh_drives(_of_drives(fit, is_judged), BESIDE_THE_MODEL)
    healthy = [fit.terms.prior(roughness, fit.strengths) for roughness in ROUGHNESSES]
    found, usual = findings(fit, is_judged, drives, healthy, chain), fit.terms.usual_payload
    for payload in [each for each in found.faults + found.doubtful if each.kind == "payload"]:
        half = np.hypot(np.ptp(payload.interval) / 2, NINETY * HEALTHY_HAND * usual * fit.terms.has_gravity)
        payload.interval = payload.size - half, payload.size + half
        if payload.size < max(LEAST_PAYLOAD * usual, half + HEALTHY_HAND * usual):
            (found.faults if payload in found.faults else found.doubtful).remove(payload)
            found.ordinary.append(payload)
    return found


def findings(
    fit: TorqueFit,
    is_judged: Array,
    drives: dict[int, Drive],
    healthy: Sequence[Gaussian],
    chain: Chain | None,
) -> Findings:
    """`healthy` are what the arm may be without a load. The `drives` come first, as a gain scales a load."""
    found = Findings([], [], [], [], {joint: drive.strengths for joint, drive in drives.items()})
    gains, errors = np.ones(len(is_judged)), np.full(len(is_judged), HEALTHY_GAIN)
    may_scale = np.zeros(len(is_judged))
    for joint, drive in drives.items():
        fault, is_own = drive.fault, np.arange(len(gains)) == joint
        if drive.probability > NAMED:
            share = 1 - (fault.size if fault.kind == "gain" else 1 / fault.size)
            torques = fit.part([*FRICTIONS, INERTIA, ROTOR] if fault.kind == "gain" else FRICTIONS)
            (found.faults if _holds(fit, share * torques * is_own) else found.passing).append(fault)
        elif drive.probability > DOUBTED:
            found.doubtful.append(fault)
        if fault.kind == "gain" and drive.probability > DOUBTED:
            gains[joint], errors[joint] = fault.size, np.ptp(fault.interval) / (2 * NINETY * fault.size)
        kinds = {fault.kind, *(each.kind for each in fault.look_alikes)}
        may_scale[joint] = drive.probability > DOUBTED and "gain" in kinds  # then its weight may, in currents
    if not is_judged.any():
        return found
    unsure = healthy_biases(fit) + fit.terms.apart(
        {LOAD: fit.payload * errors, INERTIA: ANY_STRENGTH * may_scale}
    )
    for load in weigh_loads(fit, [each.widened(unsure) for each in healthy], is_judged, gains, errors, chain):
        _place_of(load, fit, found).append(load.fault)
    return found


def model_ratios(fit: TorqueFit, is_judged: Array) -> dict[int, tuple[Ratio, Ratio]]:
    """Each judged joint's inertia, and its friction without a load, over the model's."""
    terms, mean, frictions = fit.terms, fit.posterior.mean, fit.usual_friction(loaded=False)
    own = terms.own(frictions.sum(axis=0))
    modelled = own[:, DRY] * terms.task.arm.kinematics.friction + own[:, DAMPING]
    modelled *= modelled > LEAST_FRICTION * terms.usual
    # Friction that varies with the angle passes for some that grows with the load, so that stays in doubt.
    of_load = LOAD_DOUBT * fit.windows.while_sliding(terms.gear_loads(fit.windows, mean))
    # So does viscous friction that the model lacks: its dry friction may be meant for any speed.
    scaled_damping = own[:, DAMPING] * (frictions @ mean) / np.maximum(modelled, 1e-12)
    of_speed = np.maximum(frictions @ (mean * terms.only([DAMPING, VISCOUS, BRISK])) - scaled_damping, 0) / 2
    of_inertia = ratios(fit, fit.usual_inertia(), np.ones_like(modelled))
    of_friction = ratios(fit, frictions, modelled, np.hypot(of_load, of_speed))
    return {joint: (of_inertia[joint], of_friction[joint]) for joint in np.flatnonzero(is_judged).tolist()}


def ratios(fit: TorqueFit, sums: Array, references: Array, doubts: Array | float = 0.0) -> list[Ratio]:
    """Of `sums` (n, P) of the parameters to their `references` (n,), which are off by the `doubts`."""
    return [*map(Ratio.of, sums @ fit.posterior.mean, np.hypot(fit.deviations(sums), doubts), references)]


def leaves_rotors_out(fit: TorqueFit) -> bool:
    """As torque sensors on the links' side of the gears do."""
    windows, rotors = fit.windows, np.diag(fit.terms.task.links.rotors)
    if not (fit.terms.are_efforts and windows.has_slid.any()):
        return False
    shares = windows.while_sliding(rotors * windows.accelerations * windows.inertial)
    shares /= np.maximum(windows.while_sliding(windows.inertial**2), 1e-12)
    is_telling = windows.has_slid & (shares > 0.5)
    missing = (1 - fit.usual_inertia() @ fit.posterior.mean)[is_telling] / shares[is_telling]
    has_little_friction = np.median((fit.friction / fit.terms.usual)[windows.has_slid]) < 0.1
    return bool(is_telling.any() and np.median(missing) > 1 - BEYOND_THE_GEARS and has_little_friction)


def with_reversals(found: Findings, fit: TorqueFit) -> list[FoundFault]:
    """A reversed motor's size is -1, unless its strength is at fault too."""
    faults = list(found.faults)
    for joint in (each for each in found.strengths if fit.units[each] < 0 and not fit.terms.are_efforts):
        size, (low, high) = 1.0, found.strengths[joint]
        low, high = min(low, 1), max(high, 1)
        for gain in [each for each in faults if (each.kind, each.joint) == ("gain", joint + 1)]:
            size, (low, high) = gain.size, gain.interval
            faults.remove(gain)
        faults.append(FoundFault(kind="gain", joint=joint + 1, size=-size, interval=(-high, -low)))
    return faults


def about_the_model(fit: TorqueFit, is_judged: Array, found: Findings) -> list[str]:
    """The ordinary ways in which the arm differs from it."""
    terms, notes = (
        fit.terms,
        [f"not named, as a healthy arm may differ as much: {each}" for each in found.doubtful],
    )
    for hand in (each for each in found.ordinary if each.kind == "payload" and terms.knows_masses):
        way = "heavier" if hand.size > 0 else "lighter"
        notes.append(f"the hand is about {abs(hand.size):.2g} kg {way} than the model's")
    is_faulty = np.isin(np.arange(len(is_judged)) + 1, [each.joint or 0 for each in found.faults])
    of_joints = model_ratios(fit, is_judged & ~is_faulty & (not leaves_rotors_out(fit)))
    unstated = {joint for joint, (_, friction) in of_joints.items() if np.isinf(friction.deviation)}
    if joints := numbers_of(np.isin(range(len(is_judged)), list(unstated))):
        sizes = ", ".join(f"{fit.friction[number - 1]:.2g}" for number in joints)
        notes.append(f"the model states no friction for {joint_words(joints)}; the motion shows {sizes} N·m")
    for index, name in enumerate(["inertia", "friction"]):
        values = [each[index].value for each in of_joints.values() if each[1].deviation < NOTABLE_FACTOR - 1]
        if len(values) > 1 and abs(np.log(np.median(values))) > np.log(NOTABLE_FACTOR):
            notes.append(f"the joints have about {np.median(values):.1f} times the model's {name}")
    missed = np.sqrt(
        fit.windows.while_sliding((fit.windows.by_moments @ fit.posterior.mean[terms.moments]) ** 2)
    )
    joints = numbers_of(is_judged & (missed > NOTABLE_WEIGHT * terms.usual))
    if (
        joints
        and not terms.has_gravity
        and not {"payload", "torque_bias"} & {each.kind for each in found.faults}
    ):
        notes.append(f"gravity compensation is off by about {missed[is_judged].max():.2g} N·m")
    return notes


def _of_drives(fit: TorqueFit, is_judged: Array) -> dict[int, tuple[Ratio, Ratio]]:
    """Efforts may be any signal, so they must plainly show a friction, and the model must state one."""
    if not fit.terms.are_efforts:
        return model_ratios(fit, is_judged)
    own = model_ratios(fit, is_judged & (fit.friction > PLAIN * fit.scatter) & (not leaves_rotors_out(fit)))
    for joint in own.keys() & np.flatnonzero(fit.is_out_of_scale):  # its weight tells more than its rotor
        own[joint] = Ratio.of(fit.own[joint, INERTIA], 0, 1), own[joint][1]
    return {joint: each for joint, each in own.items() if np.isfinite(each[1].deviation)}


def _place_of(load: Load, fit: TorqueFit, found: Findings) -> list[FoundFault]:
    if not (load.is_large and load.probability > NAMED_LOAD):
        return found.doubtful if load.is_large else found.ordinary
    return found.faults if _holds(fit, load.torques) else found.passing


def _holds(fit: TorqueFit, torques: Array) -> bool:
    """Whether each stretch of time shows these torques (W, n), beyond a fit to the others.

    A fit to a passing contact is wrong one way while that lasts, and the other way for the rest.
    """
    torques = torques * fit.is_used / fit.scatter
    misfits = fit.held_out_misfits / fit.scatter
    sizes = np.array([(torques[own] ** 2).sum() for own in fit.stretches])
    missed = np.array([-(misfits[own] * torques[own]).sum() for own in fit.stretches])
    return bool((missed <= (1 - MUST_SHOW) * sizes)[sizes > LEAST_STRETCH * sizes.mean()].all())
