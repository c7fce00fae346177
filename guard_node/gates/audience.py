"""Who listens to the guard's commands. A simulation must never move a real arm."""

from collections.abc import Iterable

SIMULATORS = {"sim_node", "player_node"}
OBSERVER_PREFIXES = ("rosbag2_recorder", "_ros2cli_")  # `ros2 bag record` and `ros2 topic echo`
UNDISCOVERED = "_NODE_NAME_UNKNOWN_"  # DDS finds a subscription before its node's name


def is_observer(name: str) -> bool:
    return name.startswith(OBSERVER_PREFIXES)


def strangers(subscribers: Iterable[str]) -> list[str]:
    """The subscribing nodes that might be a real driver."""
    return sorted(name for name in subscribers if name not in SIMULATORS and not is_observer(name))


def is_only_simulator(subscribers: list[str]) -> bool:
    return not SIMULATORS.isdisjoint(subscribers) and not strangers(subscribers)
