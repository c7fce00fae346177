"""A Fetch task in MuJoCo, played by its shipped policy. `--show-args` lists the settings."""

from launch import LaunchDescription

from armscout.launching import sim_launch


def generate_launch_description() -> LaunchDescription:
    return sim_launch("fetch-push")
