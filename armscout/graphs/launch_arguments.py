"""From a launch file's arguments to its graph."""

from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from armscout.graphs.graph import Displays, Graph, Rehearsal, hardware_graph, has_checkpoint, shown, sim_graph
from armscout.graphs.ports import PageConfig
from armscout.simulator import sim
from armscout.training.agents import AGENTS
from armscout_core.config.definitions import shipped_definition
from armscout_core.config.node_config import ControllerConfig, GuardConfig, SimConfig
from armscout_core.config.parameter_file import read_settings
from armscout_core.config.run_config import layered
from armscout_core.config.settings import Schema, Settings
from armscout_core.errors import InputError, unknown_key

GRAPH_ARGUMENTS = {
    "config": "A YAML file of settings. Launch arguments win over it.",
    "namespace": "The nodes' namespace. Default: none for a real arm; else sim, standin or replay.",
    "discovery_range": "LOCALHOST or SUBNET. Default: unchanged for a real arm; else LOCALHOST.",
    "record": "A new folder to record a rosbag2 into.",
    "port": "Serve the live page on this port; 0 for any free one.",
}


def launch_arguments(*, hardware: bool = False) -> dict[str, str]:
    """Every launch argument's description."""
    schemas: list[type[Schema]] = [
        Displays,
        ControllerConfig,
        GuardConfig,
        *(kind.schema for kind in AGENTS.values()),
    ]
    schemas = [Rehearsal, sim.StandinConfig, *schemas] if hardware else [SimConfig, *schemas]
    fields = {
        key: field.description or "" for schema in schemas for key, field in schema.model_fields.items()
    }
    foreign = ("lockstep", "lockstep_timeout") if hardware else ("driver", "scene_seed")
    return GRAPH_ARGUMENTS | {
        key: text for key, text in fields.items() if key not in (*foreign, "follow", "faults_out")
    }


def graph_from_launch(
    configurations: Mapping[str, str],
    command_line: Iterable[str],
    default_task: str,
    *,
    hardware: bool = False,
) -> Graph:
    known = launch_arguments(hardware=hardware)
    return launched(partial(task_graph, default_task, hardware), known, configurations, command_line)


def launched(
    build: Callable[..., Graph],
    known: Collection[str],
    configurations: Mapping[str, str],
    command_line: Iterable[str],
) -> Graph:
    """An empty argument means its default. Unknown ones may be a parent launch file's."""
    for name in (argument.partition(":=")[0] for argument in command_line):
        if name not in known and get_close_matches(name, [*known, "driver"], cutoff=0.8):
            raise InputError(unknown_key(name, list(known), "launch argument"))
    values = {name: configurations[name] for name in known if configurations.get(name)}
    return built(build, Settings.given(values, "launch argument {}"))


def built(build: Callable[..., Graph], given: Settings) -> Graph:
    """What `build` makes of the settings, with the `GRAPH_ARGUMENTS` among them applied."""
    values = given.values
    from_file = read_settings(Path(values["config"])) if "config" in values else Settings()
    placement = {name: values[name] for name in ("namespace", "discovery_range") if name in values}
    graph = build(layered(from_file, given.without(*GRAPH_ARGUMENTS)), **placement)
    graph = graph.recorded(Path(values["record"]).expanduser()) if "record" in values else graph
    return graph.with_page(given.only(PageConfig)) if "port" in values else graph


def task_graph(default_task: str, hardware: bool, given: Settings, **placement: str) -> Graph:
    defaults: dict[str, Any] = {}
    if not AGENTS[shipped_definition(default_task).agent].learns_in_node:  # so a shipped policy plays
        defaults = {"autoplay": True} | ({} if has_checkpoint(given) else {"task": default_task})
    return shown(hardware_graph if hardware else sim_graph, Settings(defaults) | given, **placement)
