"""Agents by name, each with its schema and its presets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from armscout_core.agent import Agent
from armscout_core.config import RunConfig
from armscout_core.errors import InputError, unknown_choice
from armscout_core.files import shipped_config
from armscout_core.settings import Settings
from armscout_core.task import Task
from armscout_core.yaml_input import read_mapping


@dataclass(frozen=True)
class AgentKind:
    schema: type[RunConfig]
    build: Callable[[Task, Any], Agent]
    presets: str | None = None  # a file in config/agents/


Catalogue = Mapping[str, AgentKind]
CHANCE = AgentKind(RunConfig, Agent)


def resolve_config(agents: Catalogue, given: Settings) -> RunConfig:
    """The schema's defaults, then the agent's presets, then its presets for the task, then `given`."""
    basics = given.only(RunConfig).check(RunConfig)
    if basics.agent not in agents:
        with given.naming_sources():
            raise InputError(unknown_choice("agent", basics.agent, agents), "agent")
    kind, presets = agents[basics.agent], Settings()
    if kind.presets:
        path = shipped_config("agents", kind.presets)
        sections, _ = read_mapping(path)
        for name in ("all tasks", basics.task):
            presets |= Settings.given(sections.get(name, {}), str(path))
    return (presets | given).check(kind.schema)
