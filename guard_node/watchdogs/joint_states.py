"""Whether the joint states can be trusted. Times are seconds on a steady clock."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import ArmState

AT_REST = 0.02  # rad/s
JUMP_SPEED = 3  # times a joint's top speed, beyond which a change of angle cannot be motion
JUMP_SLACK = 0.05  # rad
SLOW_GAPS = 4  # gaps in a row that show a slow driver, and not a lost message
SLOW_SLACK = 1.25
CATCH_UP = 0.05  # s for a guard that was late to read the states that have queued up


class StateWatchdog:
    """Keeps the last valid joint state, and finds those that are stale, frozen or impossible."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._timeout = arm, arm.profile.safety.state_timeout
        self.latest: ArmState | None = None
        self.is_noisy = False  # if so, even an arm at rest never repeats its values
        self.fault = ""  # of the last state
        self._fresh_until = 0.0
        self._has_had_grace = False
        self._refusal = ""  # why the last message since then was no news
        self._gaps: deque[float] = deque(maxlen=SLOW_GAPS)

    def take(self, state: ArmState, now: float, age: float = 0.0) -> bool:
        """Returns whether the state is news, `age` s after its stamp. Only news feeds the watchdog."""
        last = self.latest
        if last is not None and state.stamp == last.stamp:
            return self.refuse("they repeat one stamp")
        if abs(age) > self._timeout:
            return self.refuse(f"their stamps are {abs(age):.2f} s in the {'past' if age > 0 else 'future'}")
        # Velocities that are worked out from the angles say nothing here, and fade once those freeze.
        must_change = self.is_noisy or (is_moving(state) and not self._arm.is_servoed)
        if last is not None and must_change and repeats(state, last, self._arm):
            return self.refuse("they are frozen, with the same values under new stamps")
        self.fault = self._implausibility(state, last) if last else ""
        self.latest, self._refusal = state, ""
        self._fresh_until, self._has_had_grace = now + self._timeout, False
        return True

    def excuse_pause(self, began: float, now: float) -> None:
        """The guard did not listen. Once for each state, so that a silent driver is still found."""
        if began <= self._fresh_until < now + CATCH_UP and not self._has_had_grace:
            self._fresh_until, self._has_had_grace = now + CATCH_UP, True

    def refuse(self, reason: str) -> bool:
        self._refusal = reason
        return False

    def staleness(self, now: float) -> str:
        """Empty while the last state is fresh."""
        if self.latest is not None and now <= self._fresh_until:
            return ""
        stale = f"no valid joint state for {self._timeout:g} s"
        return f"{stale}: {self._refusal}" if self._refusal else stale

    def _implausibility(self, state: ArmState, last: ArmState) -> str:
        gap = state.seconds_since(last.stamp)
        if gap < 0:
            return f"the joint states went back in time by {-gap:.3g} s"
        change, excess = np.abs(state.position - last.position), jump_excess(state, last, self._arm.top_speed)
        if excess.max() > 0:
            joint = int(excess.argmax())
            return f"{self._arm.joint_names[joint]} jumped by {change[joint]:.2f} rad in {gap:.3f} s"
        self._gaps.append(gap)
        hardware = self._arm.hardware
        if hardware is None or len(self._gaps) < SLOW_GAPS:
            return ""
        if min(self._gaps) > SLOW_SLACK / hardware.min_feedback_rate:
            return f"the joint states slowed to {1 / gap:.0f} Hz, under {hardware.min_feedback_rate:g} Hz"
        return ""


def jump_excess(state: ArmState, last: ArmState, top_speed: Array) -> Array:
    """(n,) rad by which each angle has changed more than motion could explain."""
    reach = JUMP_SPEED * top_speed * abs(state.seconds_since(last.stamp)) + JUMP_SLACK
    return np.asarray(np.abs(state.position - last.position) - reach)


def is_moving(state: ArmState) -> bool:
    return bool(np.abs(state.velocity).max() >= AT_REST)


def repeats(state: ArmState, last: ArmState, arm: Arm) -> bool:
    """Bit for bit, so that an unmeasured NaN equals itself."""
    pairs = [(state.position, last.position), (state.effort, last.effort)]
    pairs += [] if arm.is_servoed else [(state.velocity, last.velocity)]
    return all(new is None or old is None or new.tobytes() == old.tobytes() for new, old in pairs)
