"""Every agent by name, and the node that runs it."""

from armscout_core.config.definitions import shipped_definition
from armscout_core.config.files import shipped_names
from armscout_core.config.run_config import OWN_RECOVER_TASK
from armscout_core.config.settings import Settings
from armscout_core.learning.catalogue import Catalogue
from emuq_node.agents import AGENTS as EMUQ_AGENTS
from liberty_node.agents import AGENTS as LIBERTY_AGENTS

AGENTS: Catalogue = {**EMUQ_AGENTS, **LIBERTY_AGENTS}


def node_of(agent: str) -> str:
    return "liberty_node" if agent in LIBERTY_AGENTS else "emuq_node"


def with_default_agent(given: Settings) -> Settings:
    """For a run with no checkpoint to name its agent. A shipped task says which plays it."""
    task = str(given.values.get("task"))
    task = "jaco-recover" if task == OWN_RECOVER_TASK else task  # which it is scaled from
    if task not in shipped_names("tasks"):
        return given
    return Settings({"agent": shipped_definition(task).agent}) | given
