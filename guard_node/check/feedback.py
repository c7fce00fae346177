"""The half of the check that moves nothing: what the last joint states say about the driver."""

from collections import deque
from itertools import pairwise

import numpy as np

from armscout_core.robot.joint_messages import BAD_JOINT_STATE, OTHER_JOINTS
from armscout_core.robot.joints import IN_DEGREES, ArmState, nearest_turn
from armscout_core.robot.stillness import MOVING
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LOCKED_SLACK
from guard_node.check.findings import Finding, first_to_fix, judged
from guard_node.check.remedies import KINOVA_INTERVAL
from guard_node.watchdogs.joint_states import repeats
from guard_node.watchdogs.punctuality import ADVICE

WINDOW = 1.5  # s
MAX_STATES = 2000
RATE_SLACK = 0.97  # a driver's timer is not exact
CLOCK_ERROR = 1.0  # s of age beyond which the clock is at fault, not the network
CLOCK_LEAD = 0.005  # s that stamps may be ahead
PULSE_ROOM = 0.2  # rad between each free joint and its limits
REACH = 0.4  # m that the hand moves per rad, roughly
HINTS = {  # by what the reason for refusing a joint state says
    "the velocity of": "If the driver gives degrees per second, set velocity_unit: deg/s in the profile",
    IN_DEGREES: "Make the driver give radians",
    "": "Check the driver's joint_names in the profile",
}


