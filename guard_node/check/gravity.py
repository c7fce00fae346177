"""The check's first motion: is the arm's weight carried once, as the driver's entry says?

A share is how much of the model's weight the guard carries: 0 for a driver that compensates gravity, else 1.
A wrong one may drop the arm or throw it up, so the guard keeps the share under which the arm rests.
"""

from collections.abc import Callable, Generator

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import upward
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check import remedies
from guard_node.check.findings import Finding
from guard_node.weight import Weight

DRIFT_ANGLE, DRIFT_SPEED = 0.003, 0.02  # rad, and rad/s gained; both clear of an encoder's noise
STILL_SECONDS = 0.3
REST_SECONDS = 3.0  # that friction gets to stop the arm
DELAY = 0.06  # s after which a torque has surely acted
HEAVY_DRIFT = 0.2  # of the torque limits, tolerated at most if no servo could hold the arm's whole weight
CATCHES = 5
MOST_SHARE = 2.0
LOADED = 0.1  # of a joint's torque limit, from which its gravity torque can be told from friction
RAMP_SECONDS = 3.0  # at most. In each of them, the most loaded joint gains its torque limit.
# By the declared share. A model that is wrong by more would let the arm sag when the guard carries it.
TOLERANCES = {0.0: 0.5, 1.0: 0.25}
LOAD_NOISE, MASS_ERROR = 0.03, 0.08  # of a measured load: shares of the torque limit, and of the weight
BIAS_COST, PAYLOAD_COST = 9.0, 2.0  # squared standard deviations that it takes to suppose either


