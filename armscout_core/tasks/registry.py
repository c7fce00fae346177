"""The arm tasks by name. Each is a file in config/tasks/, but `reach` is a section of a profile."""

from pathlib import Path

from armscout_core.config.definitions import ArmDefinition, ReachDefinition
from armscout_core.config.files import shipped_config, shipped_names
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings, load_file
from armscout_core.errors import InputError, unknown_choice
from armscout_core.robot.profile import RobotProfile, load_profile, require_within_hardware
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.fetch import FetchDefinition, FetchTask
from armscout_core.tasks.reach import ReachTask

OWN_TASK = "reach"


def arm_task_names() -> list[str]:
    return [*shipped_names("tasks"), OWN_TASK]


def with_default_task(given: Settings) -> Settings:
    if "task" in given.values or not (robot := given.only(TaskConfig).check(TaskConfig).robot):
        return given
    with given.naming_sources():
        return Settings({"task": OWN_TASK} if load_profile(robot).reach else {}) | given


def task_definition(config: TaskConfig, profile: RobotProfile | None = None) -> ArmDefinition:
    name = config.task
    if name not in arm_task_names():
        raise InputError(unknown_choice("arm task", name, arm_task_names()), "task")
    if name != OWN_TASK:
        schema = FetchDefinition if name.startswith("fetch-") else ReachDefinition
        return load_file(shipped_config("tasks", f"{name}.yaml"), schema)
    profile = profile or (load_profile(config.robot) if config.robot else None)
    if profile is None or profile.reach is None:
        raise InputError(
            f"{name} needs robot: a profile with a reach section, as armscout draft writes", "task"
        )
    return ReachDefinition(robot=config.robot or profile.name, **profile.reach.model_dump())


def load_arm_task(
    config: TaskConfig, driver: str | None = None, profile: RobotProfile | None = None
) -> ArmTask:
    """With the name of one of the profile's drivers, for a physical arm. A bag brings its own `profile`."""
    definition = task_definition(config, profile)
    robot = config.robot or definition.robot
    profile = profile or load_profile(robot)
    if robot not in shipped_names("robots"):
        robot = str(Path(robot).resolve())  # a run is opened again from other folders
    locked = definition.locked if config.locked is None else config.locked
    definition = definition.model_copy(update={"robot": robot, "locked": locked})
    if isinstance(definition, FetchDefinition):
        if driver or config.locked_at:
            raise InputError(f"{config.task} runs in simulation only, with any locked joint at home", "task")
        return FetchTask(config.task, definition, profile)
    assert isinstance(definition, ReachDefinition)
    if driver:
        require_within_hardware(profile)
    profile = _with_locks_at(profile, locked, config.locked_at)
    return ReachTask(config.task, definition, profile, profile.driver(driver) if driver else None)


def _with_locks_at(
    profile: RobotProfile, locked: tuple[str, ...], angles: dict[int | str, float]
) -> RobotProfile:
    """A joint's home is where it is locked."""
    joints = list(profile.joints)
    for name, angle in angles.items():
        if (index := profile.joint_index(str(name))) not in map(profile.joint_index, locked):
            raise InputError(f"joint {name} is not among the locked ones", "locked_at")
        joint = joints[index]
        if joint.range and not joint.range[0] <= angle <= joint.range[1]:
            raise InputError(f"{angle:g} rad is outside the range of {joint.name}", "locked_at")
        joints[index] = joint.model_copy(update={"home": angle})
    return profile.model_copy(update={"joints": tuple(joints)})


def task_from_arguments(**arguments: object) -> ArmTask:
    """For an environment's constructor."""
    given = Settings.given(arguments, "argument {}")
    with given.naming_sources():
        return load_arm_task(given.check(TaskConfig))
