"""A bare ROS node, for comparison: python -m benchmarks.echo SOURCE TARGET passes joint states on."""

import sys
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import JointState

from armscout_core.ros.messages import RELIABLE, state_qos
from armscout_core.ros.node import Executor
from armscout_core.ros.transport import prefer_udp

if __name__ == "__main__":
    source, target = sys.argv[1:]
    prefer_udp()
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
    node, executor = rclpy.create_node(target.rpartition("/")[2]), Executor()
    node.create_subscription(
        JointState, source, node.create_publisher(JointState, target, RELIABLE).publish, state_qos(False)
    )
    executor.add_node(node)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        while rclpy.ok():
            executor.spin_once(timeout_sec=0.1)