class Weighing:
    """The test of gravity compensation.

    Its generators yield one torque (n,) for each joint state, on top of what `weight` adds.
    """

    def __init__(self, law: SafetyLaw, weight: Weight, state: Callable[[], ArmState]) -> None:
        """`state` gives the newest."""
        self._law, self._weight, self._state = law, weight, state
        self._limit, self._model = law.envelope.max_torque, law.arm.kinematics
        self._gravity = self._model.gravity_torques(state().position)
        self._mass = self._model.mass_matrix(state().position)
        self._is_loaded = np.abs(self._gravity) > LOADED * self._limit

    def catch_a_fall(self, tolerated: float = 0.0) -> Generator[Array, None, Finding | None]:
        """Finds nothing if the arm rests, or drifts under less than `tolerated` times its torque limits."""
        weight, declared = self._weight, self._weight.declared_share
        too_little, too_much = -np.inf, np.inf
        if (np.abs(self._gravity) > tolerated * self._limit).any():  # friction may hide most of a fall
            tolerated = min(tolerated, HEAVY_DRIFT)
        for attempt in range(CATCHES):
            began = self._state()
            direction = yield from self._drift(tolerated, is_first=not attempt)
            if not direction:
                return self._wrong_entry(weight.share) if attempt else None
            before = weight.share
            too_little, too_much = (before, too_much) if direction < 0 else (too_little, before)
            step = 1.0 if before - direction in (0, 1) else 0.5  # the other kind of driver comes first
            is_bracketed = np.isfinite(too_much - too_little)
            share = (too_little + too_much) / 2 if is_bracketed else before - direction * step
            if not 0 <= share <= MOST_SHARE:
                break
            weight.carry(share, self._state())
            yield from self._undo((share - before) * self._gravity, self._state().seconds_since(began.stamp))
        weight.carry(declared, self._state())
        remedy = remedies.for_gravity(self._law.arm.driver)
        return Finding("gravity", "fix", f"the arm does not rest, however much of it is carried. {remedy}")

    def weigh(self) -> Generator[Array, None, Finding]:
        """For an arm that friction holds: the true share lies midway between those that lift and lower it."""
        if not self._is_loaded.any():
            return self._unloaded()
        towards_other = 1 - 2 * self._weight.declared_share
        first = yield from self._ramp(towards_other)
        yield from self._drift(0.0, is_first=False)
        second = yield from self._ramp(-towards_other)
        if np.isinf(first) and np.isinf(second):
            return Finding("gravity", "note", "no joint that carries weight moves, so none can fall")
        # A joint that is blocked one way tells nothing, and its own pulses will name it.
        excess = (first + second) / 2 if np.isfinite(first + second) else 0.0
        declared = self._weight.declared_share
        return self._verdict(float(np.clip(1 + excess, 0, MOST_SHARE)) if declared else min(excess, 1.0))

    def judge_loads(self, loads: Array) -> Finding:
        """`loads` (n,) N·m hold each joint, or are NaN. The entry wins that leaves less to faults."""
        if not self._is_loaded.any():
            return self._unloaded()
        declared = self._weight.declared_share
        by_the_other = loads - (1 - 2 * declared) * self._gravity
        is_other = self._unexplained(by_the_other) < self._unexplained(loads)
        return self._verdict(1 - declared if is_other else declared)

    def _unexplained(self, loads: Array) -> float:
        """In squared standard deviations, with the best payload, and a torque bias where one is needed."""
        lifts = upward(self._model.model) @ self._model.watched_points(self._state().position)[1][0]
        payloads = np.linspace(0, 1, 100)[:, None] * lifts / (np.abs(lifts / self._limit).max() + 1e-9)
        noise = LOAD_NOISE * self._limit + MASS_ERROR * np.abs(self._gravity)
        costs = np.nansum(np.minimum(((loads - payloads) / noise) ** 2, BIAS_COST), axis=1)
        return float(min(costs[0], costs.min() + PAYLOAD_COST))

    def _drift(self, tolerated: float, is_first: bool) -> Generator[Array, None, int]:
        """1 if the arm gathers speed against gravity, -1 if with it, and 0 if it does neither."""
        zero, began = np.zeros_like(self._limit), self._state()
        while not is_first and self._state().seconds_since(began.stamp) < DELAY:
            yield zero
        start = still_since = self._state()
        while self._state().seconds_since(still_since.stamp) < STILL_SECONDS:
            yield zero
            state = self._state()
            seconds, turned = state.seconds_since(start.stamp), state.position - start.position
            gained = (state.velocity - start.velocity) * (np.abs(state.velocity) > np.abs(start.velocity))
            if ((np.abs(turned) > DRIFT_ANGLE) & (np.abs(gained) > DRIFT_SPEED)).any():
                impulse = self._mass @ gained + self._model.damping * turned
                lift = impulse @ self._gravity
                is_weight = abs(lift) > 0.5 * np.linalg.norm(impulse) * np.linalg.norm(self._gravity)
                if is_weight and (np.abs(impulse) > tolerated * self._limit * seconds).any():
                    return int(np.sign(lift))
                if is_first:
                    break
            if np.abs(state.position - still_since.position).max() > DRIFT_ANGLE and seconds < REST_SECONDS:
                still_since = state
        return 0

    def _undo(self, lacking: Array, seconds: float) -> Generator[Array, None, None]:
        """Gives the impulse that was `lacking` for so long. It needs no inertia, and trusts no velocity."""
        headroom = self._law.arm.peak_torque - np.abs(self._weight.share * self._gravity)
        most = float(np.clip((headroom / (np.abs(lacking) + 1e-9)).min(), 0.2, 1))
        gap = seconds
        while seconds > 1e-3:
            before, strength = self._state(), min(most, seconds / gap)
            yield strength * lacking
            gap = max(self._state().seconds_since(before.stamp), 1e-3)
            seconds -= strength * gap

    def _ramp(self, direction: float) -> Generator[Array, None, float]:
        """The further share at which the arm moves. It is infinite if the arm does not."""
        start, rate = self._state(), direction / np.abs(self._gravity / self._limit).max()
        furthest_back = np.zeros_like(self._limit)
        while (seconds := self._state().seconds_since(start.stamp)) < RAMP_SECONDS:
            along = direction * np.sign(self._gravity) * (self._state().position - start.position)
            furthest_back = np.minimum(furthest_back, along)
            # It may first have to end a slow drift. A joint that goes on back is reversed.
            if (along - furthest_back).max() > DRIFT_ANGLE or furthest_back.min() < -4 * DRIFT_ANGLE:
                return float(rate * seconds)
            yield np.clip(rate * seconds * self._gravity, -self._limit, self._limit)
        return float(direction * np.inf)

    def _verdict(self, share: float) -> Finding:
        declared = self._weight.declared_share
        error = abs(share - declared)
        if error > TOLERANCES[declared] and (error * np.abs(self._gravity) > LOADED / 2 * self._limit).any():
            return self._wrong_entry(share)
        return Finding("gravity", "ok", f"the {'guard' if declared else 'driver'} carries the arm's weight")

    def _wrong_entry(self, share: float) -> Finding:
        declared, remedy = self._weight.declared_share, remedies.for_gravity(self._law.arm.driver)
        self._weight.carry(share, self._state())
        if declared and share < TOLERANCES[declared]:
            seen = "the arm rises, because the driver compensates gravity too"
            remedy = "Set gravity_compensation: true in the driver's entry of the profile"
        elif declared:
            seen = f"the arm weighs about {share:.1f} times as much as its model"
        elif share > 0.5:
            seen = "the arm falls at zero torque, and the guard now carries it"
            remedy = (
                "If the driver does not compensate gravity, set gravity_compensation: false in its entry of "
                f"the profile. Otherwise: {remedy}"
            )
        else:
            seen = f"the arm {'sags' if share > 0 else 'rises'} at zero torque"
        return Finding("gravity", "fix", f"{seen}. {remedy}")

    def _unloaded(self) -> Finding:
        """At these angles a wrong entry cannot show. That matters if it would at any within reach."""
        limits = self._law.range
        samples = np.random.default_rng(0).uniform(limits.lower, limits.upper, (50, len(self._limit)))
        if (np.abs([self._model.gravity_torques(each) for each in samples]) > 3 * LOADED * self._limit).any():
            return Finding(
                "gravity", "fix", "no joint carries weight here. Lean the arm over, and check again"
            )
        return Finding("gravity", "ok", "no joint has to carry the arm's weight")
