"""A stand-in for a real switch: it is on while the hand is near a place that the controller is not told.

Run it beside a simulation that was started with the setting `reward_topic` as `switch`.
"""

import math
import sys

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import Bool

PLACE, RADIUS = (0.33, -0.11, 0.55), 0.05  # m, in the base frame

rclpy.init()
node = rclpy.create_node("hidden_switch", namespace=sys.argv[1] if sys.argv[1:] else "sim")
switch = node.create_publisher(Bool, "switch", 10)
reading = Bool()


def on_hand(message: PoseStamped) -> None:
    hand = message.pose.position
    reading.data = math.dist((hand.x, hand.y, hand.z), PLACE) < RADIUS


node.create_subscription(PoseStamped, "hand_pose", on_hand, 10)
node.create_timer(0.05, lambda: switch.publish(reading))
try:
    rclpy.spin(node)
except (KeyboardInterrupt, ExternalShutdownException):
    sys.exit(0)
