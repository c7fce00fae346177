"""A controller and the guard for a physical Jaco, whose driver already runs. See docs/guides/real-jaco.md."""

from launch import LaunchDescription

from armscout.launching import hardware_launch


def generate_launch_description() -> LaunchDescription:
    return hardware_launch()
