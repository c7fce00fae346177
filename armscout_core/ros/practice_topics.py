"""A controller's end of `practice_goal`, of `at_goal` or `tracked_hand`, and of `gripper/closure`."""

from functools import partial

from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Float64

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.control.practice_link import PracticeLink
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode

SIGNALS: dict[Sensing, tuple[type, str]] = {
    "reward": (Joy, topics.AT_GOAL),
    "tracker": (PointStamped, topics.TRACKED_HAND),
}
LOOK_PERIOD = 0.5  # s between looks for the other signal


def practice_link(node: ArmNode, arm: Arm, sensing: Sensing) -> PracticeLink:
    """It subscribes to the signal that `sensing` names, and to the other once the cell publishes that."""
    goals = node.create_publisher(PointStamped, topics.PRACTICE_GOAL, messages.LATCHED)

    def publish_goal(stamp: int, goal: Array) -> None:
        goals.publish(messages.point_message(stamp, arm.base_frame, goal))

    def on_signal(message: Joy | PointStamped) -> None:
        try:
            if isinstance(message, Joy):
                link.take_reward(messages.stamp_of(message), message.buttons)
            else:
                link.take_view(
                    messages.stamp_of(message), message.header.frame_id, messages.point_of(message)
                )
        except MalformedMessage as error:
            node.complain("bad_hand_signal", f"ignored a reading: {error}")

    def on_closure(message: Float64) -> None:
        if 0 <= message.data <= 1:
            link.closure = message.data
        else:
            node.complain(
                "bad_closure", f"ignored {topics.CLOSURE}: it is {message.data:g}, and not from 0 to 1"
            )

    def look_for(other: Sensing) -> None:
        if node.count_publishers(node.resolve_topic_name(SIGNALS[other][1])):
            node.create_subscription(*SIGNALS[other], on_signal, qos)
            timer.cancel()

    qos = messages.state_qos(node.options.lockstep)
    link = PracticeLink(arm, publish_goal, lockstep=node.options.lockstep)
    node.create_subscription(*SIGNALS[sensing], on_signal, qos)
    timer = node.create_timer(LOOK_PERIOD, partial(look_for, "tracker" if sensing == "reward" else "reward"))
    node.create_subscription(Float64, topics.CLOSURE, on_closure, messages.LATCHED)
    return link
