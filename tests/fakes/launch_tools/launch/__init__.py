"""As much of ROS's `launch` as our launch files use."""

from dataclasses import dataclass


class Action:
    """Anything that a launch description lists."""


@dataclass
class LaunchContext:
    """The command line, and the launch arguments' values."""

    argv: list
    launch_configurations: dict


@dataclass
class LaunchDescription:
    """What a launch file returns."""

    entities: list
