"""The adapters, by the name that a profile gives."""

from rclpy.node import Node

from armscout_core.description.hardware import Driver
from armscout_core.ros import topics
from guard_node.adapters.effort import EffortArray, NamedEfforts
from guard_node.adapters.kinova import Kinova

ADAPTERS = {"effort_array": EffortArray, "named_efforts": NamedEfforts, "kinova": Kinova}
SIMULATOR = Driver(adapter="effort_array", states=topics.JOINT_STATES, commands=topics.COMMANDS)


def make_adapter(node: Node, driver: Driver, names: list[str], states_topic: str) -> EffortArray:
    """`names` are the driver's for the joints."""
    return ADAPTERS[driver.adapter](node, driver, names, states_topic)
