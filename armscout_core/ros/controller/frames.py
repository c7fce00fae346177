"""Goals in other frames, and the hand's own frame, where tf2_ros is installed."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3
from rclpy.time import Time

from armscout_core.errors import InputError
from armscout_core.goals.results import GoalRequest
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import messages
from armscout_core.ros.node import ArmNode

HAND_FRAME = "armscout_hand"
OLDEST = 0.5  # s by which the newest transform may be older than a goal


class Frames:
    """Turns goals into the base frame, and broadcasts the hand's frame."""

    arm: Arm  # known before any goal is handed over

    def __init__(self, node: ArmNode) -> None:
        self._hand_frame = f"{node.get_namespace()}/{HAND_FRAME}".lstrip("/")
        self.has_tf = find_spec("tf2_ros") is not None
        if self.has_tf:
            import tf2_ros

            self._buffer, self._broadcaster = tf2_ros.Buffer(), tf2_ros.TransformBroadcaster(node)
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def in_base(self, order: GoalRequest, stamp: int) -> GoalRequest:
        """Without tf2_ros the order stays as it is, and its frame is judged later."""
        arm = self.arm
        if not self.has_tf or order.frame in (arm.base_frame, arm.profile.base_frame, "", None):
            return order
        found = self._transform(str(order.frame), stamp).transform
        shift, turn = found.translation, found.rotation
        frame = HandPose(np.array([shift.x, shift.y, shift.z]), np.array([turn.w, turn.x, turn.y, turn.z]))
        return replace(order, pose=order.pose.normalised().from_frame(frame), frame=arm.base_frame)

    def broadcast(self, hand: PoseStamped) -> None:
        message, place = (
            TransformStamped(header=hand.header, child_frame_id=self._hand_frame),
            hand.pose.position,
        )
        message.transform.translation = Vector3(x=place.x, y=place.y, z=place.z)
        message.transform.rotation = hand.pose.orientation
        self._broadcaster.sendTransform(message)

    def _transform(self, frame: str, stamp: int) -> TransformStamped:
        """At the goal's stamp. A goal may be a little newer than the newest transform, or have no stamp."""
        from tf2_ros import TransformException

        try:
            newest = self._buffer.lookup_transform(self.arm.base_frame, frame, Time())
            if stamp <= 0 or 0 <= stamp - messages.stamp_of(newest) <= OLDEST * NANOSECONDS:
                return newest
            return self._buffer.lookup_transform(self.arm.base_frame, frame, Time(nanoseconds=stamp))
        except TransformException as error:
            raise InputError(f"its frame is {frame!r}, which tf cannot place: {error}") from error
