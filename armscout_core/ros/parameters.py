"""ROS parameters as one more source for the config schema."""

from collections.abc import Collection

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from armscout_core.config.settings import Schema, Settings


def given_parameters(node: Node) -> Settings:
    """What the command line and parameter files set, misspelt names included."""
    names = [name for name in node.get_parameters_by_prefix("") if not _belongs_to_ros(name)]
    values = {name: node.get_parameter(name).value for name in names}
    return Settings.given({name: value for name, value in values.items() if value != ""}, "parameter {}")


def declare(node: Node, config: Schema, writable: Collection[str] = ()) -> None:
    """Shows the settings in force. The schema checks types, so `1` will do for a float."""
    for name, value in config.as_parameters().items():
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        descriptor = ParameterDescriptor(
            description=type(config).model_fields[name].description or "",
            read_only=name not in writable,
            dynamic_typing=True,
        )
        node.declare_parameter(name, value, descriptor, ignore_override=True)


def _belongs_to_ros(name: str) -> bool:
    return name in ("use_sim_time", "start_type_description_service") or name.startswith("qos_overrides.")
