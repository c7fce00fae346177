"""How far a process looks for other ROS nodes, in the words of every distribution."""

import os

STANDIN_NAMESPACE = "standin"
# These would reach beyond this machine whatever the discovery range.
REMOTE_DISCOVERY = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
_OPEN_RANGES = ("SUBNET", "SYSTEM_DEFAULT")  # ROS takes a value that it does not know as LOCALHOST
# These obey the range, but warn of Humble's variable and let it win. Later ones ignore it.
_WARNING_DISTROS = ("iron", "jazzy")


def discovery_environment(discovery_range: str) -> dict[str, str]:
    """The variables to set on top of this process's. An empty range changes nothing."""
    if not discovery_range:
        return {}
    is_local = discovery_range not in _OPEN_RANGES
    environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": discovery_range}
    if os.environ.get("ROS_DISTRO") not in _WARNING_DISTROS:
        environment["ROS_LOCALHOST_ONLY"] = "1" if is_local else "0"  # all that Humble reads
    if is_local:
        environment |= {name: "" for name in REMOTE_DISCOVERY if name in os.environ}
    return environment


def client_environment(namespace: str, discovery_range: str | None) -> dict[str, str]:
    """A client looks as far as the graph that it talks to. On Humble they might not meet otherwise."""
    is_simulated = namespace.strip("/") in (STANDIN_NAMESPACE, "sim", "replay")
    return discovery_environment(discovery_range or ("LOCALHOST" if is_simulated else ""))
