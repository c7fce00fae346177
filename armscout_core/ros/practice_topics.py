"""A controller's end of `practice_goal`, of `at_goal` or `tracked_hand`, and of `gripper/closure`."""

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


def practice_link(node: ArmNode, arm: Arm, sensing: Sensing) -> PracticeLink:
    """It subscribes to the one signal that `sensing` names."""
    goals = node.create_publisher(PointStamped, topics.PRACTICE_GOAL, messages.LATCHED)

    def publish_goal(stamp: int, goal: Array) -> None:
        goals.publish(messages.point_message(stamp, arm.base_frame, goal))

    def on_signal(message: Joy | PointStamped) -> None:
        try:
            if sensing == "reward":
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

    link = PracticeLink(arm, publish_goal, lockstep=node.options.lockstep)
    kind, topic = (Joy, topics.AT_GOAL) if sensing == "reward" else (PointStamped, topics.TRACKED_HAND)
    node.create_subscription(kind, topic, on_signal, messages.state_qos(node.options.lockstep))
    node.create_subscription(Float64, topics.CLOSURE, on_closure, messages.LATCHED)
    return link
