"""A controller's subscription to `reward_topic`, in whichever type its publisher has."""

from typing import Any

from rclpy.qos import QoSProfile
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, Float32, Float64

from armscout_core.control.reward_link import RewardLink
from armscout_core.ros.node import ArmNode

TYPES = {
    "std_msgs/msg/Bool": Bool,
    "std_msgs/msg/Float32": Float32,
    "std_msgs/msg/Float64": Float64,
    "sensor_msgs/msg/Joy": Joy,
}
LOOK_PERIOD = 0.25  # s between looks for a publisher, while the reward is of no use


class RewardTopic:
    """Feeds a `RewardLink`."""

    def __init__(self, node: ArmNode, link: RewardLink) -> None:
        self._node, self._link = node, link
        self._subscription: Any = None
        self._offered: tuple[str, Any] | None = None  # the type and the reliability that it subscribes to
        node.create_timer(LOOK_PERIOD, self._look)

    def _look(self) -> None:
        if self._link.is_usable:
            return
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(self._link.topic))
        known = [each for each in publishers if each.topic_type in TYPES]
        if publishers and not known:
            self._link.refuse(f"has the type {publishers[0].topic_type}. Valid choices: {', '.join(TYPES)}")
        offers = [(each.topic_type, each.qos_profile.reliability) for each in known]
        if offers and self._offered not in offers:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._offered = kind, reliability = offers[0]
            qos = QoSProfile(depth=10, reliability=reliability)
            self._subscription = self._node.create_subscription(
                TYPES[kind], self._link.topic, self._take, qos
            )

    def _take(self, message: Bool | Float32 | Float64 | Joy) -> None:
        if not isinstance(message, Joy):
            self._link.take(float(message.data))
        elif message.buttons:
            self._link.take(message.buttons[0])
        else:
            self._link.refuse("has no buttons")
