"""Agents by name, each with its schema and its presets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from typing import Any

from armscout_core.config.definitions import preset_name
from armscout_core.config.files import shipped_config
from armscout_core.config.run_config import RunConfig, layered
from armscout_core.config.settings import Settings
from armscout_core.config.yaml_input import read_mapping
from armscout_core.description.task_files import with_default_task
from armscout_core.errors import InputError, unknown_choice
from armscout_core.learning.agent import Agent, RandomAgent
from armscout_core.learning.own_agent import OwnAgent, own_agent_class
from armscout_core.tasks.task import Task


@dataclass(frozen=True)
class AgentKind:
    """What is known of an agent before one is built."""

    schema: type[RunConfig]
    build: Callable[[Task, Any], Agent]
    presets: tuple[str, ...] = ()  # files in config/agents/; later ones win
    learns_in_node: bool = True  # false if learning from nothing at an arm's pace takes hours
    models_its_arm: bool = False  # whether its agents have a `calibrated_model`
    # Raises an `InputError` unless the agent can play the task with the config, without building it.
    require_fit: Callable[[Task, Any], object] = lambda task, config: None
    # Whether it works out the joints' velocities, on a task whose actions are torques.
    gives_velocities: Callable[[Task, Any], bool] = lambda task, config: False
    # The settings that a run takes from its task if it starts from nothing. Its checkpoint then states them.
    for_new_run: Callable[[Task, Any], dict[str, Any]] = lambda task, config: {}


Catalogue = Mapping[str, AgentKind]  # the first is the default
CHANCE = AgentKind(RunConfig, RandomAgent)


def kind_named(agents: Catalogue, name: str) -> AgentKind:
    """`module:Class` imports that module."""
    if ":" in name:
        own = own_agent_class(name)
        return AgentKind(own.config_class, partial(OwnAgent, own))
    if name not in agents:
        raise InputError(unknown_choice("agent", name, [*agents, "or module:Class"]), "agent")
    return agents[name]


def agent_kind(agents: Catalogue, given: Settings) -> AgentKind:
    name = given.only(RunConfig).check(RunConfig).agent
    with given.naming_sources():
        return kind_named(agents, name)


def resolve_config(agents: Catalogue, given: Settings) -> RunConfig:
    """The schema's defaults, then the agent's presets, then its presets for the task, then `given`."""
    given = Settings({"agent": next(iter(agents))}) | with_default_task(given)
    kind, presets = agent_kind(agents, given), Settings()
    run = given.only(RunConfig).check(RunConfig)
    task = preset_name(run.task)
    sections = "all tasks", "with reward_topic" if run.reward_topic else f"{task} with targets"
    for name in kind.presets:
        path = shipped_config("agents", name)
        for tasks, values in read_mapping(path)[0].items():
            if any(fnmatch(name, tasks) for name in (task, *sections)):
                presets |= Settings.given(values, str(path))
    return layered(presets, given).check(kind.schema)
