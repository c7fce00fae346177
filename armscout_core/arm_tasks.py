"""The arm tasks by name. Each is a file in config/tasks/."""

from pathlib import Path

from armscout_core.arm_task import ArmTask
from armscout_core.config import TaskConfig
from armscout_core.errors import InputError, unknown_choice
from armscout_core.fetch import FetchDefinition, FetchTask
from armscout_core.files import shipped_config, shipped_names
from armscout_core.profile import load_profile
from armscout_core.reach import ReachDefinition, ReachTask
from armscout_core.settings import Settings, load_file


def arm_task_names() -> list[str]:
    return shipped_names("tasks")


def load_arm_task(config: TaskConfig) -> ArmTask:
    if config.task not in arm_task_names():
        raise InputError(unknown_choice("arm task", config.task, arm_task_names()), "task")
    schema = FetchDefinition if config.task.startswith("fetch-") else ReachDefinition
    definition = load_file(shipped_config("tasks", f"{config.task}.yaml"), schema)
    robot = config.robot or definition.robot
    profile = load_profile(robot)
    if robot not in shipped_names("robots"):
        robot = str(Path(robot).resolve())  # a run is opened again from other folders
    locked = definition.locked if config.locked is None else config.locked
    definition = definition.model_copy(update={"robot": robot, "locked": locked})
    if isinstance(definition, FetchDefinition):
        return FetchTask(config.task, definition, profile)
    assert isinstance(definition, ReachDefinition)
    return ReachTask(config.task, definition, profile)


def task_from_arguments(task: str, locked: object, robot: str | None) -> ArmTask:
    """For an environment's constructor."""
    given = Settings.given({"task": task, "locked": locked, "robot": robot}, "argument {}")
    with given.naming_sources():
        return load_arm_task(given.check(TaskConfig))
