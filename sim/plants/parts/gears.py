"""A rough arm's gears. docs/reference/tasks.md gives each size's source; none may be tuned to a score."""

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
RIPPLES, RIPPLE_CYCLES = np.array([0.10, 0.05]), ([[1], [7]], [[4], [21]])  # shares; and each one's in a turn
WARMING, WARMING_SECONDS = (0.10, 0.15), (300.0, 900.0)  # the share of friction lost; and its time constant
# The twist in rad under a joint's peak torque in N·m: the Jaco's 800 and 2,000 N·m/rad, and level beyond.
PEAK_TORQUES, PEAK_TWISTS = (6.8, 30.5), (6.8 / 800, 30.5 / 2000)
COMPLIANCE = 0.8, 1.2  # times that
SOFTER, SOFT_LOAD = 0.3, 0.2  # more give with no load, which fades at this share of the peak torque
BACKLASH = np.radians([0.05, 0.2])  # from flank to flank
SEATING = 0.01  # of the peak torque: the load that holds a link against one flank


class GearFriction:
    """The dry friction of geared joints. Arrays are (n,)."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self.lifting, self.lowering, self.stiction, self.speed, self.power, self.warming, self.seconds = (
            rng.uniform(*ends, count)
            for ends in (
                LIFTING,
                LOWERING,
                STICTION,
                STRIBECK_SPEED,
                STRIBECK_POWER,
                WARMING,
                WARMING_SECONDS,
            )
        )
        self.cycles = rng.integers(*RIPPLE_CYCLES, (2, count)).astype(float)
        self.phases = rng.uniform(0, 2 * np.pi, (2, count))
        self._mean, self._half = (self.lifting + self.lowering) / 2, (self.lifting - self.lowering) / 2

    def at(self, plain: Array, angle: Array, velocity: Array, load: Array, seconds: float) -> Array:
        """N·m. `plain` is a cold joint's, at speed and with no load, as a mean over a turn."""
        unloaded = plain + plain * self.stiction * np.exp(-((np.abs(velocity) / self.speed) ** self.power))
        loaded = self._mean * np.abs(load) + self._half * load * np.tanh(velocity / REVERSAL)
        ripple = 1 + RIPPLES @ np.sin(self.cycles * angle + self.phases)
        return np.asarray(
            (unloaded + loaded) * ripple * (1 + self.warming * np.expm1(-seconds / self.seconds))
        )


class GearGive:
    """How far each link is from where its motor has it. Arrays are (n,), in rad and N·m."""

    def __init__(self, peak_torque: Array, is_free: Array, rng: np.random.Generator) -> None:
        twists = np.interp(peak_torque, PEAK_TORQUES, PEAK_TWISTS) * rng.uniform(*COMPLIANCE, len(is_free))
        self.compliance = is_free * twists / peak_torque  # a lock clamps the link itself
        self.play = is_free * rng.uniform(*BACKLASH, len(is_free)) / 2  # either way
        self._fading, self._seating = -1 / (SOFT_LOAD * peak_torque), -2 / (SEATING * peak_torque)

    def twist(self, load: Array) -> Array:
        """`load` is the torque that holds the link."""
        return np.asarray(-self.compliance * load * (1 + SOFTER * np.exp(self._fading * np.abs(load))))

    def slack(self, unheld: Array, load: Array) -> Array:
        """Within the backlash. With no load a link stays at `unheld`, unless a flank pushes it."""
        seated = self.play * self._seating * load
        slack = np.minimum(np.maximum(unheld, seated - self.play), seated + self.play)
        return np.asarray(np.minimum(np.maximum(slack, -self.play), self.play))


class Gears(Part):
    """Friction, give and backlash under the links' weight, renewed once in each control period.

    MuJoCo's angles stay the motors'. A link's deflection goes into its hinge's zero, so that the hand,
    the contacts and the weight all follow it. The arm warms by MuJoCo's clock, which a reset sets back.
    """

    def __init__(self, task: ArmTask, rng: np.random.Generator) -> None:
        count, self._period = len(task.law.home), task.arm.period
        self.friction = GearFriction(count, rng)
        self.give = GearGive(task.arm.peak_torque, task.law.is_free, rng)

    def attach(self, physics: Physics) -> None:
        super().attach(physics)
        self._zeros, self._deflection = (
            physics.model.qpos0[physics.hinges].copy(),
            np.zeros_like(physics.start),
        )

    def reset(self) -> None:
        physics = self.physics
        self._angle, self._slack = physics.data.qpos[physics.driven], np.zeros_like(physics.start)
        self._deflect(self._slack)
        mujoco.mj_forward(physics.model, physics.data)
        self._due = 0.0
        self.renew()

    def renew(self) -> None:
        """Before any timesteps. It does nothing until a control period has passed."""
        physics, data = self.physics, self.physics.data
        if (seconds := data.time) < self._due:
            return
        self._due = seconds + 0.99 * self._period  # so that rounding skips none
        angle, load = data.qpos[physics.driven], data.qfrc_bias[physics.hinges] @ physics.coupling
        physics.rub(self.friction.at(physics.friction, angle, data.qvel[physics.driven], load, seconds))
        self._angle, self._slack = angle, self.give.slack(self._slack + self._angle - angle, load)
        self._deflect(self._slack + self.give.twist(load))

    def at_rest(self, angles: Array) -> Array:
        """MuJoCo's angles (n,) that now put the links where they rest at these angles of the motors."""
        undeflected = angles - self._deflection
        load = self.physics.weight_at(undeflected)
        return np.asarray(undeflected + self.give.twist(load) + self.give.slack(np.zeros_like(load), load))

    def _deflect(self, deflection: Array) -> None:
        physics, self._deflection = self.physics, deflection
        physics.model.qpos0[physics.hinges] = self._zeros - physics.coupling @ deflection
