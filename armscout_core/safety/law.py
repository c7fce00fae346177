"""The safety law: the nearest torque to a request that keeps the arm within its limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm
from armscout_core.robot.command import JointCommand
from armscout_core.robot.damage import Damage
from armscout_core.robot.joints import ArmState
from armscout_core.safety.limits.box import BoxLimit
from armscout_core.safety.limits.creeping_box import CreepingBoxLimit
from armscout_core.safety.limits.joint_range import RANGE_MARGIN, RangeLimit
from armscout_core.safety.limits.relaxation import LOCKED_SLACK, LimitRelaxation
from armscout_core.safety.limits.shape import ShapeLimit
from armscout_core.safety.limits.speed import SpeedLimit
from armscout_core.safety.limits.torque import TorqueLimit
from armscout_core.safety.limits.torque_rate import TorqueRateLimit
from armscout_core.safety.limits.walls import Gaps, Walls
from armscout_core.safety.response import JointResponse
from armscout_core.safety.stiction import StictionAllowance

SERVO_STOPPING = 0.4  # s at its present speed, within which an arm with servos of its own has stopped


@dataclass(frozen=True)
class Envelope:
    """How much of what an arm can do is allowed."""

    home: Array  # (n,) rad, where the gains are worked out and locked joints stand
    max_torque: Array  # (n,) N·m
    lower: Array  # (n,) rad
    upper: Array  # (n,) rad
    unused: tuple[int, ...] = ()  # healthy joints that get no torque, such as fingers
    may_seize: bool = False  # whether the walls must hold whichever joints have seized unannounced
    # m by which the hand may be off its model. If any, the law is also as gentle as on hardware.
    model_error: float = 0.0
    creep_speed: float = 0.0  # m/s at which the arm may enter its clearance to the table and the box
    links_collide: bool = True  # False for an arm that is only simulated, with links that pass through all
    # What the guard does when the arm meets something: back away and stop, back away and go on, or nothing.
    on_contact: Literal["stop", "yield", "ignore"] = "stop"
    inertia: Array | None = None  # (n,) kg·m² for the gains, if not the model's own at home

    @property
    def has_untold_faults(self) -> bool:
        """Whether joints may also be reversed, or drift at zero torque."""
        return self.model_error > 0


class SafetyLaw:
    """Limits torques, in the environments and the guard alike, so that a policy meets the same dynamics.

    Joint arrays are (n,), or (..., n) for a batch of arms.
    """

    def __init__(
        self,
        arm: Arm,
        damage: Damage,
        envelope: Envelope,
        speed_share: float = 1.0,
        shapes: ShapeLimit | None = None,
    ) -> None:
        """`shapes` are another law's for the same ranges. Finding them anew takes a few control periods."""
        self.arm, self.damage, self.envelope, self.home = arm, damage, envelope, envelope.home
        joints, safety = range(len(self.home)), arm.profile.safety
        self.free = [joint for joint in joints if joint not in (*damage.locked, *envelope.unused)]
        self.is_free = np.isin(joints, self.free)
        gentleness = 0.5 if envelope.has_untold_faults and not arm.hardware else 1.0
        self.speed_share, self._signs = speed_share, np.where(np.isin(joints, damage.reversed), -1.0, 1.0)
        self.response = JointResponse(arm, self.home, self.is_free, gentleness, envelope.inertia)
        self.approach_rate = gentleness * (arm.hardware or safety).approach_rate
        if (
            envelope.inertia is not None
        ):  # following a limit takes a deceleration of approach_rate × the speed
            braking = envelope.max_torque / (self.response.inertia * speed_share * arm.top_speed)
            self.approach_rate = min(self.approach_rate, float(braking[self.free].min()))
        self._servo_rate = safety.approach_rate  # 1/s: a servo's speed per unit of error

        self.torque = TorqueLimit(envelope.max_torque * self.is_free)
        self.torque_rate = TorqueRateLimit(arm.profile.per_joint("max_torque_rate"))
        self.speed = SpeedLimit(speed_share * arm.top_speed)
        self.stiction = StictionAllowance.of(
            envelope.max_torque * envelope.has_untold_faults, self.response.gain, arm.top_speed, speed_share
        )
        self.range = RangeLimit(envelope.lower, envelope.upper, self.approach_rate)
        self.box = BoxLimit(safety)
        self._lock_torque = TorqueLimit(envelope.max_torque)
        room = -self.box.excess(arm.kinematics.watched_points(self.home)[0])
        if room < 0:
            raise InputError(f"at home, {arm.profile.name} is outside its safety box", "robot")
        self.box.shrink(min(envelope.model_error, room / 2))
        if envelope.creep_speed:
            self.box = CreepingBoxLimit(safety, self.box, envelope.creep_speed, envelope.model_error)
        self.shapes = (shapes or self._find_shapes()).creeping(envelope.creep_speed / self.approach_rate)

    def slowed(self, speed_share: float) -> "SafetyLaw":
        """The same law, with this share of each joint's top speed."""
        return SafetyLaw(self.arm, self.damage, self.envelope, speed_share, self.shapes)

    def creeping(self, creep_speed: float) -> "SafetyLaw":
        """The same law, but the arm may enter its clearances at so many m/s."""
        return self._changed(self.damage, creep_speed=creep_speed)

    def with_seized(self, joints: Iterable[int], position: Array, reverse: Iterable[int] = ()) -> "SafetyLaw":
        """The same law, for damage that the guard has measured. A seized joint is held where it stands."""
        angles = {int(joint): float(position[joint]) for joint in joints}
        damage = Damage(sorted([*self.damage.locked, *angles]), self.damage.locked_at | angles, list(reverse))
        return self._changed(damage, home=damage.homes(self.home))

    def with_inertia(self, inertia: Array) -> "SafetyLaw":
        """The same law, with gains for each joint's measured inertia, (n,) in kg·m²."""
        return self._changed(self.damage, inertia=inertia)

    def for_motors(self, torque: Array) -> Array:
        """What the motors must be told for this torque to act. All else here is in torques as they act."""
        return np.asarray(self._signs * torque)

    def limit(
        self,
        request: Array,
        state: ArmState,
        previous: Array,
        elapsed: float,
        relaxation: LimitRelaxation | None = None,
    ) -> Array:
        """The torque in N·m for a `request`. `previous` is the torque of `elapsed` seconds ago."""
        excused = self.stiction.torque(previous, state.velocity) if self.stiction.most.any() else 0.0
        low, high = self._allowed_torques(state, previous, elapsed, relaxation, excused)
        torque = np.clip(np.where(np.isfinite(request), request, 0.0), low, high)
        shapes = None
        if len(self.shapes.shapes):
            shapes = self.shapes.gaps(state.position, self.stopping_angles(state.velocity))
        walls = self.walls(*self.arm.watched_points(state.position), shapes, relaxation)

        flat = -1, len(self.home)  # one row for each arm
        low, high, torque = low.reshape(flat), high.reshape(flat), torque.reshape(flat)
        coasting = self.response.coasting(state.velocity, excused).reshape(flat)
        mobility = self.response.mobility
        if self.envelope.may_seize:
            steered = coasting + torque @ mobility
            share = walls.share_that_needs_no_help(steered, state.velocity.reshape(flat))
            torque = np.clip(torque - self.response.gain * (1 - share) * steered, low, high)
        return walls.push_back(torque, low, high, coasting, mobility).reshape(state.position.shape)

    def limit_and_lock(
        self, request: Array, state: ArmState, previous: Array, elapsed: float, relaxation: LimitRelaxation
    ) -> Array:
        """As `limit`, with a servo's torque on each locked joint: nothing else locks a healthy arm's."""
        torque = self.limit(request, state, previous, elapsed, relaxation)
        if locked := self.damage.locked:
            angles = relaxation.lock_angles(self.home, state.position)
            wanted = self._velocity_towards(angles, state)
            hold = self._lock_torque.clip(self.response.torque_towards(wanted, state))
            torque[..., locked] = np.clip(hold, *self.torque_rate.torques(previous, elapsed))[..., locked]
        return torque

    def walls(
        self,
        points: Array,
        jacobians: Array,
        shapes: Gaps | None = None,
        relaxation: LimitRelaxation | None = None,
    ) -> Walls:
        """For the watched points (..., P, 3) and their Jacobians, and for the gaps of the `shapes` there."""
        points, jacobians = (
            points.reshape(-1, *points.shape[-2:]),
            jacobians.reshape(-1, *jacobians.shape[-3:]),
        )
        limits = [(self.box, self.box.gaps(points, jacobians)), *([(self.shapes, shapes)] if shapes else [])]
        return Walls(limits, self.approach_rate, relaxation)

    def sustained(self, request: Array, state: ArmState) -> Array:
        """What is left of a request that has been made for long enough that its rate is no limit."""
        return self.limit(request, state, previous=request, elapsed=1.0)

    def hold(self, target: Array, state: ArmState) -> JointCommand:
        """Moves the free joints to the angles `target`, and holds them. At the state's own, it brakes."""
        wanted = self._velocity_towards(target, state) * self.is_free
        return JointCommand(
            velocity=wanted, effort=self.torque.clip(self.response.torque_towards(wanted, state))
        )

    def servo_error(self) -> float:
        """rad within which the model's friction can stop `hold`, in the worst free joint."""
        if self.arm.is_servoed:
            return 0.0
        return float(
            (self.arm.kinematics.friction / (self.response.gain * self._servo_rate))[self.free].max()
        )

    def allowed_velocities(
        self, position: Array, relaxation: LimitRelaxation | None = None
    ) -> tuple[Array, Array]:
        """The least and the greatest in rad/s, by each joint's speed and range."""
        slowest, fastest = self.range.velocities(position, relaxation)
        return self.speed.clip(slowest), self.speed.clip(fastest)

    def stopping_angles(self, velocity: Array) -> Array:
        """(N, n) rad within which the law stops each joint, even at twice its inertia, and heard late."""
        speed, response = np.abs(velocity).reshape(-1, len(self.home)), self.response
        seconds = response.inertia * (speed / self.envelope.max_torque + 2 / response.gain)
        if self.arm.is_servoed:
            seconds = np.full_like(speed, SERVO_STOPPING)
        return np.asarray(speed * np.minimum(seconds, 1 / self.approach_rate))

    def settings(self) -> dict[str, Any]:
        """As a checkpoint stores them."""
        values = {
            "torque": self.torque.most,
            "torque_rate": self.torque_rate.most,
            "speed": self.speed.most,
            "lower": self.range.lower,
            "upper": self.range.upper,
            "gain": self.response.gain,
            "damping": self.response.damping,
            "mobility": self.response.mobility,
            "approach_rate": np.array(self.approach_rate),
            "servo_rate": np.array(self._servo_rate),
            "box_low": self.box.low,
            "box_high": self.box.high,
        }
        return {name: np.round(value, 6).tolist() for name, value in values.items()}

    def _changed(self, damage: Damage, **envelope: Any) -> "SafetyLaw":
        return SafetyLaw(self.arm, damage, replace(self.envelope, **envelope), self.speed_share, self.shapes)

    def _find_shapes(self) -> ShapeLimit:
        lower = np.where(self.is_free, self.range.lower - RANGE_MARGIN, self.home - LOCKED_SLACK)
        upper = np.where(self.is_free, self.range.upper + RANGE_MARGIN, self.home + LOCKED_SLACK)
        return ShapeLimit(self.arm, self.home, lower, upper, self.envelope.links_collide)

    def _allowed_torques(
        self,
        state: ArmState,
        previous: Array,
        elapsed: float,
        relaxation: LimitRelaxation | None,
        excused: Array | float,
    ) -> tuple[Array, Array]:
        """The least and the greatest for each joint by itself. The limits on torque win over the others."""
        floor, ceiling = map(self.torque.clip, self.torque_rate.torques(previous, elapsed))
        slowest, fastest = self.allowed_velocities(state.position, relaxation)
        low = self.response.torque_towards(slowest, state) + excused
        high = self.response.torque_towards(fastest, state) + excused
        return np.clip(low, floor, ceiling), np.clip(high, floor, ceiling)

    def _velocity_towards(self, target: Array, state: ArmState) -> Array:
        return self.speed.clip(self._servo_rate * (target - state.position))
