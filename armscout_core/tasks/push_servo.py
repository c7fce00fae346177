"""Moving a slow arm's closed fingers just above a table. Arrays may have any leading batch shape."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.config.definitions import PushDefinition
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain, KinematicState
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.kinematics.differential_ik import scaled_within
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.velocity_loop import VelocityLoop
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.velocity_law import next_velocities, top_acceleration
from armscout_core.tasks.cartesian_servo import CartesianServo
from armscout_core.tasks.touch_watch import LONGEST_GAP, OVER_THE_BLOCK, TouchWatch

BANDWIDTH = 14.0  # 1/s at which a joint takes up its wanted velocity
POSITION_RATE = 4.0  # 1/s: the speed per unit of distance from a target, or from a side of the hand's box
TURN_WEIGHT, STIFF_TURN_WEIGHT = 0.1, 0.3  # m per rad: by torques, and by angles or velocities
SPEED_SHARE = 0.85  # of a joint's top speed. Nearer to it, the safety law would bend the hand's path.
SINKING_SLACK = 0.025  # m/s by which the hand may be told to sink faster than it does; this limits a press
MOST_PUSH, PUSH_RATE, RELEASE_RATE = 30.0, 1200.0, 3000.0  # N; and N for each m that the hand lags, or leads
LEAST_SPEED = 1e-3  # m/s
MOST_MISS = 0.01  # m, of the inverse kinematics
TIPPED = 0.002  # m by which the block has then risen


class PushServo:
    """Steers the fingers' tips, by what is known of the arm. They take the hand's place in its chain."""

    def __init__(
        self, law: SafetyLaw, definition: PushDefinition, calibrated: CalibratedModel | None
    ) -> None:
        self._law, self._definition, arm = law, definition, law.arm
        self._table = np.array([0, 0, arm.profile.safety.table_height])
        links = arm.links(law.home)
        self._chain = calibrated and calibrated.chain
        calibrated = calibrated or CalibratedModel.nominal(arm.kinematics, links, law.is_free)
        self.model = arm.new_model()
        FrameCorrector(self.model.model, links).apply(calibrated.chain.frame_corrections)
        to_tips = links.no_corrections()
        to_tips[-1, :3, 3] = definition.finger_length * links.hand_turn[:, 2]  # along the hand's z axis
        self._tips = Chain(links, calibrated.chain.frame_corrections @ to_tips, calibrated.chain.deflections)
        self._needs, self._is_usable = calibrated.dynamics, calibrated.is_movable
        self._stuck_at = np.where(np.isnan(calibrated.seized_at), law.home, calibrated.seized_at)
        self._upright = arm.chain.hand_pose(np.array(definition.home)).turn
        # A physical arm may be lighter than its model, and is heard late.
        bandwidth = min(BANDWIDTH, arm.hardware.braking_bandwidth) if arm.hardware else BANDWIDTH
        self.watch_anew()
        self.home = self.configuration_at(definition.centre + self._table)
        self._own_tilt = self._tips.hand_pose(self.home).turn[:, 2]  # the fingers' direction at home
        self._turn_to_home, needs = self._tips.state(self.home).turn.T, calibrated.dynamics
        turn_weight = STIFF_TURN_WEIGHT if arm.is_servoed else TURN_WEIGHT
        self._hand = CartesianServo(law, turn_weight, POSITION_RATE, self.home, self._is_usable)
        inertia = needs.per_model_torque[:, None] * self.model.mass_matrix(self.home)
        self._loop = VelocityLoop(inertia, bandwidth, needs.viscous)

    def watch_anew(self) -> None:
        self.touch = TouchWatch(self._law.arm.is_servoed)

    def configuration_at(self, tips: Array) -> Array:
        """The joint angles (n,) that put the tips at a point (3,), with the hand as upright as it can be."""
        start = np.where(self._is_usable, self._definition.home, self._stuck_at)

        def errors(change: Array) -> Array:
            hand = self._tips.hand_pose(start + self._is_usable * change)
            tilt = (hand.turn - self._upright).ravel()
            return np.concatenate([hand.position - tips, 0.01 * tilt, 1e-3 * change])

        limits = self._law.range
        change = least_squares(errors, np.zeros_like(start)).x * self._is_usable
        angles = np.where(self._is_usable, np.clip(start + change, limits.lower, limits.upper), start)
        if np.linalg.norm(self._tips.hand(angles) - tips) > MOST_MISS:
            raise InputError("the joints that are left cannot bring the fingers to the table", "locked")
        return angles

    def kinematic_state(self, position: Array) -> KinematicState:
        """The hand's rotation counts from this servo's `home`."""
        state = self._tips.state(position)
        return replace(state, turn=state.turn @ self._turn_to_home)

    def wanted_velocity(self, action: Array, kinematic: KinematicState) -> Array:
        """The tips' (..., 3) in m/s, within the hand's box."""
        definition, tips = self._definition, kinematic.points[..., 0, :] - self._table
        velocity = np.clip(
            np.clip(action, -1, 1) * definition.hand_speed,
            POSITION_RATE * (definition.hand_low - tips),
            POSITION_RATE * (definition.hand_high - tips),
        )
        velocity[..., 2] = np.maximum(velocity[..., 2], self._slowest_rise(kinematic))
        return np.asarray(velocity)

    def joint_velocity(self, velocity: Array, state: ArmState, kinematic: KinematicState) -> Array:
        return self._slowed(self._hand.joint_velocity(velocity, state, kinematic))

    def steer(self, action: Array, state: ArmState, last: Array, elapsed: float) -> Array:
        """The joint velocities (n,) for an arm with servos of its own, which was told `last` so many s ago.

        Its wrist turns round slowly, so the other joints keep the tips on their way meanwhile.
        """
        delay, pace = state.response
        ahead = replace(state, position=state.position + delay * last, velocity=last)
        kinematic = self.kinematic_state(ahead.position)
        tips, velocity = kinematic.points[0], self.wanted_velocity(action, kinematic)
        block, scene = state.tracked, self._definition.scene
        if block and scene and np.linalg.norm((block.position - tips)[:2]) < OVER_THE_BLOCK:
            # Stiff fingers would jam a block that tips over, so they rise with it.
            raised = block.position[2] - self._table[2] - scene.object_height
            velocity[2] = max(velocity[2], POSITION_RATE * raised) if raised > TIPPED else velocity[2]
        reachable = next_velocities(last, pace * top_acceleration(self._law) * elapsed)
        low, high = np.clip(pace * np.array(self._law.allowed_velocities(ahead.position)), *reachable)
        wanted = self._hand.within((low, high), velocity, ahead, kinematic)
        self.touch.take(state, tips, tips[2] - self._table[2], kinematic.jacobians[0, 2] @ wanted)
        return wanted

    def hold(self, target: Array, state: ArmState) -> JointCommand:
        """Goes straight to the joint angles `target`, but keeps off the table."""
        wanted = self._slowed(POSITION_RATE * (target - state.position) * self._is_usable)
        return self.command(wanted, state, self.kinematic_state(state.position))

    def command(
        self, wanted: Array, state: ArmState, kinematic: KinematicState, push: Array | None = None
    ) -> JointCommand:
        """For the joint velocities `wanted`, and for a force `push` (..., 3) in N at the tips."""
        needs, jacobian = self._needs, kinematic.jacobians[..., 0, :, :]
        staying = self._slowed(POSITION_RATE * (self._stuck_at - state.position) * ~self._is_usable)
        wanted = np.where(self._is_usable, self._off_the_table(wanted, state, kinematic), staying)
        holding, friction = self._resistances(state.position, wanted)
        torque = holding + self._loop.torque(wanted, state.position, state.velocity, friction)
        if push is not None:
            torque += needs.per_model_torque * (push[..., None, :] @ jacobian)[..., 0, :]
        return JointCommand(velocity=wanted * self._law.is_free, effort=self._law.torque.clip(torque))

    def _resistances(self, position: Array, wanted: Array) -> tuple[Array, Array]:
        """N·m that hold the arm, and of friction. The nominal model's do not depend on the pose."""
        if not self._chain:
            return self._needs.bias, self._needs.dry
        statics = self._needs.statics(self._chain, np.atleast_2d(position))
        holding, loads = (each.reshape(position.shape) for each in statics)
        return holding, self._needs.friction(wanted, loads)

    def _slowed(self, wanted: Array) -> Array:
        return scaled_within(wanted, SPEED_SHARE * self._law.speed.most)

    def _slowest_rise(self, kinematic: KinematicState) -> Array:
        """m/s (...,), and negative where the tips may sink. A tilted hand has its lowest tip further down."""
        definition = self._definition
        tilt = np.linalg.norm((kinematic.turn @ self._own_tilt)[..., :2], axis=-1)
        lowest = kinematic.points[..., 0, 2] - self._table[2] - definition.finger_radius * tilt
        return np.asarray(POSITION_RATE * (definition.hand_low[2] - lowest))

    def _off_the_table(self, wanted: Array, state: ArmState, kinematic: KinematicState) -> Array:
        """The nearest joint velocities that neither near the table too fast, nor press on what is there."""
        levers = kinematic.jacobians[..., 0, 2, :] * self._is_usable
        rise = (levers * state.velocity).sum(axis=-1)
        wanted_rise = (levers * wanted).sum(axis=-1)
        least = np.maximum(self._slowest_rise(kinematic), np.minimum(rise, 0) - SINKING_SLACK)
        missing = np.maximum(least - wanted_rise, 0)
        if rise.ndim == 0:  # arms in a batch are healthy
            tips = kinematic.points[0]
            self.touch.take(state, tips, tips[2] - self._table[2], max(wanted_rise, least))
            missing -= self.touch.insistence
        return np.asarray(wanted + levers * (missing / ((levers**2).sum(axis=-1) + 1e-6))[..., None])


