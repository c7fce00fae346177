"""Writes the reference's tables from the schemas, the topics and the commands. Run it with `make docs`.

Each key of `BLOCKS` names a generated block in one of the `PAGES`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from armscout.experiments.definition import Experiment
from armscout.graphs.graph import Displays, Rehearsal
from armscout.lerobot.config import BridgeConfig
from armscout.recordings.config import RecorderConfig, ReplayConfig
from armscout.training.agents import AGENTS
from armscout_core.config.definitions import (
    ArmDefinition,
    ArmRules,
    FetchDefinition,
    PushDefinition,
    ReachRules,
    RecoverDefinition,
    TableScene,
)
from armscout_core.config.node_config import (
    ControllerConfig,
    FaultyArmConfig,
    GuardConfig,
    NodeConfig,
    SimConfig,
)
from armscout_core.config.run_config import RunConfig, TaskConfig
from armscout_core.description.dynamics_file import ArmDynamics, JointDynamics
from armscout_core.description.hardware import Driver, Hardware
from armscout_core.description.profile import Gripper, Joint, ModelFiles, RobotProfile, Safety
from armscout_core.robot.faults import Fault
from armscout_core.ros.topics import INTERFACES
from docs.blocks import filled
from docs.command_tables import commands_text
from docs.key_tables import key_list, own_keys, settings_table, table
from emuq_node.baselines.jacobian import JacobianConfig
from emuq_node.baselines.jacobian_integral import JacobianIntegralConfig
from emuq_node.config import DoraConfig, EmuqConfig, FeatureConfig, QLearningConfig, RffqConfig
from emuq_node.scout.config import ScoutConfig
from liberty_node.config import BonusConfig, LibertyConfig, PpoConfig, ShapingConfig
from sim.standin.config import StandinConfig

REFERENCE = Path(__file__).parent / "reference"
PAGES = [
    REFERENCE / f"{name}.md"
    for name in ("settings", "profile", "formats", "ros", "commands", "lerobot", "tasks")
]
SECTIONS = "model", "joints", "safety", "obstacles", "gripper", "reach", "hardware"  # each under a heading


def _interfaces(header: str, *kinds: str) -> str:
    chosen = {name: each for name, each in INTERFACES.items() if each.kind in kinds}
    return table(
        [header, "Type", "Meaning"],
        ([f"`{name}`", f"`{each.type}`", each.meaning] for name, each in chosen.items()),
    )


def _jacobian_settings() -> str:
    """The two controllers share their keys, with other defaults."""
    defaults = (
        f"`{key}` {JacobianIntegralConfig.model_fields[key].default:g}"
        for key in own_keys(JacobianIntegralConfig)
    )
    return f"{settings_table(JacobianConfig)}\n\n`jacobian-integral` has only {' and '.join(defaults)}."


# A table lists the fields that its schemas declare themselves, without those that an earlier table explains.
BLOCKS: dict[str, Callable[[], str]] = {
    "agents": lambda: "The agents are " + ", ".join(f"`{name}`" for name in AGENTS) + ".",
    "run": partial(settings_table, TaskConfig, RunConfig),
    "emuq": partial(settings_table, FeatureConfig, EmuqConfig),
    "q-learning": partial(settings_table, QLearningConfig, RffqConfig, DoraConfig),
    "scout": partial(settings_table, ScoutConfig),
    "jacobian": _jacobian_settings,
    "ppo": partial(settings_table, PpoConfig),
    "shaping": partial(settings_table, BonusConfig, ShapingConfig, LibertyConfig),
    "node": partial(settings_table, NodeConfig, GuardConfig),
    "controller": partial(settings_table, ControllerConfig, without=["follow"]),
    "simulator": partial(settings_table, SimConfig, FaultyArmConfig, without=RunConfig.model_fields),
    "standin": partial(settings_table, StandinConfig, without=["robot", "seized"]),
    "recorder": partial(settings_table, RecorderConfig),
    "lerobot": partial(settings_table, BridgeConfig),
    "launch": partial(settings_table, Displays, Rehearsal),
    "replay": partial(settings_table, ReplayConfig, without=["robot"]),
    "profile": partial(key_list, RobotProfile, without=SECTIONS),
    "model": partial(key_list, ModelFiles),
    "joint": partial(key_list, Joint),
    "safety": partial(key_list, Safety),
    "gripper": partial(key_list, Gripper),
    "reach": partial(key_list, ArmRules, ReachRules),
    "task": partial(key_list, ArmDefinition),
    "recover-task": partial(key_list, RecoverDefinition, without=["kind", "agent"]),
    "fetch-task": partial(key_list, FetchDefinition, without=["kind", "agent"]),
    "scene": partial(key_list, TableScene),
    "push-task": partial(key_list, PushDefinition, without=["kind", "scene"]),
    "hardware": partial(key_list, Hardware),
    "driver": partial(key_list, Driver),
    "experiment": partial(key_list, Experiment),
    "fault": partial(key_list, Fault, without=["kind", "size"]),
    "dynamics": partial(key_list, ArmDynamics, JointDynamics, without=["format_version"]),
    "topics": partial(_interfaces, "Topic", "topic"),
    "services": partial(_interfaces, "Service or action", "service", "action"),
    "commands": partial(commands_text, {key for kind in AGENTS.values() for key in kind.schema.model_fields}),
}


def regenerated(page: str) -> str:
    return filled(page, lambda name: BLOCKS[name]())


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
