"""What measured efforts can and cannot say. Unlike applied torques, they rest on the model's masses."""

import numpy as np

from armscout_calibration.diagnosis.questions import OpenQuestion, joint_words, numbers_of
from armscout_calibration.estimation.dynamics import INERTIA
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_core.robot.faults import Diagnosis, FoundFault

GRAVITY_AS_MODELLED = 0.15  # the share by which the efforts may show more or less of it
NO_GRAVITY = 0.05
USUAL_SCALES = 0.4, 3  # of gravity, beyond which the efforts are hardly in N·m
BEYOND_THE_GEARS = 0.3  # of the model's inertia, under which efforts are taken to leave the rotors out
MOST_BIASES = 2  # beyond which the sensors' zeros are the likelier cause
WITH_A_BASELINE = "compare with a bag of the healthy arm, with --baseline"


def leaves_rotors_out(fit: TorqueFit) -> bool:
    """As torque sensors on the links' side of the gears do."""
    inertias = fit.dynamics.mean[fit.windows.has_slid, INERTIA]
    return (
        fit.gravity_scale is not None and len(inertias) > 0 and bool(np.median(inertias) < BEYOND_THE_GEARS)
    )


def about_efforts(fit: TorqueFit) -> tuple[Diagnosis, list[OpenQuestion]]:
    assert fit.gravity_scale is not None
    notes, questions, is_opposite = [], [], np.asarray(fit.signs) < 0
    if is_mostly_opposite := is_opposite.mean() > 0.5:
        notes.append("the efforts have the opposite sign to the model's, and were turned round")
    if joints := numbers_of(is_opposite != is_mostly_opposite):
        text = (
            f"the efforts of {joint_words(joints)} have the opposite sign to the others', "
            "which may be the driver's convention or a reversed motor"
        )
        questions.append(OpenQuestion(text, "run armscout check, which pulses each joint", joints))
    if joints := numbers_of(~np.asarray(fit.is_measured)):
        text = f"the efforts of {joint_words(joints)} are absent or never change"
        questions.append(OpenQuestion(text, "check the torque sensor", joints))
    # Over a short way, gravity is hard to tell from friction.
    least_notable = GRAVITY_AS_MODELLED * (1 if fit.has_moved_enough.all() else 2.3)
    if abs(fit.gravity_scale) < NO_GRAVITY:
        notes.append("the efforts show no gravity")
    elif abs(fit.gravity_scale - 1) > max(least_notable, 2.5 * fit.gravity_deviation):
        cause = (
            "the model's masses"
            if USUAL_SCALES[0] < fit.gravity_scale < USUAL_SCALES[1]
            else "the efforts' unit"
        )
        scale = f"{fit.gravity_scale:.2g} times the model's"
        notes.append(f"the gravity torques are about {scale}: this points to {cause}, and is not a fault")
    return Diagnosis(notes=notes), questions


def within_reach_of_efforts(
    found: Diagnosis, fit: TorqueFit, *, knows_geometry: bool
) -> tuple[Diagnosis, list[OpenQuestion]]:
    """Leaves the faults that efforts can establish, and turns the others into questions."""
    assert fit.gravity_scale is not None
    if is_after_gears := leaves_rotors_out(fit):
        found = Diagnosis(faults=[each for each in found.faults if each.kind not in ("friction", "gain")])
        text = "the efforts seem to be measured after the gears, so they hide friction and a motor's strength"
    else:
        text = "a torque sensor shows what a joint gave, so its efforts hide a weak, strong or reversed motor"
    questions = [OpenQuestion(text, "record torque_applied too, under torque control")]
    biases, loads = (
        [each for each in found.faults if each.kind == kind] for kind in ("torque_bias", "payload")
    )
    unproven: list[FoundFault] = []
    if biases and (is_after_gears or len(biases) > MOST_BIASES or not knows_geometry):
        unproven += biases
        questions.append(_about_biases(biases, knows_geometry=knows_geometry))
    elif biases:
        text = "a torque bias looks like a torque sensor whose zero is off"
        questions.append(OpenQuestion(text, WITH_A_BASELINE, _joints(biases)))
    if loads and (unproven or abs(fit.gravity_scale - 1) > GRAVITY_AS_MODELLED):
        unproven += loads
        text = f"the hand may carry {loads[0].size:.1f} kg, or be that much heavier than the model's"
        questions.append(OpenQuestion(text, WITH_A_BASELINE))
    return Diagnosis(
        faults=[each for each in found.faults if each not in unproven], notes=found.notes
    ), questions


def _about_biases(biases: list[FoundFault], *, knows_geometry: bool) -> OpenQuestion:
    sizes = ", ".join(f"{abs(each.size):.1f}" for each in biases)
    causes = "a torque bias" if knows_geometry else "a torque bias, an encoder's offset"
    text = (
        f"the efforts of {joint_words(_joints(biases))} are off by a steady {sizes} N·m, "
        f"which may be {causes} or a sensor's zero"
    )
    return OpenQuestion(text, WITH_A_BASELINE, _joints(biases))


def _joints(faults: list[FoundFault]) -> tuple[int, ...]:
    return tuple(each.joint for each in faults if each.joint)
