"""What a launch file declares and starts, as plain data. `kind` is sim, hardware or replay."""

from collections.abc import Iterable, Mapping
from typing import Any

from armscout.graphs.launch_arguments import graph_from_launch, launch_arguments, launched
from armscout.graphs.replay_graph import REPLAY_ARGUMENTS, replay_graph


def declared_arguments(kind: str) -> dict[str, str]:
    """Every launch argument's description."""
    return REPLAY_ARGUMENTS if kind == "replay" else launch_arguments(hardware=kind == "hardware")


def planned_nodes(
    kind: str, default_task: str, configurations: Mapping[str, str], command_line: Iterable[str]
) -> list[dict[str, Any]]:
    """The keyword arguments of each `launch_ros` node, and whether its exit `ends_launch`."""
    if kind == "replay":
        graph = launched(replay_graph, REPLAY_ARGUMENTS, configurations, command_line)
    else:
        graph = graph_from_launch(configurations, command_line, default_task, hardware=kind == "hardware")
    nodes: list[dict[str, Any]] = [
        {
            "package": "armscout",
            "executable": executable,
            "parameters": [{key: value for key, value in parameters.items() if value != ""}],
            "output": "screen",
            "ends_launch": not graph.outlives(executable),
        }
        for executable, parameters in graph.parameters.items()
    ]
    if graph.rviz_arguments:
        nodes.append(
            {
                "package": "rviz2",
                "executable": "rviz2",
                "arguments": graph.rviz_arguments,
                "ends_launch": False,
            }
        )
    placement = {"namespace": graph.namespace or None, "additional_env": graph.environment}
    return [node | placement for node in nodes]
