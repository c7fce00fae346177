"""As much of ROS's `launch` as our launch files use."""

from dataclasses import dataclass


class Action:
    pass


@dataclass
class LaunchContext:
    argv: list
    launch_configurations: dict


@dataclass
class LaunchDescription:
    entities: list
