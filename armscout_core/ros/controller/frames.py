"""Goals in the camera's frame. Where tf2_ros is installed, also goals in any other, and our own frames."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3
from rclpy.time import Time

from armscout_core.control.practice_link import PracticeLink
from armscout_core.errors import InputError
from armscout_core.goals.results import GoalRequest
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import messages
from armscout_core.ros.node import ArmNode

HAND_FRAME, CAMERA_FRAME = "armscout_hand", "armscout_camera"
OLDEST = 0.5  # s by which the newest transform may be older than a goal


class Frames:
    """Turns goals into the base frame, and broadcasts the hand's frame and the camera's."""

    arm: Arm  # known before any goal is handed over
    practice: PracticeLink | None = None

    def __init__(self, node: ArmNode) -> None:
        self._prefix = f"{node.get_namespace()}/".lstrip("/")
        self.has_tf = find_spec("tf2_ros") is not None
        if self.has_tf:
            import tf2_ros

            self._buffer, self._broadcaster = tf2_ros.Buffer(), tf2_ros.TransformBroadcaster(node)
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def in_base(self, order: GoalRequest, stamp: int) -> GoalRequest:
        """Without tf2_ros an order in a foreign frame stays as it is, and is judged later."""
        arm, link = self.arm, self.practice
        if order.frame in (arm.base_frame, arm.profile.base_frame, "", None):
            return order
        if link and order.frame in (link.marker_frame, self._prefix + CAMERA_FRAME):
            return replace(order, pose=link.from_camera(order.pose), frame=arm.base_frame)
        if not self.has_tf:
            return order
        found = self._transform(str(order.frame), stamp).transform
        shift, turn = found.translation, found.rotation
        frame = HandPose(np.array([shift.x, shift.y, shift.z]), np.array([turn.w, turn.x, turn.y, turn.z]))
        return replace(order, pose=order.pose.normalised().from_frame(frame), frame=arm.base_frame)

    def broadcast(self, name: str, pose: PoseStamped) -> None:
        """Under a name of our own: a camera's frame has a parent in tf already, and can have only one."""
        message, place = (
            TransformStamped(header=pose.header, child_frame_id=self._prefix + name),
            pose.pose.position,
        )
        message.transform.translation = Vector3(x=place.x, y=place.y, z=place.z)
        message.transform.rotation = pose.pose.orientation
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