class FeedbackCheck:
    """Judges the names, rate, delay and angles of the joint states that have lately arrived."""

    def __init__(self, law: SafetyLaw) -> None:
        assert law.arm.hardware and law.arm.driver
        self._law, self._hardware, self._driver = law, law.arm.hardware, law.arm.driver
        self._heard: deque[tuple[float, float, ArmState]] = deque(maxlen=MAX_STATES)  # when, age, state
        self._refusals: dict[str, tuple[float, str]] = {}

    def take(self, state: ArmState, now: float, age: float) -> None:
        self._heard.append((now, age, state))

    def refuse(self, kind: str, reason: str, now: float) -> None:
        self._refusals[kind] = now, reason

    @property
    def is_noisy(self) -> bool:
        states = [state for _, _, state in self._heard]
        return not any(repeats(new, old, self._law.arm) for old, new in pairwise(states[-100:]))

    def findings(self, now: float, law: SafetyLaw, room: float, own_pause: str = "") -> list[Finding]:
        """`room` is the rad that free joints must have to the limits of `law`.

        An `own_pause` of the guard's takes the blame for states that seem few or old.
        """
        heard = [entry for entry in self._heard if now - entry[0] < WINDOW]
        refused = {kind: text for kind, (at, text) in self._refusals.items() if now - at < WINDOW}
        if problem := refused.get(BAD_JOINT_STATE) or (not heard and refused.get(OTHER_JOINTS)):
            hint = next(text for sign, text in HINTS.items() if sign in problem)
            return [Finding("names", "fix", f"a joint state was refused: {problem}. {hint}")]
        if len(heard) < 2:
            silence = f"no joint states arrive on {self._driver.states}"
            return [Finding("states", "fix", f"{silence}. Start the driver, with the same ROS_DOMAIN_ID")]
        times, ages, states = zip(*heard, strict=True)
        steps = np.diff([state.stamp for state in states])
        timing = [self._rate(np.array([*times, now])), *self._timing(np.array(ages), steps)]
        if own_pause and first_to_fix(timing):
            timing.insert(0, Finding("guard", "fix", f"{own_pause}, so it cannot time the driver. {ADVICE}"))
        fields = "positions" if self._law.arm.is_servoed else "positions and velocities"
        return [
            Finding("names", "ok", f"all {len(self._law.home)} joints have {fields}"),
            *timing,
            self._range(states[-1], law, room),
            *self._overload(states[-1]),
            *self._unrest(states),
        ]

    def _rate(self, times: np.ndarray) -> Finding:
        """`times` ends with the present."""
        rate, gap = (len(times) - 2) / (times[-2] - times[0]), np.diff(times).max()
        least, timeout = self._hardware.min_feedback_rate, self._law.arm.profile.safety.state_timeout
        remedy = f"Safe braking needs {least:g} Hz or more, and no gap over {1000 * timeout:.0f} ms"
        if self._driver.is_kinova:
            remedy += f". {KINOVA_INTERVAL}"
        is_right = (
            rate >= RATE_SLACK * least and gap <= timeout and times[-1] - times[0] > WINDOW - 2 * timeout
        )
        seen = f"{rate:.0f} Hz over {times[-1] - times[0]:.1f} s, with gaps up to {1000 * gap:.0f} ms"
        return judged("rate", is_right, seen, remedy)

    def _timing(self, ages: np.ndarray, steps: np.ndarray) -> list[Finding]:
        age, delay, most = np.median(ages), np.quantile(ages, 0.9), self._hardware.max_feedback_delay
        if steps.min() <= 0:
            remedy = "Let one driver publish, with the time in each header"
            return [Finding("clock", "fix", f"stamps repeat or go backwards. {remedy}")]
        if not -CLOCK_LEAD < age < CLOCK_ERROR:
            seen = f"stamps are {abs(age):.3f} s {'behind' if age > 0 else 'ahead of'} this machine's clock"
            return [Finding("clock", "fix", f"{seen}. Synchronise the clocks, and turn use_sim_time off")]
        remedy = f"Safe braking needs {1000 * most:g} ms or less. Run the guard on the driver's machine"
        return [
            Finding("clock", "ok", "stamps advance, on this machine's clock"),
            judged("delay", delay <= most, f"nine states in ten arrive within {1000 * delay:.0f} ms", remedy),
        ]

    def _overload(self, state: ArmState) -> list[Finding]:
        """The guard sends no more than a motor's peak, even to carry the arm."""
        arm = self._law.arm
        weight = np.abs(arm.kinematics.gravity_torques(state.position)) * (
            not self._driver.gravity_compensation
        )
        for joint in np.flatnonzero(weight > arm.peak_torque):
            seen = f"{arm.joint_names[joint]} needs {weight[joint]:.3g} N·m to carry the arm"
            return [Finding("gravity", "fix", f"{seen}. Correct its max_torque, or the model's masses")]
        return []

    def _unrest(self, states: tuple[ArmState, ...]) -> list[Finding]:
        fastest = np.abs([state.velocity for state in states]).max()
        if fastest <= MOVING:
            return []
        doubt = "If it stands still, this noise will hide a seized joint and a lost torque mode"
        return [Finding("rest", "note", f"the arm reports {fastest:.2f} rad/s. {doubt}")]

    def _range(self, state: ArmState, law: SafetyLaw, room: float) -> Finding:
        position = state.position
        low, high = law.range.lower + room, law.range.upper - room
        locked = law.damage.locked
        low[locked] = law.home[locked] - LOCKED_SLACK
        high[locked] = law.home[locked] + LOCKED_SLACK
        for joint in np.flatnonzero((position < low) | (position > high)):
            seen = f"{law.arm.joint_names[joint]} is at {position[joint]:.2f} rad"
            remedy = "Move the arm home; if the joint has seized there, give locked and locked_at"
            if low[joint] <= nearest_turn(position, law.home)[joint] <= high[joint]:
                remedy = "It has made a whole turn. Turn it back, or start armscout again"
            return Finding("range", "fix", f"{seen}, outside {low[joint]:.2f} to {high[joint]:.2f}. {remedy}")
        if thing := law.shapes.too_near(position, room * REACH):
            return Finding("range", "fix", f"the arm is close to {thing}. Move the arm home")
        points, _ = law.arm.watched_points(position)
        is_inside = law.box.excess(points) < law.arm.profile.safety.clearance / 2
        seen = f"every joint is in range, and the arm is {'inside' if is_inside else 'outside'} its box"
        return judged("range", is_inside, seen, "Move the arm home")
