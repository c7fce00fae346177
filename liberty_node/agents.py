"""PPO, LIBERTY and the scripted controller, by name. torch is imported only when one is built."""

from armscout_core.agent import Agent
from armscout_core.catalogue import AgentKind, Catalogue
from armscout_core.config import RunConfig
from armscout_core.task import Task
from liberty_node.config import LibertyConfig, PpoConfig
from liberty_node.scripted import ScriptedController


def _ppo(task: Task, config: PpoConfig) -> Agent:
    from liberty_node.ppo import Ppo

    return Ppo(task, config)


AGENTS: Catalogue = {
    "liberty": AgentKind(LibertyConfig, _ppo, ("ppo.yaml", "liberty.yaml"), learns_in_node=False),
    "liberty-paper": AgentKind(LibertyConfig, _ppo, ("ppo.yaml",), learns_in_node=False),
    "ppo": AgentKind(PpoConfig, _ppo, ("ppo.yaml",), learns_in_node=False),
    "scripted": AgentKind(RunConfig, ScriptedController),
}
