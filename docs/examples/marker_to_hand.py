"""Turns a marker's pose, as a camera sees it, into `tracked_hand` and `at_goal`.

It listens to `marker_pose` (geometry_msgs/PoseStamped). docs/guides/recover.md explains the parameters.
"""

from contextlib import suppress

import numpy as np
import rclpy
from geometry_msgs.msg import Point, PointStamped, PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Joy


def vector(point: Point) -> np.ndarray:
    return np.array([point.x, point.y, point.z])


class MarkerToHand(Node):
    def __init__(self) -> None:
        super().__init__("marker_to_hand")
        self.base_frame = self.declare_parameter("base_frame", "j2n6s300_link_base").value
        self.goal_radius = self.declare_parameter("goal_radius", 0.05).value
        self.hand_in_marker = np.array(self.declare_parameter("hand_in_marker", [0.0, 0.0, 0.0]).value)
        camera = self.declare_parameter("camera_pose", [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]).value
        self.camera_position, self.camera_turn = np.array(camera[:3]), Rotation.from_quat(camera[3:])
        self.goal: np.ndarray | None = None

        self.hands = self.create_publisher(PointStamped, "tracked_hand", 10)
        self.rewards = self.create_publisher(Joy, "at_goal", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(PointStamped, "practice_goal", self.on_goal, latched)
        self.create_subscription(PoseStamped, "marker_pose", self.on_marker, qos_profile_sensor_data)

    def on_goal(self, message: PointStamped) -> None:
        self.goal = vector(message.point)

    def on_marker(self, message: PoseStamped) -> None:
        turn = message.pose.orientation
        offset = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(self.hand_in_marker)
        hand = self.camera_position + self.camera_turn.apply(vector(message.pose.position) + offset)

        seen = PointStamped(point=Point(x=hand[0], y=hand[1], z=hand[2]))
        seen.header.stamp = message.header.stamp  # the image's, because the arm has moved on since
        seen.header.frame_id = self.base_frame
        self.hands.publish(seen)
        is_at_goal = self.goal is not None and np.linalg.norm(hand - self.goal) <= self.goal_radius
        self.rewards.publish(Joy(header=seen.header, buttons=[int(is_at_goal)]))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(MarkerToHand())
