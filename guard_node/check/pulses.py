"""The half of the check that moves: the test of gravity, and then a small pulse each way on each joint.

No sign or unit is trusted yet, so no loop is closed. A torque ramps up until the joint has turned a
little, and then friction stops it.
"""

from collections.abc import Callable, Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check import remedies
from guard_node.check.findings import Finding, first_to_fix
from guard_node.check.gravity import REST_SECONDS, Weighing
from guard_node.check.inertia import FIRST_MOTION, Fit, Pulse, fit_inertia
from guard_node.weight import Weight

RAMP_SECONDS = 1.0  # to the task's torque limit
PUSH_SECONDS = 1.5
PULSE_ANGLE = 0.012  # rad at which a pulse ends
STILL_SECONDS = 0.2
MAX_ANGLE = 0.18  # rad from the start, at which the check is broken off
MAX_BREAKAWAY = 0.75  # of the torque limit; the rest must brake and steer
VELOCITY_TOLERANCE = 1.3
LIGHTEST, HEAVIEST = 0.45, 2.0  # times the model's inertia: half, less the measurement's error, to twice
DAMPED_SECONDS = 0.1  # a joint's inertia over its damping


class BrokenOff(Exception):
    """The arm does something that makes further pulses unsafe."""


class Pulses:
    corrected_law: SafetyLaw | None = None  # for the damage that they found, if the guard is to allow for it
    seconds = 0.0  # that it took to find that damage

    def __init__(self, law: SafetyLaw, state: ArmState, weight: Weight) -> None:
        self._law, self._limit, self._weight = law, law.envelope.max_torque, weight
        self._may_stray = True  # while it is weighed: breaking off would leave a fall uncaught
        self._start = self._state = state
        self._sag_remedy = remedies.for_gravity(law.arm.driver)
        self._steps = self._all_joints()
        self.findings: list[Finding] = []
        self.breakaway = np.full_like(self._limit, np.inf)
        self.inertia = law.response.inertia.copy()  # (n,) kg·m²; the model's for a joint that does not move
        self.friction = np.full_like(self._limit, np.inf)  # (n,) N·m, while it moves
        self.is_done = False

    @property
    def passed(self) -> bool:
        return self.is_done and not first_to_fix(self.findings)

    def suited(self, law: SafetyLaw) -> SafetyLaw:
        """With gains for the measured inertias. Those that its margins allow for change nothing."""
        modelled = self._law.response.inertia
        is_allowed_for = (self.inertia >= LIGHTEST * modelled) & (self.inertia <= HEAVIEST * modelled)
        return law.with_inertia(np.where(is_allowed_for, modelled, self.inertia))

    def torque(self, state: ArmState) -> Array:
        """Takes each state once."""
        self._state, strayed = state, np.abs(state.position - self._start.position)
        try:
            if strayed.max() > MAX_ANGLE and not self._may_stray:
                name = self._law.arm.joint_names[int(strayed.argmax())]
                raise BrokenOff(f"{name} turned by over {MAX_ANGLE} rad. {self._sag_remedy}")
            return next(self._steps)
        except BrokenOff as reason:
            self.break_off(str(reason))
        except StopIteration:
            self.is_done = True
        return np.zeros_like(self._limit)

    def break_off(self, reason: str) -> None:
        if not self.is_done:
            self.findings.append(Finding("pulses", "fix", f"broken off: {reason}"))
        self.is_done = True

    def _all_joints(self) -> Generator[Array, None, None]:
        weighing = Weighing(self._law, self._weight, lambda: self._state)
        self.findings.append((yield from weighing.catch_a_fall()) or (yield from weighing.weigh()))
        if first_to_fix(self.findings):
            return
        self._may_stray = False
        yield from self._rest()
        for joint in range(len(self._limit)):
            homeward = 1.0 if self._state.position[joint] < self._law.home[joint] else -1.0
            both = [(yield from self._pulse(joint, homeward)), (yield from self._pulse(joint, -homeward))]
            moved = [pulse for pulse in both if pulse]
            self.breakaway[joint] = max(map(_breakaway, moved)) if len(moved) == 2 else np.inf
            if not (finding := self._flaw(joint, moved)):
                yield from self._measure_inertia(moved, lambda: np.zeros_like(self._limit))
                finding = self._judge(joint)
            self.findings.append(finding)
        if np.isfinite(self.breakaway).any():
            self.findings.append(Finding("torque mode", "ok", "the arm answers torques"))
        else:
            remedy = remedies.for_rigid_arm(self._law.arm.driver)
            self.findings.append(Finding("torque mode", "fix", f"no joint moves, so it is off. {remedy}"))

    def _pulse(self, joint: int, direction: float) -> Generator[Array, None, Pulse | None]:
        """None if the joint does not turn."""
        start, torque = self._state, np.zeros_like(self._limit)
        states, ramp = [start], []
        while abs(self._state.position[joint] - start.position[joint]) < PULSE_ANGLE:
            if (elapsed := self._state.seconds_since(start.stamp)) >= PUSH_SECONDS:
                return None
            ramp.append(self._limit[joint] * min(elapsed / RAMP_SECONDS, 1))
            torque[joint] = direction * ramp[-1]
            yield torque.copy()
            states.append(self._state)
        resting = yield from self._rest()
        return Pulse(joint, direction, states + resting, ramp + [0.0] * len(resting))

    def _measure_inertia(
        self, pulses: list[Pulse], meanwhile: Callable[[], Array]
    ) -> Generator[Array, None, Fit]:
        """Of one joint. `meanwhile` gives the torques for the joint states that pass."""
        model, joint = self._law.arm.kinematics, pulses[0].joint
        fitting = fit_inertia(pulses, model)
        while True:
            try:
                next(fitting)
            except StopIteration as end:
                fit: Fit = end.value
                break
            yield meanwhile()
        # The gains are for the home pose, where the links may be spread otherwise.
        at_home, here = (model.mass_matrix(at)[joint, joint] for at in (self._law.home, self._state.position))
        self.inertia[joint] = fit.inertia * at_home / here
        self.friction[joint] = max(np.mean(fit.resistances), 0)
        return fit

    def _inertia_text(self, joint: int) -> str:
        ratio = self.inertia[joint] / self._law.response.inertia[joint]
        # Where damping sets the pace, a few ms of the command's delay pass for inertia.
        is_bound = self._law.arm.kinematics.damping[joint] * DAMPED_SECONDS > self.inertia[joint]
        value = f"{'at most ' if is_bound else ''}{self.inertia[joint]:.2g} kg·m²"
        return f"its inertia is {value}, {ratio:.2g} times the model's"

    def _rest(self) -> Generator[Array, None, list[ArmState]]:
        start = still_since = self._state
        states = []
        while self._state.seconds_since(still_since.stamp) < STILL_SECONDS:
            yield np.zeros_like(self._limit)
            states.append(self._state)
            change = np.abs(self._state.position - still_since.position)
            if change.max() > FIRST_MOTION:
                still_since = self._state
                if self._state.seconds_since(start.stamp) > REST_SECONDS:
                    name = self._law.arm.joint_names[int(change.argmax())]
                    raise BrokenOff(f"{name} does not rest at zero torque. {self._sag_remedy}")
        return states

    def _flaw(self, joint: int, moved: list[Pulse]) -> Finding | None:
        name, limit = self._law.arm.joint_names[joint], self._limit[joint]
        if not moved:
            seen = f"does not move under {limit:g} N·m"
            if joint in self._law.free and self._law.damage.locked:
                return Finding(name, "fix", f"{seen}. If it has seized, add it to locked")
            return Finding(name, "note", f"{seen}, so it will not be used")
        if len(moved) == 1:
            return Finding(
                name, "fix", "turns one way only. Clear what blocks it, or move it away from its limit"
            )
        if min(pulse.angles[-1] for pulse in moved) < 0:
            return Finding(
                name, "fix", "turns against its torque. Flip its entry of torque_signs in the profile"
            )
        reported = sum(
            np.diff(each.times) @ (each.velocities[1:] + each.velocities[:-1]) / 2 for each in moved
        )
        return wrong_velocity(name, float(reported / sum(pulse.angles[-1] for pulse in moved)))

    def _judge(self, joint: int) -> Finding:
        name, limit = self._law.arm.joint_names[joint], self._limit[joint]
        seen = f"sign and velocity are right; it breaks away at about {self.breakaway[joint]:.1f} N·m"
        if self.breakaway[joint] > MAX_BREAKAWAY * limit and joint in self._law.free:
            return Finding(
                name, "fix", f"{seen}, too near the task's {limit:g}. Service it, or add it to locked"
            )
        return Finding(name, "ok", f"{seen}; {self._inertia_text(joint)}")


def wrong_velocity(name: str, ratio: float) -> Finding | None:
    """`ratio` is a joint's reported velocity over the one that its angles show."""
    if 1 / VELOCITY_TOLERANCE < ratio < VELOCITY_TOLERANCE:
        return None
    remedy = (
        f"Multiply velocity_scale in the profile by {1 / ratio:.2g}" if ratio > 0.1 else "Mend the driver"
    )
    return Finding(name, "fix", f"reports {ratio:.2f} times its true velocity. {remedy}")


def _breakaway(pulse: Pulse) -> float:
    """Past breakaway, a ramp's excess torque grows as t, and the angle as t³."""
    end = int(np.argmax(np.abs(pulse.angles) >= PULSE_ANGLE))
    torques, angles = np.array(pulse.torques[:end]), np.abs(pulse.angles[1 : end + 1])
    last_still = np.flatnonzero(angles < FIRST_MOTION)
    moving = slice(last_still[-1] + 1 if len(last_still) else 0, None)
    torques, roots = torques[moving], np.cbrt(angles[moving])
    if len(torques) < 2:
        return float(torques[0])
    return float(np.clip(np.polyfit(roots, torques, 1)[1], 0, torques[0]))
