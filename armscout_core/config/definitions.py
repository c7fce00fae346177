"""What a task on an arm is made of, as a task file or a profile's `reach` section gives it."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, ValidationInfo, field_validator

from armscout_core.config.files import shipped_config, shipped_names
from armscout_core.config.settings import Schema, Settings, load_file
from armscout_core.errors import InputError, unknown_choice


def _joint_list(value: Any) -> Any:
    """Joints as people give them: `3,4`, `3 4`, `[3, 4]`, `3`, names, or `none`."""
    items = value if isinstance(value, list | tuple) else [value]
    if value == "" or not all(isinstance(item, str | int) for item in items):
        raise ValueError("give joint numbers or names, such as 3,4,5,6, or none")
    words = " ".join(map(str, items)).strip("[] ").replace(",", " ").split()
    return () if [word.lower() for word in words] == ["none"] else tuple(words)


JointList = Annotated[tuple[str, ...], BeforeValidator(_joint_list)]
MIN_OBJECT_DISTANCE = 0.1  # m from the hand, seen from above, at the start
SCENES = r"^python://gymnasium_robotics/envs/assets/fetch/(push|pick_and_place|slide)\.xml$"
Point = tuple[float, float, float]
RosName = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]


class ArmRules(Schema):
    """What every task on an arm states."""

    locked: JointList
    """The joints that are locked by default."""
    max_torque: tuple[PositiveFloat, ...]
    """An agent's limit for each joint, on top of gravity compensation."""
    decision_rate: PositiveFloat
    """Steps per second. It must divide `control_rate`."""
    episode_seconds: PositiveFloat
    """The longest episode."""
    goal_radius: PositiveFloat
    """The distance at which a goal is reached."""


class ReachRules(ArmRules):
    """A reach task's numbers, as a profile's `reach` section gives them."""

    joint_travel: tuple[PositiveFloat, ...]
    """How far each joint may move from home, within its range."""
    target_travel: Annotated[float, Field(gt=0, le=1)]
    """The fraction of `joint_travel` in which targets lie."""
    min_target_distance: PositiveFloat
    """From the hand at home to a target."""


