"""The pulses for an arm with faults that nobody has declared.

Such an arm may not rest at zero torque, and may be reversed, so `Pulses` itself would refuse it.
"""

from collections.abc import Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.sign_test import SignTest
from guard_node.check import remedies
from guard_node.check.findings import Finding
from guard_node.check.pulses import STILL_SECONDS, Pulses, wrong_velocity

SWEEP_SPEED = 0.2  # rad/s of the servo's target
SWEEP_ANGLE = 0.03  # rad, a hundred times the encoders' noise
SWEEP_SECONDS = 2.0  # at most


class SignPulses(Pulses):
    def _all_joints(self) -> Generator[Array, None, None]:
        test = SignTest(self._law, self._state)
        while not test.is_done:
            yield test.torque(self._state)
        try:
            law = self.corrected_law = test.corrected_law()
        except RunError:
            remedy = remedies.for_rigid_arm(self._law.arm.driver)
            self.findings.append(Finding("torque mode", "fix", f"no joint moves, so it is off. {remedy}"))
            return
        ratios = (yield from self._velocity_ratios(law)) if law.arm.driver else np.ones_like(law.home)
        self.findings += [self._judged(joint, test, ratios[joint]) for joint in self._law.free]
        self.breakaway = np.where(law.is_free, self._limit, np.inf)

    def _velocity_ratios(self, law: SafetyLaw) -> Generator[Array, None, Array]:
        """Each joint's reported velocity over its true one, or NaN if it hardly turns.

        The sign test's few mrad are too little to judge by, so each joint makes a slow sweep towards home.
        """
        start = self._state
        homeward = np.where(start.position > law.home, -1, 1)
        target, reported, torque = start.position.copy(), *np.zeros((2, len(homeward)))
        gap, end = law.arm.period, SWEEP_SECONDS
        while (seconds := self._state.seconds_since(start.stamp)) < end:
            before = self._state
            torque = np.clip(law.servo(target, before), *law.torque_rate.torques(torque, gap))
            yield law.for_motors(torque)
            gap = self._state.seconds_since(before.stamp)
            reported += gap * (before.velocity + self._state.velocity) / 2
            is_short = law.is_free & (np.abs(self._state.position - start.position) < SWEEP_ANGLE)
            target += homeward * is_short * SWEEP_SPEED * gap
            end = end if is_short.any() else min(end, seconds + STILL_SECONDS)
        turned = self._state.position - start.position
        return np.asarray(reported / np.where(np.abs(turned) > SWEEP_ANGLE / 2, turned, np.nan))

    def _judged(self, joint: int, test: SignTest, velocity_ratio: float) -> Finding:
        name, limit = self._law.arm.joint_names[joint], self._limit[joint]
        if joint in test.seized:
            return Finding(name, "note", f"does not move under {limit:g} N·m, so it will not be used")
        if np.isnan(velocity_ratio):
            return Finding(name, "fix", "moves, but does not follow a slow servo. Is something in its way?")
        if finding := wrong_velocity(name, velocity_ratio):
            return finding
        if joint in test.reversed:
            return Finding(name, "note", "turns against its torque, so the guard will turn its torque round")
        return Finding(name, "ok", "sign and velocity are right")
