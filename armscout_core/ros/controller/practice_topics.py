"""A controller's end of `practice_goal`, of the hand signal and `camera_pose`, and of `gripper/closure`."""

from functools import partial

from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.control.practice_link import PracticeLink
from armscout_core.robot.joints import MalformedMessage
from armscout_core.robot.sensor_model import SensorModel
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode

SIGNALS: dict[Sensing, tuple[type, str]] = {
    "reward": (Joy, topics.AT_GOAL),
    "tracker": (PointStamped, topics.TRACKED_HAND),
}
LOOK_PERIOD = 0.5  # s between looks for the other signal


class PracticeTopics:
    """Subscribes to the signal that `sensing` names. The reward and a tracker stand in for each other."""

    def __init__(
        self, node: ArmNode, link: PracticeLink, base_frame: str, sensing: Sensing, marker_topic: str
    ) -> None:
        self._node, self._link, self._base_frame = node, link, base_frame
        self._goals = node.create_publisher(PointStamped, topics.PRACTICE_GOAL, messages.LATCHED)
        self._camera_poses = node.create_publisher(PoseStamped, topics.CAMERA_POSE, messages.LATCHED)
        self._camera: SensorModel | None = None  # as last published
        if sensing == "marker":
            self._subscribe(PoseStamped, marker_topic)
        elif sensing == "touch":
            node.create_service(Trigger, topics.SPOT_CHECK, self._on_spot_check)
        else:
            self._subscribe(*SIGNALS[sensing])
            other: Sensing = "tracker" if sensing == "reward" else "reward"
            self._timer = node.create_timer(LOOK_PERIOD, partial(self._look_for, other))
        node.create_subscription(Float64, topics.CLOSURE, self._on_closure, messages.LATCHED)

    def publish_goal(self, stamp: int, goal: Array) -> None:
        self._goals.publish(messages.point_message(stamp, self._base_frame, goal))

    def publish_camera(self, stamp: int) -> None:
        """Once for each model."""
        if self._link.camera is not self._camera:
            self._camera = self._link.camera
            self._camera_poses.publish(
                messages.pose_message(stamp, self._base_frame, self._link.camera_pose())
            )

    def _subscribe(self, kind: type, topic: str) -> None:
        qos = messages.state_qos(self._node.options.lockstep)
        self._node.create_subscription(kind, topic, self._on_signal, qos)

    def _look_for(self, other: Sensing) -> None:
        if self._node.count_publishers(self._node.resolve_topic_name(SIGNALS[other][1])):
            self._subscribe(*SIGNALS[other])
            self._timer.cancel()

    def _on_signal(self, message: Joy | PointStamped | PoseStamped) -> None:
        stamp = messages.stamp_of(message)
        try:
            if isinstance(message, Joy):
                self._link.take_reward(stamp, message.buttons)
            elif isinstance(message, PoseStamped):
                self._link.take_marker(stamp, message.header.frame_id, messages.pose_of(message).position)
            else:
                self._link.take_view(stamp, message.header.frame_id, messages.point_of(message))
        except MalformedMessage as error:
            self._node.complain("bad_hand_signal", f"ignored a reading: {error}")

    def _on_spot_check(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._link.wants_spot_check = response.success = True
        response.message = "it starts once no goal is under way; the event spot_check has its result"
        return response

    def _on_closure(self, message: Float64) -> None:
        if 0 <= message.data <= 1:
            self._link.closure = message.data
        else:
            reason = f"it is {message.data:g}, and not from 0 to 1"
            self._node.complain("bad_closure", f"ignored {topics.CLOSURE}: {reason}")
