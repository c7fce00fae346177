"""The half of the check that moves an arm with servos of its own: each joint in turn, a little and back."""

from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.command import UNMEASURED, ServoResponse
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check import remedies
from guard_node.check.findings import Finding, first_to_fix, judged
from guard_node.check.joint_order import OrderSearch
from guard_node.check.pulses import BrokenOff

ANGLES, SPEED = (0.05, 0.12), 0.2  # rad and rad/s of a pulse, which goes on while play takes it up
LONGEST_STEP = 0.05  # s of motion in one command. A UR ignores a step of over 0.04 rad.
FIRST_SPEED, GROWTH_SECONDS = 0.002, 0.08  # of the first pulse, so that 57 times its speed is seen in time
FIRST_SECONDS, SETTLING = 0.4, (0.15, 0.5)  # s that the arm must stay put; and the least and most to settle
MOVED, STRAYED, SETTLED = 0.006, 0.02, 0.002  # rad
MOST_SAG, LOADED = 0.09, 0.1  # rad; and the share of the heaviest load, from which a joint may sag
PACES, LONGEST_DELAY = (0.35, 1.3), 0.3  # of the speed that a joint is told; and s
WHOLE_PACE = 0.85  # from which only friction has shortened a pulse

T = TypeVar("T")
Steps = Generator[Array, None, T]  # yields a velocity (n,) for each joint state


class Leg(NamedTuple):
    """What a joint did for one move of its command."""

    told: float  # rad
    travel: float  # rad, along the command
    lateness: float  # s from the command's end to the middle of that travel