class ArmDefinition(ArmRules):
    """A task with the robot that plays it."""

    identifying_keys: ClassVar[set[str]]  # its own keys that give actions or observations their meaning
    run_keys: ClassVar[set[str]] = set()  # which it takes of a run's settings that depend on the task
    is_simulated_only: ClassVar[bool] = False

    kind: str
    """`reach`, `button`, `recover`, `fetch` or `push`. It decides the other keys."""
    robot: str
    """`jaco`, `fetch`, or a profile's path from the file's folder."""
    agent: str = "emuq"
    """It plays unless a run names another. Default: `emuq`, `scout` or `liberty`, by the kind."""

    @field_validator("joint_travel", "home", check_fields=False)
    @classmethod
    def _is_per_joint(cls, values: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
        if len(values) != (count := len(info.data.get("max_torque", values))):
            raise ValueError(f"it has {len(values)} numbers and max_torque {count}; give one for each joint")
        return values

    @field_validator("episode_seconds")
    @classmethod
    def _lasts_a_step(cls, seconds: float, info: ValidationInfo) -> float:
        if (rate := info.data.get("decision_rate")) and round(seconds * rate) < 1:
            raise ValueError(f"an episode needs one step at least, which takes {1 / rate:g} s")
        return seconds


class ReachDefinition(ReachRules, ArmDefinition):
    """Reaching a point by torques, near home."""

    identifying_keys: ClassVar[set[str]] = {"joint_travel"}
    run_keys: ClassVar[set[str]] = {"dynamics", "rough", "reward_topic"}

    kind: str = "reach"


class ButtonDefinition(ReachDefinition):
    """Finding a button. It has the radius `goal_radius`, and lies where a reach task's target could."""

    kind: str = "button"


class RecoverDefinition(ReachDefinition):
    """Practice and then targets, on an arm with faults. `goal_radius` is the reward's. Lengths are in m."""

    run_keys: ClassVar[set[str]] = {"dynamics", "faults", "rough", "sensing", "practice_seconds"}

    kind: str = "recover"
    agent: str = "scout"
    tolerance: PositiveFloat
    """Within which the hand must come to rest at a target."""
    min_base_distance: PositiveFloat
    """From a target to the base's axis."""
    min_target_height: PositiveFloat
    """Above the table."""
    model_error: PositiveFloat
    """Added to every clearance, for a hand that is not where the model says."""
    least_height: PositiveFloat = 0.02
    """Above the table, of a goal after practice."""
    creep_speed: PositiveFloat = 0.15
    """In m/s, at which the guard lets the arm into its clearances, unless the profile gives another."""

    @classmethod
    def like(cls, reach: ReachRules, robot: str, control_rate: float) -> "RecoverDefinition":
        """For any arm: the Jaco's task, scaled by the goal radius of that arm's reach task."""
        jacos = load_file(shipped_config("tasks", "jaco-recover.yaml"), cls)
        scale = reach.goal_radius / jacos.goal_radius
        keys = (
            "tolerance",
            "min_base_distance",
            "min_target_height",
            "model_error",
            "least_height",
            "creep_speed",
        )
        lengths = {key: scale * getattr(jacos, key) for key in keys}
        own = {"robot": robot, "locked": (), "decision_rate": control_rate}
        return cls.model_validate(reach.model_dump() | lengths | own)


class TableScene(Schema):
    """A table with an object on it. Lengths are in m."""

    file: Annotated[str, Field(pattern=SCENES)]
    """Gymnasium-Robotics' `push`, `pick_and_place` or `slide` scene, named as in the shipped files."""
    base: Point = (0, 0, 0)
    """Where the robot's base stands in that scene."""
    object_range: Annotated[float, Field(ge=MIN_OBJECT_DISTANCE)]
    """How far from `centre` the object starts at most, in x and in y. At least 0.1."""
    object_height: PositiveFloat
    """Of the object's centre at rest."""


class FetchDefinition(ArmDefinition):
    """A task whose action is the hand's velocity. Positions are in m in the base frame."""

    identifying_keys: ClassVar[set[str]] = {"hand_speed", "hand_low", "hand_high"}
    run_keys: ClassVar[set[str]] = {"reward_topic"}
    is_simulated_only: ClassVar[bool] = True

    kind: str = "fetch"
    agent: str = "liberty"
    home: tuple[float, ...]
    """Each joint's angle at an episode's start."""
    centre: Point
    """The point that objects and goals are drawn around."""
    target_range: PositiveFloat
    """How far from `centre` a goal lies at most, along each axis."""
    target_offset: float = 0.0
    """Moves the goals along x."""
    target_lift: Annotated[float, Field(ge=0)] = 0.0
    """Half of the goals are raised by up to this."""
    scene: TableScene | None = None
    """The table and its object."""
    uses_gripper: bool = False
    """Whether an action also moves the fingers."""
    hand_speed: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    """In m/s along x, y and z, at a full action."""
    hand_low: Point
    """The corners of the box that the hand keeps to."""
    hand_high: Point
    """The corners of the box that the hand keeps to."""

    @field_validator("hand_high")
    @classmethod
    def _is_above_the_low(cls, high: Point, info: ValidationInfo) -> Point:
        if np.less(high, info.data.get("hand_low", high)).any():
            raise ValueError("it must not lie below hand_low")
        return high


class PushDefinition(FetchDefinition):
    """Pushing on the arm's own table, from which heights count. `home` has the hand upright near `centre`."""

    identifying_keys: ClassVar[set[str]] = {"hand_speed", "hand_low", "hand_high", "centre"}
    run_keys: ClassVar[set[str]] = {"faults", "rough", "self_model", "reward_topic"}
    is_simulated_only: ClassVar[bool] = False

    kind: str = "push"
    scene: TableScene = Field()
    joint_travel: tuple[PositiveFloat, ...]
    """How far each joint may move either side of the profile's home, in rad."""
    finger_length: PositiveFloat
    """From the hand's frame to the tips of the closed fingers, in m along its z axis."""
    finger_radius: PositiveFloat
    """Of a circle around those tips, in m."""
    model_error: PositiveFloat
    """Added to every clearance, in m, for a hand that is not where the model says."""
    creep_speed: PositiveFloat
    """In m/s, at which the guard lets the arm into its clearances, unless the profile gives another."""

    @field_validator("uses_gripper")
    @classmethod
    def _pushes_with_closed_fingers(cls, uses_gripper: bool) -> bool:
        if uses_gripper:
            raise ValueError("a push task keeps its fingers closed")
        return uses_gripper


_KINDS: dict[str, type[ArmDefinition]] = {
    "reach": ReachDefinition,
    "button": ButtonDefinition,
    "recover": RecoverDefinition,
    "fetch": FetchDefinition,
    "push": PushDefinition,
}


def is_task_file(task: str) -> bool:
    return task.lower().endswith((".yaml", ".yml"))


def full_name(task: str) -> str:
    """A file's absolute path, since a run is opened again from other folders. Any other name stays."""
    if not is_task_file(task):
        return task
    path = Path(task).expanduser()
    return str(path.parent.resolve() / path.name)  # a link keeps its own name


def short_name(task: str) -> str:
    """Without a file's folders."""
    return Path(task).name if is_task_file(task) else task


def has_definition(task: str) -> bool:
    """Whether a file defines it: the user's, or one in config/tasks/."""
    return is_task_file(task) or task in shipped_names("tasks")


def read_definition(task: str) -> ArmDefinition:
    """Of a task that `has_definition`."""
    return _read(Path(task).expanduser()) if is_task_file(task) else shipped_definition(task)


def shipped_definition(name: str) -> ArmDefinition:
    """From config/tasks/NAME.yaml."""
    return _read(shipped_config("tasks", f"{name}.yaml"))


def _read(path: Path) -> ArmDefinition:
    """A profile's path counts from the file's folder."""
    definition = checked_definition(Settings.from_file(path).migrated("task", path), str(path))
    if definition.robot in shipped_names("robots"):
        return definition
    return definition.model_copy(update={"robot": str(path.parent / Path(definition.robot).expanduser())})


def checked_definition(given: Settings, source: str) -> ArmDefinition:
    """By the schema that its `kind` names."""
    if (kind := str(given.values.get("kind") or "")) not in _KINDS:
        raise InputError(f"{given.sources.get('kind', source)}: {unknown_choice('kind', kind, _KINDS)}")
    return given.within(source, _KINDS[kind]).check(_KINDS[kind])


def kind_of(task: str) -> str:
    """From a task's name. A profile's own tasks are named after their kinds."""
    return read_definition(task).kind if has_definition(task) else task


def run_keys_of(task: str) -> set[str]:
    """From a task's name. A task without an arm has none, and a file that has moved may have had any."""
    if is_task_file(task) and not Path(task).expanduser().exists():
        return {key for schema in _KINDS.values() for key in schema.run_keys}
    return _KINDS.get(kind_of(task), ArmDefinition).run_keys


def tasks_taking(key: str, tasks: list[str]) -> list[str]:
    """Those of these names that take a run's setting, kind by kind."""
    kinds = [kind for kind, schema in _KINDS.items() if key in schema.run_keys]
    return [task for kind in kinds for task in tasks if kind_of(task) == kind]


def default_agent(task: str) -> str | None:
    """From a task's name. A task without an arm has none."""
    if has_definition(task):
        return read_definition(task).agent
    return str(_KINDS[task].model_fields["agent"].default) if task in _KINDS else None


def preset_name(task: str) -> str:
    """The task whose presets it takes. A file takes those of the shipped task that it differs least from."""
    if not is_task_file(task):
        return task
    own = read_definition(task)
    if own.kind in ("reach", "recover") and own.robot not in shipped_names("robots"):
        return own.kind  # as a profile's own task
    shipped = {name: shipped_definition(name) for name in shipped_names("tasks")}
    differences = {
        name: sum(value != getattr(each, key) for key, value in own)
        for name, each in shipped.items()
        if each.kind == own.kind
    }
    return min(differences, key=lambda name: (differences[name], len(name)))
