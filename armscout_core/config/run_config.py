"""The config schema. Its names are the YAML keys, the flags and the ROS parameters."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from armscout_core.config.definitions import JointList, RosName, is_task_file, run_keys_of, tasks_taking
from armscout_core.config.files import shipped_names
from armscout_core.config.settings import Schema, Settings
from armscout_core.config.yaml_input import parse_value

OWN_TASK, OWN_RECOVER_TASK = "reach", "recover"  # those that a profile defines for its own arm
ROUGH = True  # the default of every setting and argument `rough`
Sensing = Literal["reward", "tracker", "marker", "touch"]
Signal = Literal["reward", "tracker", "marker"]  # those that the cell sends
PRACTICE_SECONDS, TOUCH_SECONDS = 60.0, 120.0


def arm_task_names() -> list[str]:
    return [*shipped_names("tasks"), OWN_TASK, OWN_RECOVER_TASK]


def is_arm_task(task: str) -> bool:
    return is_task_file(task) or task in arm_task_names()


def named_modules(settings: Mapping[str, Any]) -> dict[str, str]:
    """The modules that the `task` and the `agent` among these settings would import, by key."""
    names = {key: str(settings.get(key)) for key in ("task", "agent")}
    if is_task_file(names["task"]):
        del names["task"]
    return {key: module for key, name in names.items() if (module := name.rpartition(":")[0])}


def layered(*layers: Settings) -> Settings:
    """Later layers win. `steps` wins over `episodes` in a run, so a later `episodes` removes it."""
    merged = Settings()
    for layer in layers:
        merged = (merged.without("steps") if "episodes" in layer.values else merged) | layer
    return merged


def mapping_from_text(value: Any) -> Any:
    """A flag or a ROS parameter cannot hold a mapping, so it gives one as text."""
    value = parse_value(value) if isinstance(value, str) else value
    return {} if value is None else value


def _as_text(value: Any) -> Any:
    """So that one type serves a file, a flag and a ROS parameter."""
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


FileOrContent = Annotated[str | None, BeforeValidator(_as_text)]
JointKey = Annotated[int | str, Field(union_mode="left_to_right")]


class TaskConfig(Schema):
    """What the simulator, the guard and the controller must agree on."""

    task: str = "jaco-reach"
    """A task's name, `FILE.yaml` or `module:Id`. Default: `jaco-reach`, or the profile's `reach`."""
    robot: str | None = None
    """`jaco`, `fetch`, or a profile's path. Default: the task's."""
    locked: JointList | None = None
    """Joints to hold still, such as `3,4`, their names, or `none`. Default: the task's."""
    locked_at: Annotated[dict[JointKey, float], BeforeValidator(mapping_from_text)] = Field(
        default_factory=dict
    )
    """Locked joints' angles in rad, such as `{3: 1.2}`. Default: home."""


class RunConfig(TaskConfig):
    """A learning run. Each agent extends it with its own settings."""

    # Keys that may differ from a checkpoint's. The task's identity judges the robot and its damage.
    changeable: ClassVar[tuple[str, ...]] = (
        "episodes",
        "steps",
        "until_goal",
        "robot",
        "locked",
        "locked_at",
        "faults",
        "dynamics",
        "rough",
        "self_model",
        "sensing",  # a calibrated model may be checked by another hand signal than its own
        "reward_latency",
        "joint_1_zeroed",
        "touch_speed",
        "reward_topic",  # but not whether there is one
        "reward_topic_latency",
        "reward_topic_timeout",
    )
    live: ClassVar[tuple[str, ...]] = ()  # keys that may be set on a running node

    agent: str = "emuq"
    """The method, or `module:Class`. Default: `emuq`; `liberty` for Fetch and push; `scout` for recover."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes every random choice."""
    episodes: int = Field(20, ge=1, le=100_000)
    """Training episodes, unless `steps` is set."""
    steps: int | None = Field(None, ge=1)
    """Training steps. PPO's presets set it."""
    until_goal: bool = False
    """Also end training at the first goal."""
    reward: Literal["task", "classic", "none"] = "task"
    """The reward in training, without an arm. `classic` is dense."""
    reward_delay: int = Field(1, ge=1)
    """Without an arm: the steps between payments of the reward."""
    reward_topic: RosName | None = None
    """In a node: take the reward from this topic, and give the agent no target."""
    reward_topic_latency: float = Field(0.0, ge=0, le=5)
    """The s by which that reward is late."""
    reward_topic_timeout: float = Field(1.0, ge=0.1, le=30)
    """The s after which that reward counts as silent, or as stuck."""
    chain_length: int = Field(10, ge=3, le=1000)
    """The states of `chain`."""
    chain_penalty_rate: float = Field(0.0, ge=0, le=1)
    """The probability that a step of `chain` costs 1."""
    faults: FileOrContent = None
    """The simulated arm's faults: a file, a list, or `random:N`."""
    dynamics: FileOrContent = None
    """A dynamics file, for a matched simulator."""
    rough: bool = ROUGH
    """Give a stand-in, or an arm that takes faults, a real arm's small flaws. `dynamics` turns it off."""
    self_model: str | None = None
    """On `jaco-push`: a run of `scout`, whose calibrated model to use."""
    sensing: Sensing = "reward"
    """What shows the hand: `at_goal`, `tracked_hand`, a detector's pose in any frame, or its own touch."""
    practice_seconds: float = Field(PRACTICE_SECONDS, ge=5, le=3600)
    """A practice's length, in the arm's time. Default: 60, or 120 by touch."""

    @model_validator(mode="before")
    @classmethod
    def _touches_take_longer(cls, values: Any) -> Any:
        is_by_touch = isinstance(values, dict) and values.get("sensing") == "touch"
        return {"practice_seconds": TOUCH_SECONDS} | values if is_by_touch else values

    @field_validator("faults", "rough", "sensing", "practice_seconds", "self_model", "reward_topic")
    @classmethod
    def _is_for_this_kind_of_task(cls, value: Any, info: ValidationInfo) -> Any:
        key, task = str(info.field_name), info.data.get("task", "")
        if value != cls.model_fields[key].default and key not in run_keys_of(task):
            takers = tasks_taking(key, arm_task_names())
            raise ValueError(f"it applies to {' and '.join(takers)}, not to {task}")
        return value

    @field_validator("reward_topic_latency", "reward_topic_timeout")
    @classmethod
    def _has_a_topic(cls, value: float, info: ValidationInfo) -> float:
        if value != cls.model_fields[str(info.field_name)].default and not info.data.get("reward_topic"):
            raise ValueError("it needs reward_topic")
        return value

    @field_validator("dynamics")
    @classmethod
    def _is_for_a_plain_arm(cls, value: str | None, info: ValidationInfo) -> str | None:
        task = info.data.get("task", "")
        if value and "dynamics" not in run_keys_of(task):
            raise ValueError(f"it applies to the reach and recover tasks, not to {task}")
        return value

    @field_validator("reward", "reward_delay", "chain_length", "chain_penalty_rate")
    @classmethod
    def _applies_to_the_task(cls, value: Any, info: ValidationInfo) -> Any:
        key, task = str(info.field_name), info.data.get("task", "")
        if value == cls.model_fields[key].default:
            return value
        applies = not is_arm_task(task) if key.startswith("reward") else key.startswith(f"{task}_")
        if not applies:
            raise ValueError(f"it does not apply to {task}")
        return value
