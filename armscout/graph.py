"""The simulation's ROS graph as plain data, which the launch file and `armscout demo` both start."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from armscout.agents import AGENTS, node_of, with_default_agent
from armscout_core.errors import InputError, unknown_choice
from armscout_core.node_config import CellNodeConfig, ControllerConfig
from armscout_core.node_run import open_node_run
from armscout_core.run import Run
from armscout_core.settings import Schema, Settings

MODULES = {
    "sim_node": "sim.node",
    "guard_node": "guard_node.node",
    "emuq_node": "emuq_node.node",
    "liberty_node": "liberty_node.node",
}
_GRAPH_ARGUMENTS = {
    "config": "A YAML file of settings. Launch arguments win over it.",
    "namespace": "The nodes' namespace. Default: sim, away from any real arm's topics.",
    "discovery_range": "ROS_AUTOMATIC_DISCOVERY_RANGE for the nodes. Default: LOCALHOST.",
}


@dataclass(frozen=True)
class Graph:
    run: Run  # as the controller will open it
    parameters: dict[str, dict[str, Any]]  # by executable
    namespace: str
    environment: dict[str, str]

    @property
    def controller(self) -> str:
        return node_of(self.run.config.agent)

    @property
    def learns(self) -> bool:
        return bool(self.parameters[self.controller]["learn"])


def sim_graph(given: Settings, namespace: str = "sim", discovery_range: str = "LOCALHOST") -> Graph:
    """Checks the settings as the nodes would, so that bad input is refused before any starts."""
    options, run = open_node_run(AGENTS, given if _has_checkpoint(given) else with_default_agent(given))
    values = run.config.as_parameters() | options.as_parameters()
    cell = {key: values[key] for key in CellNodeConfig.model_fields}
    controller = {key: value for key, value in values.items() if value != ""}
    parameters = {"sim_node": cell, "guard_node": cell, node_of(run.config.agent): controller}
    return Graph(run, parameters, namespace, {"ROS_AUTOMATIC_DISCOVERY_RANGE": discovery_range})


def launch_arguments() -> dict[str, str]:
    """Every launch argument's description."""
    schemas: list[type[Schema]] = [ControllerConfig, *(kind.schema for kind in AGENTS.values())]
    fields = {
        key: field.description or "" for schema in schemas for key, field in schema.model_fields.items()
    }
    return _GRAPH_ARGUMENTS | fields


def graph_from_launch(
    configurations: Mapping[str, str], command_line: Iterable[str], default_task: str
) -> Graph:
    """An empty argument means its default. Unknown ones may be a parent launch file's."""
    known = launch_arguments()
    for name in (argument.partition(":=")[0] for argument in command_line):
        if name not in known and get_close_matches(name, known, cutoff=0.8):
            raise InputError(unknown_choice("launch argument", name, known))
    values = {name: configurations[name] for name in known if configurations.get(name)}
    from_file = Settings.from_file(Path(values.pop("config"))) if "config" in values else Settings()
    placement = {name: values.pop(name) for name in ("namespace", "discovery_range") if name in values}
    given = from_file | Settings.given(values, "launch argument {}")
    defaults: dict[str, Any] = {} if _has_checkpoint(given) else {"task": default_task}
    if default_task.startswith("fetch-"):
        defaults["autoplay"] = True
    return sim_graph(Settings(defaults) | given, **placement)


def _has_checkpoint(given: Settings) -> bool:
    options = given.only(ControllerConfig).check(ControllerConfig)
    return options.resume or options.checkpoint is not None