class ServoPulses:
    """Finds a driver that mixes up joints or units, and the seized joints. It measures delay and play."""

    def __init__(self, law: SafetyLaw, state: ArmState, angles: Array, knows_order: bool) -> None:
        """`angles` (n,) is the first command. A driver that misreads it makes the arm leap."""
        self._law, self._names, self._knows_order = law, law.arm.joint_names, knows_order
        self._start = self._state = state
        self._angles, self._zero, self._gap = angles, np.zeros_like(angles), 0.0
        self._takes_angles = law.arm.command_interface == "position"
        self.findings: list[Finding] = []
        self.has_seized = np.zeros_like(law.is_free)
        self.response, self.play = UNMEASURED, np.zeros_like(angles)  # (n,) rad from side to side
        self.corrected_law: SafetyLaw | None = None
        self.seconds, self.is_done = 0.0, False
        self._steps = self._all_steps()

    @property
    def passed(self) -> bool:
        return self.is_done and not first_to_fix(self.findings)

    @property
    def measured(self) -> dict[str, Any]:
        return {"response": self.response._asdict()}

    def command(self, state: ArmState) -> tuple[Array, Array]:
        """Angles and velocities. It takes each state once."""
        self._gap, self._state = min(state.seconds_since(self._state.stamp), LONGEST_STEP), state
        velocity, self.seconds = self._zero, state.seconds_since(self._start.stamp)
        try:
            velocity = next(self._steps)
        except BrokenOff as reason:
            self.break_off(str(reason))
        except StopIteration:
            self.is_done = True
        self._angles = self._angles + velocity * self._gap
        return self._angles, velocity

    def break_off(self, reason: str) -> None:
        if not self.is_done:
            self.findings.append(Finding("pulses", "fix", f"broken off: {reason}"))
        self.is_done = True

    def _all_steps(self) -> Steps[None]:
        yield from self._stay_put()
        legs: dict[int, Leg] = {}
        for joint in self._law.free:
            way = -1.0 if self._state.position[joint] > self._law.home[joint] else 1.0
            if back := (yield from self._pulse(joint, way, is_gentle=not legs)):
                legs[joint] = back
            elif (yield from self._pulse(joint, -way, is_gentle=not legs)):
                raise BrokenOff(f"{self._names[joint]} turns only one way. Is something in its way?")
            else:
                self.has_seized[joint] = True
        if legs:
            self._judge(legs)
            if self._law.envelope.has_untold_faults:
                self.corrected_law = self._law.with_seized(
                    np.flatnonzero(self.has_seized), self._state.position
                )
        else:
            remedy = remedies.for_deaf_arm(self._law.arm)
            self.findings.append(Finding("controller", "fix", f"no joint follows its command. {remedy}"))

    def _stay_put(self) -> Steps[None]:
        """Under the first command. A soft servo sags once more, because it is told its sagged angle."""
        weight = self._law.arm.kinematics.gravity_torques(self._start.position)
        downward = -np.sign(weight) * (np.abs(weight) > LOADED * np.abs(weight).max()) * self._takes_angles
        while self._state.seconds_since(self._start.stamp) < FIRST_SECONDS:
            turned = self._state.position - self._start.position
            if (is_off := np.abs(turned) > np.where(turned * downward > 0, MOST_SAG, STRAYED)).any():
                if self._takes_angles:
                    yield from self._catch_a_leap()
                name = self._names[int(is_off.argmax())]
                raise BrokenOff(
                    f"{name} set off when it was told to stay. {remedies.for_restless_arm(self._law.arm)}"
                )
            yield self._zero

    def _catch_a_leap(self) -> Steps[None]:
        assert self._law.arm.driver
        search = OrderSearch(self._start, self._law.arm.driver, self._knows_order)
        while not search.is_over(self._state):
            self._angles = search.command(self._state)
            yield self._zero
        if order := search.found(self._names):
            raise BrokenOff(order)

    def _pulse(self, joint: int, way: float, is_gentle: bool) -> Steps[Leg | None]:
        """Returns the way back, if the joint has moved."""
        angles = ANGLES if self._takes_angles else (ANGLES[0], ANGLES[0])
        out = yield from self._leg(joint, way, angles, is_gentle and not self._takes_angles)
        back = yield from self._leg(joint, -way, (out.told, out.told), is_gentle=False)
        return back if out.travel > MOVED else None

    def _leg(self, joint: int, way: float, angles: tuple[float, float], is_gentle: bool) -> Steps[Leg]:
        """The command moves by the first of `angles`, and on to the second until the joint turns."""
        start, told, along = self._state, 0.0, way * np.eye(len(self._zero))[joint]
        track = [(0.0, 0.0)]  # s, and rad that the joint has turned
        while (left := angles[track[-1][1] < STRAYED] - told) > 1e-9:
            seconds = self._state.seconds_since(start.stamp)
            speed = min(self._speed(joint), left / max(self._gap, 1e-9))
            speed = (
                min(speed, FIRST_SPEED * np.exp(min(seconds / GROWTH_SECONDS, 10))) if is_gentle else speed
            )
            told += speed * self._gap
            yield speed * along
            track.append(self._turned(start, joint, way, told))
        end = seconds
        while not self._has_settled(track, end):
            yield self._zero
            track.append(self._turned(start, joint, way, told))
        times, turns = np.array(track).T
        travel = float(turns[times > times[-1] - SETTLING[0] / 2].mean())
        short = 1 - (turns[1:] + turns[:-1]) / (2 * max(travel, MOVED))
        return Leg(told, travel, float(short @ np.diff(times) - end))

    def _speed(self, joint: int) -> float:
        return min(SPEED, float(self._law.speed.most[joint]))

    def _has_settled(self, track: list[tuple[float, float]], end: float) -> bool:
        now, lately = track[-1][0], [angle for time, angle in track if time > track[-1][0] - SETTLING[0] / 2]
        has_moved = track[-1][1] > MOVED
        return now > end + SETTLING[1] or (now > end + SETTLING[0] and has_moved and np.ptp(lately) < SETTLED)

    def _turned(self, start: ArmState, joint: int, way: float, told: float) -> tuple[float, float]:
        """It breaks off for any motion that the pulse does not explain."""
        turned, name = self._state.position - start.position, self._names[joint]
        own, turned[joint] = way * turned[joint], 0
        if np.abs(turned).max() > STRAYED:
            other = self._names[int(np.abs(turned).argmax())]
            raise BrokenOff(f"{other} turns when {name} is told to. {remedies.JOINT_ORDER}")
        if own < -STRAYED:
            raise BrokenOff(f"{name} turns against its command. Mend the driver's directions")
        if own > PACES[1] * told + STRAYED:
            raise BrokenOff(f"{name} turns far more than it is told to. {remedies.OTHER_UNITS}")
        return self._state.seconds_since(start.stamp), float(own)

    def _judge(self, legs: dict[int, Leg]) -> None:
        """What a joint falls short by is play if it was told an angle, and a slower pace if a velocity."""
        pace = (
            1.0 if self._takes_angles else float(np.median([leg.travel / leg.told for leg in legs.values()]))
        )
        delays = [leg.lateness + leg.travel / (2 * pace * self._speed(joint)) for joint, leg in legs.items()]
        self.response = ServoResponse(
            round(max(float(np.median(delays)), 0.01), 3), round(pace, 2) if pace < WHOLE_PACE else 1.0
        )
        for joint in self._law.free:
            name = self._names[joint]
            if joint in legs:
                self.play[joint] = max(legs[joint].told - legs[joint].travel, 0) * self._takes_angles
                play = f", with {np.degrees(self.play[joint]):.1f}° of play" * self._takes_angles
                self.findings.append(Finding(name, "ok", f"follows its command{play}"))
            else:
                self.findings.append(
                    Finding(name, "note", "does not follow its command, so it will not be used")
                )
        seen = (
            f"the arm follows {1000 * self.response.delay:.0f} ms late, at {pace:.0%} of its commanded speed"
        )
        is_right = PACES[0] < pace < PACES[1] and self.response.delay < LONGEST_DELAY
        needed = f"It needs {1000 * LONGEST_DELAY:.0f} ms or less, and {PACES[0]:.0%} or more"
        self.findings.append(
            judged("response", is_right, seen, f"{needed}. {remedies.for_slow_arm(self._law.arm)}")
        )
