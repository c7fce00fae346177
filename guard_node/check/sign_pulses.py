"""The pulses for an arm with faults that nobody has declared.

Such an arm may not rest at zero torque, and may be reversed, so `Pulses` itself would refuse it.
"""

from collections.abc import Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.safety.sign_test import SignTest
from guard_node.check import remedies
from guard_node.check.findings import Finding
from guard_node.check.pulses import Pulses, wrong_velocity


class SignPulses(Pulses):
    def _all_joints(self) -> Generator[Array, None, None]:
        test, states = SignTest(self._law, self._state), [self._state]
        while not test.is_done:
            yield test.torque(self._state)
            states.append(self._state)
        try:
            self.corrected_law = test.corrected_law()
        except RunError:
            remedy = remedies.for_rigid_arm(self._law.arm.driver)
            self.findings.append(Finding("torque mode", "fix", f"no joint moves, so it is off. {remedy}"))
            return
        turned = np.array([state.position - self._start.position for state in states[1:]])
        speeds = np.array([state.velocity for state in states])
        gaps = np.diff([state.seconds_since(self._start.stamp) for state in states])
        reported = np.cumsum(gaps[:, None] * (speeds[1:] + speeds[:-1]) / 2, axis=0)
        for joint in self._law.free:
            ratio = reported[:, joint] @ turned[:, joint] / max(turned[:, joint] @ turned[:, joint], 1e-12)
            self.findings.append(self._judged(joint, test, ratio))
        self.breakaway = np.where(self.corrected_law.is_free, self._limit, np.inf)

    def _judged(self, joint: int, test: SignTest, velocity_ratio: float) -> Finding:
        name = self._law.arm.joint_names[joint]
        if joint in test.seized:
            return Finding(
                name, "note", f"does not move under {self._limit[joint]:g} N·m, so it will not be used"
            )
        if self._law.arm.driver and (finding := wrong_velocity(name, velocity_ratio)):
            return finding
        if joint in test.reversed:
            return Finding(name, "note", "turns against its torque, so the guard will turn its torque round")
        return Finding(name, "ok", "sign and velocity are right")
