"""Every agent by name, and the node that runs it."""

from armscout_core.config.definitions import default_agent
from armscout_core.config.settings import Settings
from armscout_core.learning.catalogue import Catalogue
from emuq_node.agents import AGENTS as EMUQ_AGENTS
from liberty_node.agents import AGENTS as LIBERTY_AGENTS

AGENTS: Catalogue = {**EMUQ_AGENTS, **LIBERTY_AGENTS}


def node_of(agent: str) -> str:
    return "liberty_node" if agent in LIBERTY_AGENTS else "emuq_node"


def with_default_agent(given: Settings) -> Settings:
    """For a run with no checkpoint to name its agent. A task on an arm says which plays it."""
    agent = default_agent(str(given.values.get("task")))
    return Settings({"agent": agent}) | given if agent else given
