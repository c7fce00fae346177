"""The adapters, by the name that a profile gives."""

from rclpy.node import Node

from armscout_core.description.hardware import Driver
from armscout_core.ros import topics
from guard_node.adapters.array import ArrayLink, NamedEfforts
from guard_node.adapters.kinova import Kinova, KinovaVelocity
from guard_node.adapters.ros2_control import PositionArray, Trajectory, VelocityArray

ADAPTERS = {
    "effort_array": ArrayLink,
    "named_efforts": NamedEfforts,
    "kinova": Kinova,
    "kinova_velocity": KinovaVelocity,
    "velocity_array": VelocityArray,
    "position_array": PositionArray,
    "trajectory": Trajectory,
}
SIMULATOR = Driver(adapter="effort_array", states=topics.JOINT_STATES, commands=topics.COMMANDS)


def make_adapter(node: Node, driver: Driver, names: list[str], states_topic: str) -> ArrayLink:
    """`names` are the driver's for the joints."""
    return ADAPTERS[driver.adapter](node, driver, names, states_topic)
