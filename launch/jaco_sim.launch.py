"""A damaged Jaco in MuJoCo, which learns to reach. `--show-args` lists the settings."""

from launch import LaunchDescription

from armscout.launching import sim_launch


def generate_launch_description() -> LaunchDescription:
    return sim_launch("jaco-reach")
