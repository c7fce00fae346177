"""The commands that start an arm, watch it, stop it and enable it."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from armscout.cli.flags import (
    ARM_TASKS,
    CheckpointFlag,
    ConfigFlag,
    DiscoveryFlag,
    FaultsFlag,
    LockedFlag,
    RobotFlag,
    SensingFlag,
    flag_settings,
    loose_flags,
    option,
)
from armscout.graphs.discovery import client_environment
from armscout_core.errors import InputError, printable, warn

if TYPE_CHECKING:
    from armscout.graphs.connection import Connection

DEFAULT_PORT = 8470
ANSWER_SECONDS = 1.0  # for the guard's event, after its answer to a call
PortFlag = Annotated[str, option("N", f"The live page's; 0 for any free one. Default: {DEFAULT_PORT}.")]
NamespaceFlag = Annotated[str, option("NAME", "The graph's. Default: sim. Give / for none.")]


def up(
    context: typer.Context,
    task: Annotated[str | None, option("NAME", ARM_TASKS + ", or a task file.")] = None,
    robot: RobotFlag = None,
    locked: LockedFlag = None,
    faults: FaultsFlag = None,
    sensing: SensingFlag = None,
    checkpoint: CheckpointFlag = None,
    driver: Annotated[str | None, option("NAME", "Drive a real arm, whose driver already runs.")] = None,
    bag: Annotated[str | None, option("BAG", "Play this bag to --policy, away from any arm.")] = None,
    record: Annotated[str | None, option("DIR", "Record a rosbag2 into this new folder.")] = None,
    namespace: Annotated[
        str | None, option("NAME", "Default: none for a real arm; else sim, standin or replay.")
    ] = None,
    config: ConfigFlag = None,
    port: PortFlag = str(DEFAULT_PORT),
) -> None:
    """Start an arm with its live page: a simulation, a driver, its --standin, or a replay."""
    _require_ros("up")
    from armscout.commands.up import up as run_up
    from armscout.graphs.launch_plan import graph_from_flags

    flags = {key: str(value) for key, value in context.params.items() if value is not None}
    if flags.get("record") == "":
        raise InputError("--record needs a new folder for the bag")
    run_up(graph_from_flags(flag_settings(**(flags | loose_flags(context.args, like_launch=True)))))


def watch(
    namespace: NamespaceFlag = "sim",
    port: PortFlag = str(DEFAULT_PORT),
    discovery_range: DiscoveryFlag = None,
) -> None:
    """Serve the live page for a graph that already runs."""
    _require_ros("watch")
    from armscout.commands.up import watch as run_watch

    run_watch(namespace, client_environment(namespace, discovery_range), flag_settings(port=port))


def stop(namespace: NamespaceFlag = "sim", discovery_range: DiscoveryFlag = None) -> None:
    """Brake the arm, and hold it until it is enabled again."""
    _require_ros("stop")
    from armscout.graphs.connection import connected

    with connected(namespace, client_environment(namespace, discovery_range)) as connection:
        connection.stop()
        print(f"Stopped the arm in {connection.namespace}.{_guards_state(connection, enabled=False)}")
        print(f"To go on: {connection.command('enable')}")
        warn([f"another guard runs in {each}, and was not stopped" for each in connection.other_guards()])


def enable(namespace: NamespaceFlag = "sim", discovery_range: DiscoveryFlag = None) -> None:
    """Enable the guard, and clear a stop. The arm may move at once."""
    _require_ros("enable")
    from armscout.graphs.connection import connected

    with connected(namespace, client_environment(namespace, discovery_range)) as connection:
        connection.enable()
        print(f"Enabled the arm in {connection.namespace}.{_guards_state(connection, enabled=True)}")


def _guards_state(connection: "Connection", *, enabled: bool) -> str:
    """In its own words, if they come."""
    state = connection.guard_event(lambda event: event.values["enabled"] == enabled, ANSWER_SECONDS)
    return f" The guard is {printable(state.message)}." if state else ""


def _require_ros(command: str) -> None:
    if find_spec("rclpy") is None:
        raise InputError(f"armscout {command} needs rclpy: source ROS 2, or run: pip install '.[ros]'")
