"""The arm tasks by name. Each is a file in config/tasks/."""

from pathlib import Path

from armscout_core.arm_task import ArmDefinition, ArmTask
from armscout_core.config import TaskConfig
from armscout_core.errors import InputError, unknown_choice
from armscout_core.fetch import FetchDefinition, FetchTask
from armscout_core.files import shipped_config, shipped_names
from armscout_core.profile import RobotProfile, load_profile, require_within_hardware
from armscout_core.reach import ReachDefinition, ReachTask
from armscout_core.settings import Settings, load_file


def arm_task_names() -> list[str]:
    return shipped_names("tasks")


def task_definition(name: str) -> ArmDefinition:
    if name not in arm_task_names():
        raise InputError(unknown_choice("arm task", name, arm_task_names()), "task")
    schema = FetchDefinition if name.startswith("fetch-") else ReachDefinition
    return load_file(shipped_config("tasks", f"{name}.yaml"), schema)


def load_arm_task(
    config: TaskConfig, driver: str | None = None, profile: RobotProfile | None = None
) -> ArmTask:
    """With the name of one of the profile's drivers, for a physical arm. A bag brings its own `profile`."""
    definition = task_definition(config.task)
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


def _with_locks_at(profile: RobotProfile, locked: tuple[str, ...], angles: dict[int, float]) -> RobotProfile:
    """A joint's home is where it is locked."""
    joints = list(profile.joints)
    for number, angle in angles.items():
        if number - 1 not in map(profile.joint_index, locked):
            raise InputError(f"joint {number} is not among the locked ones", "locked_at")
        joint = joints[number - 1]
        if joint.range and not joint.range[0] <= angle <= joint.range[1]:
            raise InputError(f"{angle:g} rad is outside the range of {joint.name}", "locked_at")
        joints[number - 1] = joint.model_copy(update={"home": angle})
    return profile.model_copy(update={"joints": tuple(joints)})


def task_from_arguments(**arguments: object) -> ArmTask:
    """For an environment's constructor."""
    given = Settings.given(arguments, "argument {}")
    with given.naming_sources():
        return load_arm_task(given.check(TaskConfig))
