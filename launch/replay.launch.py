"""A bag's joint states, played to a policy and the guard, away from any real arm."""

from launch import LaunchDescription

from armscout.launching import replay_launch


def generate_launch_description() -> LaunchDescription:
    return replay_launch()
