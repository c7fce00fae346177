"""Trying a drafted profile in a short simulation, to say what is wrong with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from armscout.simulator import sim
from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask

MARGINS = {"speed_share": 0.4, "range_rad": 0.05}  # as docs/safety.md states them for a drafted arm
LEAST_SPEED_SHARE = 0.4
HOSTILE_SECONDS, HOMING_SECONDS, PUSH_SECONDS = 5, 8, 1


@dataclass(frozen=True)
class Motion:
    """What a simulated arm did. Arrays are (T, n)."""

    positions: Array
    velocities: Array
    touching: set[tuple[str, str]]  # pairs of links


class Rehearsal:
    """Drives a drafted arm in simulation, under its safety law, and says what goes wrong."""

    def __init__(self, task: ArmTask) -> None:
        self._task, self._law, self._plant = task, task.law, sim.Plant(task)
        self._torque = np.zeros_like(task.home)

    def problems(self) -> Iterator[str]:
        names, home = self._task.arm.joint_names, self._task.home
        for name, share in zip(names, self._speed_shares(), strict=True):
            if share < LEAST_SPEED_SHARE:
                advice = "Raise its max_torque in reach, or the approach_rate"
                yield f"at full torque, {name} reaches only {share:.0%} of its max_speed. {advice}"
        motion = self.under_hostile_torques(HOSTILE_SECONDS, np.random.default_rng(0))
        for one, other in sorted(motion.touching):
            yield f"with all joints free, {one} can strike {other}. Move home, or reduce joint_travel"
        for name, speed, angle in zip(names, *self.excesses(motion), strict=True):
            if speed > MARGINS["speed_share"]:
                yield f"{name} passed its max_speed by {speed:.0%}. Lower the others' max_torque in reach"
            if angle > MARGINS["range_rad"]:
                yield f"{name} passed its joint_travel by {angle:.2g} rad. Lower the approach_rate"
        homing = self._run(HOMING_SECONDS, lambda state: self._law.hold(home, state).effort)
        errors = np.maximum(np.abs(homing.positions[-1] - home), np.abs(homing.velocities[-1]))
        for name, error in zip(names, errors, strict=True):
            if not error < self._task.home_tolerance:
                yield f"{name} does not come to rest at home. Check its friction and its rotor's inertia"

    def under_hostile_torques(self, seconds: float, rng: np.random.Generator) -> Motion:
        """From home: full requests that change sign, from a shake to a push right across the range."""
        request, change_at = np.zeros((2, len(self._task.home)))
        self._plant.reset()
        began = self._plant.state().stamp

        def hostile(state: ArmState) -> Array:
            now = state.seconds_since(began)
            for joint in np.flatnonzero(change_at <= now):
                request[joint], change_at[joint] = rng.choice([-1e6, 1e6]), now + 2 ** rng.uniform(-4, 2)
            return request

        return self._run(seconds, hostile)

    def excesses(self, motion: Motion) -> tuple[Array, Array]:
        """Each joint's worst (n,): over its top speed, as a share of that, and over its range in rad."""
        shares = np.abs(motion.velocities).max(axis=0) / self._law.speed.most - 1
        return shares, self._law.range.excess(motion.positions).max(axis=0)

    def _speed_shares(self) -> Iterator[float]:
        """Of each joint by itself, the better way."""
        for joint, most in enumerate(self._law.speed.most):
            yield max(self._fastest(joint, sign) for sign in (1, -1)) / most

    def _fastest(self, joint: int, sign: int) -> float:
        def push(state: ArmState) -> Array:
            request = self._law.hold(self._task.home, state).effort
            request[joint] = sign * self._law.torque.most[joint]
            return request

        self._plant.reset()
        return float(np.abs(self._run(PUSH_SECONDS, push).velocities[:, joint]).max())

    def _run(self, seconds: float, request: Callable[[ArmState], Array]) -> Motion:
        plant, period, states, pairs = self._plant, self._task.arm.period, [], set()
        for _ in range(round(seconds / period)):
            states.append(state := plant.state())
            self._torque = self._law.limit(request(state), state, self._torque, period)
            plant.step(self._torque)
            pairs |= set(map(tuple, np.sort(plant.model.geom_bodyid[plant.data.contact.geom]).tolist()))
        touching = {(plant.model.body(one).name, plant.model.body(other).name) for one, other in pairs}
        return Motion(
            np.array([s.position for s in states]), np.array([s.velocity for s in states]), touching
        )
