"""PPO with each bonus, and the scripted controller, by name. torch is imported only when one is built."""

from pkgutil import resolve_name

from armscout_core.config.run_config import RunConfig
from armscout_core.learning.agent import Agent
from armscout_core.learning.catalogue import AgentKind, Catalogue
from armscout_core.tasks.task import Task
from liberty_node.baselines import scripted
from liberty_node.baselines.scripted import ScriptedController
from liberty_node.config import BaselineConfig, LibertyConfig, PpoConfig
from liberty_node.fit import require_fit

SHAPING = "liberty_node.shaping.potential:Shaping"
BASELINES = ("icm", "rnd", "ngu", "ride", "dpba", "vime")


def _learning(schema: type[PpoConfig], bonus: str | None, *presets: str) -> AgentKind:
    def build(task: Task, config: PpoConfig) -> Agent:
        from liberty_node.agent import ActorCriticAgent

        return ActorCriticAgent(task, config, resolve_name(bonus) if bonus else None)

    return AgentKind(schema, build, ("ppo.yaml", *presets), learns_in_node=False, require_fit=require_fit)


AGENTS: Catalogue = {
    "liberty": _learning(LibertyConfig, SHAPING, "liberty.yaml", "replay.yaml"),
    "liberty-ppo": _learning(LibertyConfig, SHAPING, "liberty.yaml"),
    "liberty-paper": _learning(LibertyConfig, SHAPING),
    "ppo": _learning(PpoConfig, None),
    **{
        name: _learning(BaselineConfig, f"liberty_node.baselines.{name}:{name.title()}", f"{name}.yaml")
        for name in BASELINES
    },
    "scripted": AgentKind(RunConfig, ScriptedController, require_fit=scripted.require_fit),
}
