"""A rough arm's gears. docs/reference/tasks.md gives each size's source; none may be tuned to a score."""

from dataclasses import dataclass
from math import copysign, exp, expm1, radians, sin, tanh

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.tasks.arm_task import ArmTask

from ..physics import Physics
from .part import Part

LIFTING, LOWERING = (0.16, 0.20), (0.12, 0.16)  # friction, as a share of the load
REVERSAL = 0.01  # rad/s over which lowering turns into lifting
STICTION = 0.3, 0.5  # more friction at rest, as a share of the unloaded joint's
STRIBECK_SPEED, STRIBECK_POWER = (0.03, 0.07), (1.0, 2.0)  # rad/s; and the exponent
RIPPLES, RIPPLE_CYCLES = (0.10, 0.05), ([[1], [7]], [[4], [21]])  # shares; and each one's in a turn
WARMING, WARMING_SECONDS = (0.10, 0.15), (300.0, 900.0)  # the share of friction lost; and its time constant
# The twist in rad under a joint's peak torque in N·m: the Jaco's 800 and 2,000 N·m/rad, and level beyond.
PEAK_TORQUES, PEAK_TWISTS = (6.8, 30.5), (6.8 / 800, 30.5 / 2000)
COMPLIANCE = 0.8, 1.2  # times that
SOFTER, SOFT_LOAD = 0.3, 0.2  # more give with no load, which fades at this share of the peak torque
BACKLASH = radians(0.05), radians(0.2)  # from flank to flank
SEATING = 0.01  # of the peak torque: the load that holds a link against one flank


@dataclass(slots=True)
class Gear:
    """One joint's, in rad, s and N·m. Plain numbers are quicker than arrays of six.

    A load is the torque that holds the link.
    """

    lifting: float
    lowering: float
    stiction: float
    stribeck_speed: float
    stribeck_power: float
    warming: float
    warming_seconds: float
    slow_cycles: float
    fast_cycles: float
    slow_phase: float
    fast_phase: float
    compliance: float
    play: float  # either way
    peak_torque: float

    def friction(self, plain: float, angle: float, velocity: float, load: float, seconds: float) -> float:
        """`plain` is the cold joint's, at speed and with no load, as a mean over a turn."""
        unloaded = plain * (
            1 + self.stiction * exp(-((abs(velocity) / self.stribeck_speed) ** self.stribeck_power))
        )
        lifted = load * tanh(velocity / REVERSAL)
        loaded = (self.lifting * (abs(load) + lifted) + self.lowering * (abs(load) - lifted)) / 2
        slow, fast = (
            sin(self.slow_cycles * angle + self.slow_phase),
            sin(self.fast_cycles * angle + self.fast_phase),
        )
        warmth = 1 + self.warming * expm1(-seconds / self.warming_seconds)
        return (unloaded + loaded) * (1 + RIPPLES[0] * slow + RIPPLES[1] * fast) * warmth

    def twist(self, load: float) -> float:
        return -self.compliance * load * (1 + SOFTER * exp(-abs(load) / (SOFT_LOAD * self.peak_torque)))

    def slack(self, unheld: float, load: float) -> float:
        """Within the backlash. With no load a link stays at `unheld`, unless a flank pushes it."""
        play, seated = self.play, -2 * self.play * load / (SEATING * self.peak_torque)
        if abs(seated) >= 2 * play:
            return copysign(play, seated)
        return min(max(min(max(unheld, seated - play), seated + play), -play), play)


def draw_gears(task: ArmTask, rng: np.random.Generator) -> list[Gear]:
    """A locked joint has no give and no backlash, because its lock clamps the link itself."""
    count, peak, is_free = len(task.law.home), task.arm.peak_torque, task.law.is_free
    ranges = LIFTING, LOWERING, STICTION, STRIBECK_SPEED, STRIBECK_POWER, WARMING, WARMING_SECONDS
    columns = [
        *(rng.uniform(*ends, count) for ends in ranges),
        *rng.integers(*RIPPLE_CYCLES, (2, count)),
        *rng.uniform(0, 2 * np.pi, (2, count)),
        is_free * np.interp(peak, PEAK_TORQUES, PEAK_TWISTS) / peak * rng.uniform(*COMPLIANCE, count),
        is_free * rng.uniform(*BACKLASH, count) / 2,
        peak,
    ]
    return [Gear(*own) for own in np.transpose(columns).tolist()]


class Gears(Part):
    """Friction, give and backlash under the links' weight, renewed once in each control period.

    MuJoCo's angles stay the motors'. A link's deflection goes into its hinge's zero, so that the hand,
    the contacts and the weight all follow it. The arm warms by MuJoCo's clock, which a reset sets back.
    """

    def __init__(self, task: ArmTask, rng: np.random.Generator) -> None:
        self._gears, self._period = draw_gears(task, rng), task.arm.period

    def attach(self, physics: Physics) -> None:
        super().attach(physics)
        self._zeros = physics.model.qpos0[physics.hinges].copy()

    def reset(self) -> None:
        physics = self.physics
        self._untwisted = physics.data.qpos[physics.driven].tolist()  # the links' angles, give aside
        physics.model.qpos0[physics.hinges] = self._zeros
        mujoco.mj_forward(physics.model, physics.data)
        self._due = 0.0
        self.renew()

    def renew(self) -> None:
        """Before any timesteps. It does nothing until a control period has passed."""
        physics, data = self.physics, self.physics.data
        if (seconds := data.time) < self._due:
            return
        self._due = seconds + 0.99 * self._period  # so that rounding skips none
        angles, velocities = data.qpos[physics.driven].tolist(), data.qvel[physics.driven].tolist()
        loads, plain = (
            data.qfrc_bias[physics.hinges].dot(physics.coupling).tolist(),
            physics.friction.tolist(),
        )
        frictions, self._deflections = [], []
        for joint, (gear, angle, load) in enumerate(zip(self._gears, angles, loads, strict=True)):
            frictions.append(gear.friction(plain[joint], angle, velocities[joint], load, seconds))
            slack = gear.slack(self._untwisted[joint] - angle, load)
            self._untwisted[joint] = angle + slack
            self._deflections.append(slack + gear.twist(load))
        physics.rub(np.array(frictions))
        physics.model.qpos0[physics.hinges] = self._zeros - physics.coupling.dot(self._deflections)

    def breakaway(self, angles: Array) -> Array:
        """(n,) N·m of friction that the joints now have at rest at these angles."""
        physics = self.physics
        joints = zip(self._gears, physics.friction, angles, physics.weight_at(angles), strict=True)
        return np.array(
            [gear.friction(plain, at, 0.0, load, physics.data.time) for gear, plain, at, load in joints]
        )

    def at_rest(self, angles: Array) -> Array:
        """MuJoCo's angles (n,) that now put the links where they rest at these angles of the motors."""
        undeflected = angles - self._deflections
        pairs = zip(self._gears, self.physics.weight_at(undeflected).tolist(), strict=True)
        return np.asarray(undeflected + [gear.twist(load) + gear.slack(0.0, load) for gear, load in pairs])
