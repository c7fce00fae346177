"""The half of the check that moves: a small pulse each way on each joint.

No sign or unit is trusted yet, so no loop is closed. A torque ramps up until the joint has turned a
little, and then friction stops it.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check import remedies
from guard_node.check.findings import Finding, first_to_fix

RAMP_SECONDS = 1.0  # to the task's torque limit
PUSH_SECONDS = 1.5
PULSE_ANGLE = 0.012  # rad at which a pulse ends
FIRST_MOTION = 0.002  # rad
STILL_SECONDS = 0.2
REST_SECONDS = 3.0  # that friction gets to stop the arm
MAX_ANGLE = 0.18  # rad from the start, at which the check is broken off
MAX_BREAKAWAY = 0.75  # of the torque limit; the rest must brake and steer
VELOCITY_TOLERANCE = 1.3


class BrokenOff(Exception):
    """The arm does something that makes further pulses unsafe."""


@dataclass(frozen=True)
class Response:
    angle: float  # rad turned in the torque's direction, by the positions
    reported_angle: float  # likewise, by the velocities
    breakaway: float  # N·m; infinite if it did not move


class Pulses:
    corrected_law: SafetyLaw | None = None  # for the damage that they found, if the guard is to allow for it

    def __init__(self, law: SafetyLaw, state: ArmState) -> None:
        self._law, self._limit = law, law.envelope.max_torque
        self._start = self._state = state
        self._sag_remedy = remedies.for_gravity(law.arm.driver)
        self._steps = self._all_joints()
        self.findings: list[Finding] = []
        self.breakaway = np.full_like(self._limit, np.inf)
        self.is_done = False

    @property
    def passed(self) -> bool:
        return self.is_done and not first_to_fix(self.findings)

    @property
    def seconds(self) -> float:
        return self._state.seconds_since(self._start.stamp)

    def torque(self, state: ArmState) -> Array:
        """Takes each state once."""
        self._state, strayed = state, np.abs(state.position - self._start.position)
        try:
            if strayed.max() > MAX_ANGLE:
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
        yield from self._rest()
        for joint in range(len(self._limit)):
            homeward = 1.0 if self._state.position[joint] < self._law.home[joint] else -1.0
            first = yield from self._pulse(joint, homeward)
            second = yield from self._pulse(joint, -homeward)
            self.breakaway[joint] = max(first.breakaway, second.breakaway)
            self.findings.append(self._judge(joint, first, second))
        if np.isfinite(self.breakaway).any():
            self.findings.append(Finding("torque mode", "ok", "the arm answers torques"))
        else:
            remedy = remedies.for_rigid_arm(self._law.arm.driver)
            self.findings.append(Finding("torque mode", "fix", f"no joint moves, so it is off. {remedy}"))

    def _pulse(self, joint: int, direction: float) -> Generator[Array, None, Response]:
        start, torque = self._state, np.zeros_like(self._limit)
        states, ramp = [start], []  # the ramp's (N·m, rad turned)
        turned = 0.0
        while (elapsed := self._state.seconds_since(start.stamp)) < PUSH_SECONDS and abs(
            turned
        ) < PULSE_ANGLE:
            torque[joint] = direction * self._limit[joint] * min(elapsed / RAMP_SECONDS, 1)
            yield torque.copy()
            states.append(self._state)
            turned = direction * (self._state.position[joint] - start.position[joint])
            ramp.append((abs(torque[joint]), abs(turned)))
        if abs(turned) < PULSE_ANGLE:
            return Response(0.0, 0.0, np.inf)
        states += yield from self._rest()
        speeds = np.array([state.velocity[joint] for state in states])
        gaps = np.diff([state.seconds_since(start.stamp) for state in states])
        return Response(
            angle=direction * (self._state.position[joint] - start.position[joint]),
            reported_angle=direction * float(gaps @ (speeds[1:] + speeds[:-1]) / 2),
            breakaway=_breakaway(*np.array(ramp).T),
        )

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

    def _judge(self, joint: int, *responses: Response) -> Finding:
        name, limit = self._law.arm.joint_names[joint], self._limit[joint]
        moved = [response for response in responses if response.angle]
        if not moved:
            seen = f"does not move under {limit:g} N·m"
            if joint in self._law.free and self._law.damage.locked:
                return Finding(name, "fix", f"{seen}. If it has seized, add it to locked")
            return Finding(name, "note", f"{seen}, so it will not be used")
        if len(moved) == 1:
            return Finding(
                name, "fix", "turns one way only. Clear what blocks it, or move it away from its limit"
            )
        if min(response.angle for response in moved) < 0:
            return Finding(
                name, "fix", "turns against its torque. Flip its entry of torque_signs in the profile"
            )
        ratio = sum(response.reported_angle for response in moved) / sum(response.angle for response in moved)
        if finding := wrong_velocity(name, ratio):
            return finding
        seen = f"sign and velocity are right; it breaks away at about {self.breakaway[joint]:.1f} N·m"
        if self.breakaway[joint] > MAX_BREAKAWAY * limit and joint in self._law.free:
            return Finding(
                name, "fix", f"{seen}, too near the task's {limit:g}. Service it, or add it to locked"
            )
        return Finding(name, "ok", seen)


def wrong_velocity(name: str, ratio: float) -> Finding | None:
    """`ratio` is a joint's reported velocity over the one that its angles show."""
    if 1 / VELOCITY_TOLERANCE < ratio < VELOCITY_TOLERANCE:
        return None
    remedy = (
        f"Multiply velocity_scale in the profile by {1 / ratio:.2g}" if ratio > 0.1 else "Mend the driver"
    )
    return Finding(name, "fix", f"reports {ratio:.2f} times its true velocity. {remedy}")


def _breakaway(torques: Array, angles: Array) -> float:
    """Past breakaway, a ramp's excess torque grows as t, and the angle as t³."""
    last_still = np.flatnonzero(angles < FIRST_MOTION)
    moving = slice(last_still[-1] + 1 if len(last_still) else 0, None)
    torques, roots = torques[moving], np.cbrt(angles[moving])
    if len(torques) < 2:
        return float(torques[0])
    return float(np.clip(np.polyfit(roots, torques, 1)[1], 0, torques[0]))
