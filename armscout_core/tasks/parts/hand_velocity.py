"""Actions that are the hand's velocity, as shares of `hand_speed`. Arrays may have any leading shape."""

from abc import abstractmethod
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.definitions import FetchDefinition, PushDefinition
from armscout_core.kinematics.chain import KinematicState
from armscout_core.kinematics.differential_ik import scaled_within
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.velocity_loop import VelocityLoop
from armscout_core.safety.law import SafetyLaw
from armscout_core.tasks import push_servo
from armscout_core.tasks.cartesian_servo import CartesianServo
from armscout_core.tasks.drive import Drive
from armscout_core.tasks.parts.actions import ActionMapping
from armscout_core.tasks.parts.scene import Gripper

TURN_WEIGHT = 0.15  # m per rad; low, so that the hand tilts for a point that it cannot reach upright
DAMAGED_TURN_WEIGHT = 0.05  # for an arm that has lost a joint, and so must tilt for most points
TURN_RATE = 12.0  # 1/s at which the hand turns back to its orientation at home
BOX_RATE = 15.0  # 1/s: the allowed speed towards a side of the hand's box, per metre from it
CLEAR_HEIGHT = 0.1  # m that the hand rises, so that an object can be placed
CREEP = 0.002  # rad of a locked joint, from which the others make up for it
WORKING_SLACK, WORKING_TILT = 0.03, 0.5  # m outside the hand's box, and rad, from which a policy can start


class CartesianMapping(ActionMapping):
    """Actions that say only what the hand does, and so keep their meaning whichever joints are locked."""

    origin: Array  # (3,) m in the base frame, from which the definition's positions are counted
    turn_weight: float  # m of position that a rad of orientation is worth

    @abstractmethod
    def kinematic_state(self, configuration: Array) -> KinematicState:
        """With the point that the action moves in the hand's place."""

    def home_from(self, position: Array) -> Array:
        """Where an episode starts, for an arm that stands at these angles."""
        return self.home

    def absorbs(self, key: str, stored: Any, value: Any) -> bool:
        if key == "max_torque" and isinstance(stored, list) and len(stored) == len(value):
            pairs = zip(stored, value, strict=True)
            return all(one == other or 0 in (one, other) for one, other in pairs)  # zero where it is locked
        return key == "locked"

    def settings(self) -> dict[str, Any]:
        return {"turn_weight": self.turn_weight}


class HandVelocity(CartesianMapping):
    """The hand's velocity on a quick simulated arm, as torques that are held for a whole decision."""

    spares_any_joint = True

    def __init__(self, law: SafetyLaw, definition: FetchDefinition, gripper: Gripper | None) -> None:
        super().__init__(law)
        self._arm, self._definition, self._gripper, self.origin = law.arm, definition, gripper, np.zeros(3)
        self.turn_weight = DAMAGED_TURN_WEIGHT if law.damage.locked else TURN_WEIGHT
        self._servo = CartesianServo(law, self.turn_weight, TURN_RATE, self.home, law.is_free)
        model, rate = self.model, definition.decision_rate
        self._loop = VelocityLoop(
            model.mass_matrix(self.home), rate, model.damping, stiffness=model.stiffness
        )
        if definition.scene:
            self.clear = self.open_handed(self.start[2] + CLEAR_HEIGHT)

    def kinematic_state(self, configuration: Array) -> KinematicState:
        return self._arm.kinematic_state(configuration)

    def command(self, action: Array, state: ArmState) -> JointCommand:
        definition, kinematic = self._definition, self.kinematic_state(state.position)
        action, hand = np.clip(action, -1, 1), kinematic.points[..., 0, :]
        velocity = np.clip(
            action[..., :3] * definition.hand_speed,
            BOX_RATE * (definition.hand_low - hand),
            BOX_RATE * (definition.hand_high - hand),
        )
        wanted = self._servo.joint_velocity(velocity, state, kinematic)
        if self._gripper:
            wanted[..., self._gripper.joints] = self._gripper.velocities(action, state)
        law, hinges = self.law, slice(self._arm.hinge_count)
        wanted *= law.is_free
        torque = self._loop.torque(wanted, state.position, state.velocity) * law.is_free
        torque[..., hinges] = scaled_within(torque[..., hinges], law.envelope.max_torque[hinges])
        return JointCommand(velocity=wanted, effort=law.torque.clip(torque))

    def home_from(self, position: Array) -> Array:
        """A seized joint may creep, and the usual home could then press the hand onto the table."""
        locked = self.law.damage.locked
        if np.abs(position - self.home)[locked].max(initial=0) < CREEP:
            return self.home
        return self._arm.reaching(
            self.start, np.where(self.law.is_free, self.home, position), self.law.is_free
        )

    def open_handed(self, height: float) -> Array:
        """Joint angles near home, with the hand straight above or below its start, at this z in m."""
        configuration = self._arm.reaching(np.append(self.start[:2], height), self.home, self.law.is_free)
        if self._gripper:
            configuration[self._gripper.joints] = self._gripper.wide_open
        return configuration


class FingertipVelocity(CartesianMapping):
    """The closed fingers' velocity on a slow arm that may differ from its model, under a servo."""

    turn_weight = push_servo.TURN_WEIGHT

    def __init__(self, law: SafetyLaw, definition: PushDefinition) -> None:
        super().__init__(law)
        self._definition, self.origin = definition, np.array([0, 0, law.arm.profile.safety.table_height])
        self.start = self.origin + definition.centre
        self.updates_per_step = round(law.arm.profile.control_rate / definition.decision_rate)
        self.act_through(None)

    def act_through(self, calibrated: CalibratedModel | None) -> None:
        self._servo = servo = push_servo.PushServo(self.law, self._definition, calibrated)
        self.model, self.home = servo.model, servo.home
        self.clear = servo.configuration_at(self.start + np.array([0, 0, CLEAR_HEIGHT]))

    def kinematic_state(self, configuration: Array) -> KinematicState:
        return self._servo.kinematic_state(configuration)

    def new_drive(self) -> Drive:
        kind = push_servo.StiffPushDrive if self.law.arm.is_servoed else push_servo.PushDrive
        return kind(self._servo, self.law.arm.period)

    def command(self, action: Array, state: ArmState) -> JointCommand:
        drive = self.new_drive()
        drive.decide(action, state)
        return drive.command(state)

    def hold(self, configuration: Array, state: ArmState) -> JointCommand:
        return self._servo.hold(configuration, state)

    def can_start_from(self, configuration: Array) -> bool:
        kinematic, definition = self.kinematic_state(configuration), self._definition
        tips = kinematic.points[0] - self.origin
        outside = np.abs(tips - np.clip(tips, definition.hand_low, definition.hand_high)).max()
        return bool(outside < WORKING_SLACK and np.trace(kinematic.turn) > 1 + 2 * np.cos(WORKING_TILT))

    @property
    def problem(self) -> str | None:
        return self._servo.touch.problem
