"""A controller's subscription to `reward_topic`, in whichever type its publisher has."""

from rclpy.qos import qos_profile_sensor_data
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


def offered_types(node: ArmNode, topic: str) -> list[str]:
    """Those of its publishers."""
    return sorted(
        each.topic_type for each in node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    )


class RewardTopic:
    """Feeds a `RewardLink`."""

    def __init__(self, node: ArmNode, link: RewardLink) -> None:
        self._node, self._link = node, link
        self._type: str | None = None  # that it has subscribed in; DDS lets no node change it
        node.create_timer(LOOK_PERIOD, self._look)

    def _look(self) -> None:
        node, link = self._node, self._link
        if link.is_usable:
            return
        offered = offered_types(node, link.topic)
        if not offered or self._type in offered:
            return
        if self._type:
            link.refuse(f"has the type {offered[0]}, but had {self._type}. Start the controller again")
        elif known := [kind for kind in offered if kind in TYPES]:
            self._type = known[0]
            # Best effort, which matches any publisher.
            node.create_subscription(TYPES[self._type], link.topic, self._take, qos_profile_sensor_data)
        else:
            link.refuse(f"has the type {offered[0]}. Valid choices: {', '.join(TYPES)}")

    def _take(self, message: Bool | Float32 | Float64 | Joy) -> None:
        if not isinstance(message, Joy):
            self._link.take(float(message.data))
        elif message.buttons:
            self._link.take(message.buttons[0])
        else:
            self._link.refuse("has no buttons")
