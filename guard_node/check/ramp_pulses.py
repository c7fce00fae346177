"""The pulses for an arm whose faults have all been declared.

No sign or unit is trusted yet, so no loop is closed. A torque ramps up until the joint has turned a
little, and then friction stops it.
"""

from collections.abc import Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from guard_node.check import remedies
from guard_node.check.findings import Finding, first_to_fix
from guard_node.check.gravity import REST_SECONDS
from guard_node.check.inertia import FIRST_MOTION, Pulse
from guard_node.check.pulses import (
    PULSE_ANGLE,
    PUSH_SECONDS,
    RAMP_SECONDS,
    STILL_SECONDS,
    BrokenOff,
    Pulses,
    wrong_velocity,
)

MAX_RESISTANCE = 0.75  # of the torque limit, to keep a joint moving; the rest must start and steer it


class RampPulses:
    """Tests gravity, and then gives each joint in turn a small pulse each way."""

    def __init__(self, run: Pulses) -> None:
        self._run, self._law, self._limit = run, run.law, run.law.envelope.max_torque

    def torques(self) -> Generator[Array, None, None]:
        weighing = self._run.weighing()
        self._run.findings.append((yield from weighing.catch_a_fall()) or (yield from weighing.weigh()))
        if first_to_fix(self._run.findings):
            return
        self._run.may_stray = False
        yield from self._rest()
        for joint in range(len(self._limit)):
            homeward = 1.0 if self._run.state.position[joint] < self._law.home[joint] else -1.0
            both = [(yield from self._pulse(joint, homeward)), (yield from self._pulse(joint, -homeward))]
            moved = [pulse for pulse in both if pulse]
            breakaways = [_breakaway(pulse, self._limit[joint]) for pulse in moved]
            self._run.breakaway[joint] = max(breakaways) if len(moved) == 2 else np.inf
            if not (finding := self._flaw(joint, moved)):
                fit = yield from self._run.measure_inertia(moved, lambda: np.zeros_like(self._limit))
                finding = self._judge(joint, max(fit.resistances))
            self._run.findings.append(finding)
        if np.isfinite(self._run.breakaway).any():
            self._run.findings.append(Finding("torque mode", "ok", "the arm answers torques"))
        else:
            self._run.note_rigid_arm()

    def _pulse(self, joint: int, direction: float) -> Generator[Array, None, Pulse | None]:
        """None if the joint does not turn."""
        start, torque = self._run.state, np.zeros_like(self._limit)
        states, ramp = [start], []
        while abs(self._run.state.position[joint] - start.position[joint]) < PULSE_ANGLE:
            if (elapsed := self._run.state.seconds_since(start.stamp)) >= PUSH_SECONDS:
                return None
            ramp.append(self._limit[joint] * min(elapsed / RAMP_SECONDS, 1))
            torque[joint] = direction * ramp[-1]
            yield torque.copy()
            states.append(self._run.state)
        resting = yield from self._rest()
        return Pulse(joint, direction, states + resting, ramp + [0.0] * len(resting))

    def _rest(self) -> Generator[Array, None, list[ArmState]]:
        start = still_since = self._run.state
        states = []
        while self._run.state.seconds_since(still_since.stamp) < STILL_SECONDS:
            yield np.zeros_like(self._limit)
            states.append(self._run.state)
            change = np.abs(self._run.state.position - still_since.position)
            if change.max() > FIRST_MOTION:
                still_since = self._run.state
                if self._run.state.seconds_since(start.stamp) > REST_SECONDS:
                    name = self._law.arm.joint_names[int(change.argmax())]
                    remedy = remedies.for_gravity(self._law.arm.driver)
                    raise BrokenOff(f"{name} does not rest at zero torque. {remedy}")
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

    def _judge(self, joint: int, resistance: float) -> Finding:
        name, limit = self._law.arm.joint_names[joint], self._limit[joint]
        seen = f"sign and velocity are right; it breaks away at about {self._run.breakaway[joint]:.1f} N·m"
        if resistance > MAX_RESISTANCE * limit and joint in self._law.free:
            seen += f" and keeps moving at {resistance:.1f}"
            return Finding(
                name, "fix", f"{seen}, too near the task's {limit:g}. Service it, or add it to locked"
            )
        return Finding(name, "ok", f"{seen}; {self._run.inertia_text(joint)}")


def _breakaway(pulse: Pulse, limit: float) -> float:
    """Past breakaway, a ramp's excess torque grows as t, and the angle as t³."""
    end = int(np.argmax(np.abs(pulse.angles) >= PULSE_ANGLE))
    # As if the ramp went on, because torques that have levelled off cannot be followed back to the start.
    torques, angles = limit * pulse.times[:end] / RAMP_SECONDS, np.abs(pulse.angles[1 : end + 1])
    last_still = np.flatnonzero(angles < FIRST_MOTION)
    moving = slice(last_still[-1] + 1 if len(last_still) else 0, None)
    torques, roots = torques[moving], np.cbrt(angles[moving])
    if len(torques) < 2:
        return float(min(torques[0], limit))
    return float(np.clip(np.polyfit(roots, torques, 1)[1], 0, min(torques[0], limit)))