class PushDrive:
    """A drive that runs the servo in each period, and adds a force that builds up while the hand lags.

    The joints' velocity loops alone are too soft to move the block. That force is level, and points where
    the hand is told to go. So it can never press on the table.
    """

    def __init__(self, servo: PushServo, period: float) -> None:
        self._servo, self._period = servo, period
        servo.watch_anew()
        self._push, self._stamp = np.zeros(3), 0

    def decide(self, action: Array, state: ArmState) -> None:
        self._action = action

    def command(self, state: ArmState) -> JointCommand:
        servo, kinematic = self._servo, self._servo.kinematic_state(state.position)
        action = servo.touch.steered(self._action)
        wanted = servo.joint_velocity(servo.wanted_velocity(action, kinematic), state, kinematic)
        self._build_up(kinematic.jacobians[..., 0, :, :] * [[1], [1], [0]], wanted, state)
        return servo.command(wanted, state, kinematic, self._push)

    def _build_up(self, level_jacobian: Array, wanted: Array, state: ArmState) -> None:
        elapsed = np.clip(state.seconds_since(self._stamp), 0, 2 * self._period)
        told, actual = ((level_jacobian @ each[..., None])[..., 0] for each in (wanted, state.velocity))
        speed = np.linalg.norm(told, axis=-1, keepdims=True)
        direction = told / np.maximum(speed, LEAST_SPEED)
        lag = elapsed * (speed - (direction * actual).sum(axis=-1, keepdims=True))  # m
        force = (self._push * direction).sum(axis=-1, keepdims=True)
        force = force + np.where(lag > 0, PUSH_RATE, RELEASE_RATE) * lag
        self._push, self._stamp = direction * np.clip(force, 0, MOST_PUSH), state.stamp


class StiffPushDrive(PushDrive):
    """For an arm that takes angles or velocities, whose own servos find the force."""

    _last: Array

    def command(self, state: ArmState) -> JointCommand:
        elapsed, self._stamp = state.seconds_since(self._stamp), state.stamp
        if not 0 < elapsed < LONGEST_GAP:
            self._last, elapsed = state.velocity, self._period
        self._last = self._servo.steer(self._servo.touch.steered(self._action), state, self._last, elapsed)
        return JointCommand(velocity=self._last, effort=np.zeros_like(self._last))
