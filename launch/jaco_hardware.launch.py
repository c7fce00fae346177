"""A controller and the guard for a physical arm, whose driver already runs. See docs/guides/connect.md."""

from launch import LaunchDescription

from armscout.launching import hardware_launch


def generate_launch_description() -> LaunchDescription:
    return hardware_launch()
