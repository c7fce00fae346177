"""Writes the manual's tables of keys from the schemas. Run it with `make docs`.

A page marks a table with `<!-- generated: NAME -->` and `<!-- end -->`, and NAME is a key of `TABLES`.
A field's docstring is its meaning, and a closing "Default: ..." sentence replaces its default.
"""

import inspect
import json
import re
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from armscout.experiments.definition import Experiment
from armscout.graphs.graph import Displays, Rehearsal
from armscout.recordings.config import RecorderConfig, ReplayConfig
from armscout.training.agents import AGENTS
from armscout_core.config.definitions import ArmRules, ReachRules
from armscout_core.config.node_config import (
    ControllerConfig,
    FaultyArmConfig,
    GuardConfig,
    NodeConfig,
    SimConfig,
)
from armscout_core.config.run_config import RunConfig, TaskConfig
from armscout_core.config.settings import Schema
from armscout_core.description.dynamics_file import ArmDynamics, JointDynamics
from armscout_core.description.hardware import Driver, Hardware
from armscout_core.description.profile import Gripper, Joint, ModelFiles, Obstacle, RobotProfile, Safety
from armscout_core.robot.faults import Fault
from emuq_node.baselines.jacobian import JacobianConfig
from emuq_node.baselines.jacobian_integral import JacobianIntegralConfig
from emuq_node.config import DoraConfig, EmuqConfig, FeatureConfig, QLearningConfig, RffqConfig
from emuq_node.scout.config import ScoutConfig
from liberty_node.config import BonusConfig, LibertyConfig, PpoConfig, ShapingConfig
from sim.standin.config import StandinConfig

REFERENCE = Path(__file__).parent / "reference"
PAGES = [REFERENCE / name for name in ("settings.md", "profile.md", "formats.md")]
MARKED_TABLE = re.compile(r"<!-- generated: (\S+) -->\n.*?<!-- end -->", re.DOTALL)

# A table lists the fields that its schemas declare themselves, and not those that they inherit.
TABLES: dict[str, list[type[Schema]]] = {
    "task": [TaskConfig],
    "training": [RunConfig],
    "features": [FeatureConfig],
    "emuq": [EmuqConfig],
    "q-learning": [QLearningConfig],
    "rffq": [RffqConfig],
    "dora": [DoraConfig],
    "jacobian": [JacobianConfig],
    "scout": [ScoutConfig],
    "jacobian-integral": [JacobianIntegralConfig],
    "ppo": [PpoConfig],
    "bonus": [BonusConfig],
    "shaping": [ShapingConfig, LibertyConfig],
    "node": [NodeConfig],
    "controller": [ControllerConfig],
    "guard": [GuardConfig],
    "simulator": [SimConfig],
    "faulty-arm": [FaultyArmConfig],
    "standin": [StandinConfig],
    "launch": [Displays, Rehearsal],
    "replay": [ReplayConfig],
    "recorder": [RecorderConfig],
    "profile": [RobotProfile],
    "model": [ModelFiles],
    "joint": [Joint],
    "safety": [Safety],
    "obstacle": [Obstacle],
    "gripper": [Gripper],
    "reach": [ArmRules, ReachRules],
    "hardware": [Hardware],
    "driver": [Driver],
    "experiment": [Experiment],
    "fault": [Fault],
    "dynamics": [ArmDynamics],
    "joint-dynamics": [JointDynamics],
}

# The keys whose type does not say what may be written.
ALLOWED_BY_KEY = {
    "agent": ", ".join(f"`{name}`" for name in AGENTS),
    "locked": "Joint numbers or names, or `none`",
    "seized": "Joint numbers or names, or `none`",
    "locked_at": "Mapping from joint to angle",
    "kappa_schedule": "Mapping from episode to κ",
    "agents": "List of names, or mapping from label to settings",
    "tasks": "List of names, or mapping from label to settings",
    "values": "List",
    "joint": "A joint's number or name",
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
ITEMS = {"number": "numbers", "integer": "integers", "string": "names", None: "sections"}


def regenerated(page: str) -> str:
    return MARKED_TABLE.sub(lambda marked: _table(marked[1]), page)


def _table(name: str) -> str:
    rows = ["| Key | Default | Allowed values | Meaning |", "|---|---|---|---|"]
    for schema in TABLES[name]:
        properties = schema.model_json_schema()["properties"]
        for key in filter(schema.model_fields.__contains__, inspect.get_annotations(schema)):
            rows.append(_row(key, schema.model_fields[key], properties[key]))
    return "\n".join([f"<!-- generated: {name} -->", "", *rows, "", "<!-- end -->"])


def _row(key: str, field: FieldInfo, json_schema: dict[str, Any]) -> str:
    if not field.description:
        raise ValueError(f"the field {key} needs a docstring")
    meaning, _, default = " ".join(field.description.split()).partition(" Default: ")
    default = default[:1].upper() + default[1:].removesuffix(".") or _default(field)
    allowed = ALLOWED_BY_KEY.get(key) or _allowed(json_schema)
    return f"| `{key}` | {default} | {allowed} | {meaning} |"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    value = field.get_default(call_default_factory=True)
    if value in (None, (), {}):
        return "None"
    if isinstance(value, float):
        return f"`{value:g}`"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _allowed(json_schema: dict[str, Any]) -> str:
    kind = next(each for each in json_schema.get("anyOf", [json_schema]) if each.get("type") != "null")
    if "enum" in kind:
        return ", ".join(f"`{choice}`" for choice in kind["enum"])
    match kind.get("type"):
        case "boolean":
            return "`true`, `false`"
        case "integer" | "number":
            return str(kind["type"]).capitalize() + _bounds(kind)
        case "array" if "prefixItems" in kind:
            return f"List of {len(kind['prefixItems'])} numbers"
        case "array":
            return f"List of {ITEMS[kind['items'].get('type')]}{_bounds(kind['items'])}"
        case "string":
            return "Text"
        case "object":
            return "Mapping"
    return "Section"


def _bounds(kind: dict[str, Any]) -> str:
    if "minimum" in kind and "maximum" in kind:
        text = f" from {kind['minimum']:,.12g} to {kind['maximum']:,.12g}"
    else:
        text = " and".join(f" {sign} {kind[name]:,.12g}" for name, sign in BOUNDS.items() if name in kind)
    return text + (f", a multiple of {kind['multipleOf']}" if "multipleOf" in kind else "")


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
