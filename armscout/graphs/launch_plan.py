"""What a launch file declares and starts, as plain data. `kind` is sim, hardware or replay."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from armscout.graphs.graph import Graph
from armscout.graphs.launch_arguments import built, graph_from_launch, launch_arguments, launched, task_graph
from armscout.graphs.replay_graph import REPLAY_ARGUMENTS, replay_graph
from armscout_core.config.parameter_file import read_settings
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, unknown_key

_KINDS = {"sim": "a simulation", "hardware": "a driver or a stand-in", "replay": "a replay"}


def declared_arguments(kind: str) -> dict[str, str]:
    """Every launch argument's description."""
    return REPLAY_ARGUMENTS if kind == "replay" else launch_arguments(hardware=kind == "hardware")


def graph_from_flags(given: Settings) -> Graph:
    """For `armscout up`, whose flags also say which launch file is meant."""
    file = given.values.get("config")
    values = (read_settings(Path(file)).values if file else {}) | given.values
    is_hardware = "driver" in values or "standin" in values
    kind = "replay" if "bag" in values or "policy" in values else "hardware" if is_hardware else "sim"
    known = declared_arguments(kind)
    for key in (key for key in given.values if key not in known):
        takers = " or ".join(words for other, words in _KINDS.items() if key in declared_arguments(other))
        if takers:
            raise InputError(f"{given.sources[key]} is for {takers}, and these flags start {_KINDS[kind]}")
        raise InputError(f"{given.sources[key]}: {unknown_key(key, list(known), 'launch argument')}")
    default_task = "fetch-push" if str(values.get("task")).startswith("fetch-") else "jaco-reach"
    return built(replay_graph if kind == "replay" else partial(task_graph, default_task, is_hardware), given)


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
