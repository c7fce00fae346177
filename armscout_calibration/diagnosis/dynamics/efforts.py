"""What measured efforts can and cannot say. Unlike applied torques, they rest on the model's masses."""

from armscout_calibration.diagnosis.dynamics.faults import leaves_rotors_out
from armscout_calibration.diagnosis.questions import OpenQuestion, joint_words, numbers_of
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.torque_terms import INERTIA
from armscout_core.robot.faults import Diagnosis, FoundFault

GRAVITY_AS_MODELLED = 0.15  # the share by which the efforts may show more or less of it
MOST_BIASES = 2  # beyond which the sensors' zeros are the likelier cause
WITH_A_BASELINE = "compare with a recording of the healthy arm, with --baseline"
WITH_UNITS = "give the efforts in N·m"


def about_efforts(fit: TorqueFit) -> tuple[Diagnosis, list[OpenQuestion]]:
    notes, questions, is_opposite = [], [], fit.units < 0
    if is_mostly_opposite := is_opposite.mean() > 0.5:
        notes.append("the efforts have the opposite sign to the model's, and were turned round")
    if joints := numbers_of(is_opposite != is_mostly_opposite):
        text = (
            f"the efforts of {joint_words(joints)} have the opposite sign to the others', "
            "which may be the driver's convention or a reversed motor"
        )
        questions.append(OpenQuestion(text, "run armscout check, which pulses each joint", joints))
    if joints := numbers_of(~fit.is_measured):
        text = f"the efforts of {joint_words(joints)} are absent or never change"
        questions.append(OpenQuestion(text, "check the torque sensor", joints))
    if fit.has_other_units:
        units = ", ".join(f"{abs(each):.2g}" for each in fit.units)
        notes.append(
            f"the efforts are in another unit: by the model, the joints report about {units} for each N·m"
        )
    # Over a short way, gravity is hard to tell from friction.
    least_notable = GRAVITY_AS_MODELLED * (1 if fit.has_moved_enough.all() else 2.3)
    if not fit.terms.has_gravity:
        notes.append("the efforts show no gravity")
    elif not fit.terms.knows_masses:
        notes.append(
            "the model states no masses, so they were fitted to the efforts, and a payload goes unseen"
        )
    elif abs(_gravity_scale(fit) - 1) > max(least_notable, 2.5 * float(fit.deviations(fit.usual_weight()))):
        scale = f"{fit.gravity_scale:.2g} times the model's"
        notes.append(
            f"the gravity torques are about {scale}: this points to the model's masses, and is not a fault"
        )
    return Diagnosis(notes=notes), questions


def within_reach_of_efforts(
    found: Diagnosis, fit: TorqueFit, *, knows_geometry: bool
) -> tuple[Diagnosis, list[OpenQuestion]]:
    """Leaves the faults that efforts can establish, and turns the others into questions."""
    if is_after_gears := leaves_rotors_out(fit):
        text = "the efforts seem to be measured after the gears, so they hide friction and a motor's strength"
    else:
        text = "a torque sensor shows what a joint gave, so its efforts hide a weak, strong or reversed motor"
    questions = [OpenQuestion(text, "record torque_applied too, under torque control")]
    gains, frictions, biases, loads = (
        [each for each in found.faults if each.kind == kind]
        for kind in ("gain", "friction", "torque_bias", "payload")
    )
    unproven: list[FoundFault] = []
    if fit.has_other_units or len(gains) > 1:
        unproven += gains + frictions
        text = "with a unit for each joint's efforts, a wrong strength or friction passes for another unit"
        questions.append(OpenQuestion(text, f"{WITH_UNITS}, or {WITH_A_BASELINE}", _joints(unproven)))
    elif gains:
        text = f"efforts in another unit would look the same as the wrong strength of joint {gains[0].joint}"
        questions.append(OpenQuestion(text, WITH_A_BASELINE, _joints(gains)))
    elif joints := numbers_of(fit.is_out_of_scale):
        factors = ", ".join(f"{each:.1f}" for each in fit.own[fit.is_out_of_scale, INERTIA])
        text = f"the efforts of {joint_words(joints)} are {factors} times the load"
        text += ": a motor's strength or a unit is off"
        questions.append(OpenQuestion(text, WITH_A_BASELINE, joints))
    if biases and (is_after_gears or len(biases) > MOST_BIASES or not knows_geometry):
        unproven += biases
        questions.append(_about_biases(biases, knows_geometry=knows_geometry))
    elif biases:
        text = "a torque bias looks like a torque sensor whose zero is off"
        questions.append(OpenQuestion(text, WITH_A_BASELINE, _joints(biases)))
    is_as_modelled = fit.terms.knows_masses and abs(_gravity_scale(fit) - 1) < 2 * GRAVITY_AS_MODELLED
    if loads and (fit.has_other_units or unproven or not is_as_modelled):
        unproven += loads
        text = f"the hand may carry {loads[0].size:.1f} kg, or be that much heavier than the model's"
        questions += [OpenQuestion(text, WITH_A_BASELINE)] * fit.terms.knows_masses
    return Diagnosis(
        faults=[each for each in found.faults if each not in unproven], notes=found.notes
    ), questions


def _gravity_scale(fit: TorqueFit) -> float:
    """Efforts without gravity do not contradict the model's."""
    return (fit.gravity_scale or 0.0) if fit.terms.has_gravity else 1.0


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
