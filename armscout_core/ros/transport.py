"""Keeps Fast DDS off shared memory, where a publisher can sleep for 333 ms when a subscriber joins."""

import os

from armscout_core.config.files import shipped_config

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
OLD_NAME_DISTROS = ("humble", "iron", "jazzy")  # later ones warn of the second name


def prefer_udp() -> None:
    """Call before `rclpy.init`. A user's own Fast DDS settings stay."""
    if not any(map(os.environ.get, PROFILE_VARIABLES)):
        os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
        # Discovery on localhost ignores that variable, but not a profile.
        name = PROFILE_VARIABLES[os.environ.get("ROS_DISTRO") in OLD_NAME_DISTROS]
        os.environ[name] = str(shipped_config("fastdds.xml"))
