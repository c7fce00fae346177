"""What the guard does, for the environments, which have no guard."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.safety.sign_test import SignTest

from ..plants.plant import Plant


class LimitedPlant:
    """A plant behind its task's safety law."""

    def __init__(self, plant: Plant) -> None:
        self.plant, self.law = plant, plant.task.law

    def begin(self) -> None:
        """After a reset of the plant."""
        self.state = self.plant.state()
        self.applied = np.zeros_like(self.law.home)  # N·m that the motors were last told
        self._relaxation = LimitRelaxation() if self.plant.task.fault_model else None

    def find_signs(self, law: SafetyLaw) -> None:
        """Pulses each joint. From then on `law` holds, and makes up for those that are reversed."""
        test = SignTest(law, self.state)
        while not test.is_done:
            self._apply(test.torque(self.state))
        self.law = test.corrected_law()

    def step(self, request: Array) -> None:
        """One control period."""
        law = self.law
        previous = law.for_motors(self.applied)  # which is its own inverse
        self._apply(
            law.for_motors(law.limit(request, self.state, previous, law.arm.period, self._relaxation))
        )

    def _apply(self, torque: Array) -> None:
        self.plant.step(torque)
        self.applied, self.state = torque, self.plant.state()
