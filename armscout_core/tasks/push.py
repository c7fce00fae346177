"""`fetch-push` for an arm that is slow, may be physical, and may differ from its model."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.definitions import PushDefinition
from armscout_core.kinematics.batch import ArmPose
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.calibrated_model import LearnedArm
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.drive import Drive
from armscout_core.tasks.fetch import CLEAR_HEIGHT, HAND, OBJECT_VELOCITY, FetchTask
from armscout_core.tasks.push_servo import TURN_WEIGHT, PushDrive, PushServo
from armscout_core.tasks.task import Observation

WORKING_SLACK, WORKING_TILT = 0.03, 0.5  # m outside the hand's box, and rad, from which a policy can start


class PushTask(FetchTask):
    """The observation and the action are those of `fetch-push`, for the tips of the closed fingers."""

    description = "the task jaco-push"
    definition: PushDefinition
    home_tolerance = 0.03
    takes_faults = steers_between_decisions = True

    def act_through(self, learned: LearnedArm | None) -> None:
        """Takes `learned` for the arm, or without it the profile's model."""
        self._servo = servo = PushServo(self.law, self.definition, learned)
        self.home, self.start = servo.home, self.centre
        self.clear_pose = servo.pose_at(self.centre + np.array([0, 0, CLEAR_HEIGHT]))

    @property
    def believed_model(self) -> Kinematics:
        return self._servo.model

    @property
    def problem(self) -> str | None:
        return self._servo.touch.problem

    def observe(self, state: ArmState, goal: Array) -> Observation:
        """The block stops as soon as the hand does, so a camera's noisy velocity is left out."""
        seen = super().observe(state, goal)
        seen.state[..., HAND] -= self.origin
        seen.state[..., OBJECT_VELOCITY] = 0
        return seen

    def new_drive(self) -> Drive:
        return PushDrive(self._servo, self.arm.period)

    def torque(self, action: Array, state: ArmState) -> Array:
        """The first of an episode."""
        drive = self.new_drive()
        drive.decide(action, state)
        return drive.request(state)

    def steer_to(self, pose: Array, state: ArmState) -> Array:
        return self._servo.towards(pose, state)

    def can_start_from(self, position: Array) -> bool:
        pose, definition = self._pose(position), self.definition
        tips = pose.points[0] - self.origin
        outside = np.abs(tips - np.clip(tips, definition.hand_low, definition.hand_high)).max()
        return bool(outside < WORKING_SLACK and np.trace(pose.turn) > 1 + 2 * np.cos(WORKING_TILT))

    @property
    def origin(self) -> Array:
        return np.array([0, 0, self.arm.profile.safety.table_height])

    @property
    def _turn_weight(self) -> float:
        return TURN_WEIGHT

    def _prepare_servo(self) -> None:
        self.act_through(None)

    def _pose(self, position: Array) -> ArmPose:
        return self._servo.pose(position)
