"""The pulses for an arm with faults that nobody has declared.

Such an arm may not rest at zero torque, and may be reversed, so `RampPulses` would refuse it.
"""

from collections.abc import Callable, Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.robot.stillness import MOVING, has_moved
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.sign_test import SignTest
from guard_node.check.findings import Finding, first_to_fix
from guard_node.check.gravity import REST_SECONDS
from guard_node.check.inertia import Pulse
from guard_node.check.pulses import (
    PULSE_ANGLE,
    PUSH_SECONDS,
    RAMP_SECONDS,
    STILL_SECONDS,
    Pulses,
    wrong_velocity,
)

SWEEP_SPEED = 0.2  # rad/s of the servo's target
SWEEP_ANGLE = 0.03  # rad, a hundred times the encoders' noise
SWEEP_SECONDS = 2.0  # at most
SETTLED = 0.001  # rad
FIRST_PUSH = 0.8  # s at most, before any servo holds the arm
COAST_SECONDS = 0.15
# A joint that still moves so many rad and s after its pulse is driven by a load that only stiction had held.
RUN_ON, RUN_ON_SECONDS = 0.05, 0.25
TOLERATED_DRIFT = 0.6  # of the torque limits: a torque bias or a payload that the servo can hold


class SignPulses:
    """Finds the reversed and the seized joints first, and then measures the others under a servo."""

    def __init__(self, run: Pulses) -> None:
        self._run, self._law, self._limit = run, run.law, run.law.envelope.max_torque

    @property
    def _homeward(self) -> Array:
        return np.where(self._run.state.position > self._law.home, -1.0, 1.0)

    def torques(self) -> Generator[Array, None, None]:
        # The simulator's arm is its model but for the faults, and the environments have the same gains.
        weighing = self._run.weighing() if self._law.arm.driver else None
        if weighing and (fall := (yield from weighing.catch_a_fall(TOLERATED_DRIFT))):
            self._run.findings.append(fall)
            return
        self._run.may_stray = False
        law = (yield from self._softened()) if weighing else self._law
        test, began = SignTest(law, self._run.state), self._run.state if weighing else self._run.start
        while not test.is_done:
            yield test.torque(self._run.state)
        try:
            law = test.corrected_law()
            ratios = (yield from self._velocity_ratios(law)) if law.arm.driver else np.ones_like(law.home)
            too_weak = [joint for joint in law.free if np.isnan(ratios[joint])]
            corrected = self._run.corrected_law = test.corrected_law(too_weak) if too_weak else law
        except RunError:
            self._run.note_rigid_arm()
            return
        self._run.seconds = self._run.state.seconds_since(began.stamp)
        if weighing and not first_to_fix([self._judged(joint, test, ratios[joint]) for joint in law.free]):
            self._run.findings.append(weighing.judge_loads((yield from self._measure_joints(corrected, law))))
            self._run.corrected_law = self._run.suited(corrected)
        self._run.findings += [self._judged(joint, test, ratios[joint]) for joint in self._law.free]
        self._run.breakaway = np.where(corrected.is_free, self._limit, np.inf)

    def _velocity_ratios(self, law: SafetyLaw) -> Generator[Array, None, Array]:
        """Each joint's reported velocity over its true one, or NaN if it hardly turns.

        The sign test's few mrad are too little to judge by, so each joint makes a slow sweep towards home.
        """
        start = self._run.state
        homeward = self._homeward
        target, reported, torque = start.position.copy(), *np.zeros((2, len(homeward)))
        gap, end = law.arm.period, SWEEP_SECONDS
        while (seconds := self._run.state.seconds_since(start.stamp)) < end:
            before = self._run.state
            torque = np.clip(law.hold(target, before).effort, *law.torque_rate.torques(torque, gap))
            yield law.for_motors(torque)
            gap = self._run.state.seconds_since(before.stamp)
            reported += gap * (before.velocity + self._run.state.velocity) / 2
            is_short = law.is_free & (np.abs(self._run.state.position - start.position) < SWEEP_ANGLE)
            target += homeward * is_short * SWEEP_SPEED * gap
            end = end if is_short.any() else min(end, seconds + STILL_SECONDS)
        turned = self._run.state.position - start.position
        return np.asarray(reported / np.where(np.abs(turned) > SWEEP_ANGLE / 2, turned, np.nan))

    def _softened(self) -> Generator[Array, None, SafetyLaw]:
        """The sign test's servo would shake a joint far lighter than its model. So an open loop is first."""
        law, start = self._law, self._run.start.position
        if not has_moved(self._run.state, start).any():  # an arm that drifts cannot wait for it
            pushed_at = np.zeros_like(start)  # s
            for torque in self._open_loop():
                state, seconds = self._run.state, self._run.state.seconds_since(self._run.start.stamp)
                pushed_at[torque != 0] = seconds
                is_far = (np.abs(state.position - start) > RUN_ON) & (seconds > pushed_at + RUN_ON_SECONDS)
                if (is_far & (np.abs(state.velocity) > MOVING)).any():  # nor can one that runs on
                    break
                yield torque
        return law.with_inertia(np.minimum(self._run.inertia, law.response.inertia))

    def _open_loop(self) -> Generator[Array, None, None]:
        law, zero = self._law, np.zeros_like(self._limit)
        for pulse in (yield from self._pulse_all(law, self._homeward, lambda: zero, FIRST_PUSH)).values():
            yield from self._run.measure_inertia([pulse], lambda: zero)

    def _measure_joints(self, law: SafetyLaw, holding: SafetyLaw) -> Generator[Array, None, Array]:
        """Measures each inertia. Returns the N·m (n,) that hold each joint, or NaN where that is unknown.

        The servo of `holding` also carries the joints that are too weak to be pulsed.
        """
        homeward, loads, both = self._homeward, np.full_like(self._limit, np.nan), []
        for directions in homeward, -homeward:
            servo = self._servo(holding)
            yield from self._settle(law, servo)
            both.append((yield from self._pulse_all(law, directions, servo, PUSH_SECONDS)))
        for joint in law.free:
            if pulses := [each[joint] for each in both if joint in each]:
                fit = yield from self._run.measure_inertia(pulses, lambda: law.for_motors(servo()))
                if len(pulses) == 2:
                    loads[joint] = homeward[joint] * (fit.resistances[0] - fit.resistances[1]) / 2
        return loads

    def _settle(self, law: SafetyLaw, servo: Callable[[], Array]) -> Generator[Array, None, None]:
        began = still_since = self._run.state
        while self._run.state.seconds_since(still_since.stamp) < STILL_SECONDS:
            yield law.for_motors(servo())
            is_moving = np.abs(self._run.state.position - still_since.position).max() > SETTLED
            if is_moving and self._run.state.seconds_since(began.stamp) < REST_SECONDS:
                still_since = self._run.state

    def _pulse_all(
        self, law: SafetyLaw, directions: Array, servo: Callable[[], Array], longest: float
    ) -> Generator[Array, None, dict[int, Pulse]]:
        """Each ramp starts from the torque that holds its joint, and returns to it. The servo then brakes."""
        start, holding = self._run.state, servo()
        states, torques = [start], []
        turned_at = np.where(law.is_free, np.inf, -np.inf)  # s
        while True:
            seconds = self._run.state.seconds_since(start.stamp)
            has_turned = np.abs(self._run.state.position - start.position) >= PULSE_ANGLE
            turned_at = np.minimum(turned_at, np.where(has_turned & (seconds < longest), seconds, np.inf))
            is_over = seconds >= np.where(turned_at < np.inf, turned_at + COAST_SECONDS, longest)
            if is_over.all():
                break
            ramp = directions * self._limit * seconds / RAMP_SECONDS * (turned_at > seconds)
            torques.append(np.where(is_over, servo(), law.torque.clip(holding + ramp)))
            yield law.for_motors(torques[-1])
            states.append(self._run.state)
        times, pulses = np.array([state.seconds_since(start.stamp) for state in states]), {}
        for joint in np.flatnonzero(np.isfinite(turned_at)).tolist():
            count = int((times[:-1] < turned_at[joint] + COAST_SECONDS).sum())
            turned = states[int(np.searchsorted(times, turned_at[joint]))].position - start.position
            own = [directions[joint] * torque[joint] for torque in torques[:count]]
            pulses[joint] = Pulse(joint, np.sign(turned[joint]), states[: count + 1], own)
        return pulses

    def _servo(self, law: SafetyLaw) -> Callable[[], Array]:
        """It holds the arm where it now is."""
        target = self._run.state.position
        return lambda: law.hold(target, self._run.state).effort

    def _judged(self, joint: int, test: SignTest, velocity_ratio: float) -> Finding:
        name, limit = self._law.arm.joint_names[joint], self._limit[joint]
        if joint in test.seized:
            return Finding(name, "note", f"does not move under {limit:g} N·m, so it will not be used")
        if np.isnan(velocity_ratio):
            seen = f"does not follow a slow servo under {limit:g} N·m, so it will not be used"
            return Finding(name, "note", f"{seen}. Is something in its way?")
        if finding := wrong_velocity(name, velocity_ratio):
            return finding
        if joint in test.reversed:
            return Finding(name, "note", "turns against its torque, so the guard will turn its torque round")
        return Finding(name, "ok", f"sign and velocity are right; {self._run.inertia_text(joint)}")
