"""What the guard does for an arm with untold faults, for the environments, which have no guard."""

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.safety.sign_test import SignTest

from ..plants.plant import Plant


def find_signs(law: SafetyLaw, plant: Plant) -> tuple[SafetyLaw, Array]:
    """Pulses each joint. Returns the law with what that found, and the motors' last torque."""
    test = SignTest(law, plant.state())
    while not test.is_done:
        torque = test.torque(plant.state())
        plant.step(torque)
    return test.corrected_law(), torque


def motor_torque(
    law: SafetyLaw, request: Array, state: ArmState, last: Array, relaxation: LimitRelaxation
) -> Array:
    """What the motors are told for a request, a period after they were told `last`."""
    previous = law.for_motors(last)  # which is its own inverse
    return law.for_motors(law.limit(request, state, previous, law.arm.period, relaxation))
