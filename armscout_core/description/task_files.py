"""Finding an arm task's definition. Each is a file, but for a profile's own."""

from armscout_core.config.definitions import (
    ArmDefinition,
    ReachDefinition,
    RecoverDefinition,
    has_definition,
    read_definition,
)
from armscout_core.config.run_config import OWN_RECOVER_TASK, OWN_TASK, TaskConfig, arm_task_names
from armscout_core.config.settings import Settings
from armscout_core.description.profile import RobotProfile, load_profile
from armscout_core.errors import InputError, unknown_choice


def with_default_task(given: Settings) -> Settings:
    """A robot that has a task of its own plays that, unless another is given."""
    if "task" in given.values or not (robot := given.only(TaskConfig).check(TaskConfig).robot):
        return given
    with given.naming_sources():
        return Settings({"task": OWN_TASK} if load_profile(robot).reach else {}) | given


def task_definition(config: TaskConfig, profile: RobotProfile | None = None) -> ArmDefinition:
    """`profile` stands in for the robot that `config` names."""
    name = config.task
    if has_definition(name):
        return read_definition(name)
    if ":" in name:
        raise InputError(f"{name} has no arm, so no node can play it. armscout train and eval can", "task")
    if name not in (OWN_TASK, OWN_RECOVER_TASK):
        raise InputError(unknown_choice("arm task", name, [*arm_task_names(), "or FILE.yaml"]), "task")
    profile = profile or (load_profile(config.robot) if config.robot else None)
    if profile is None or profile.reach is None:
        raise InputError(
            f"{name} needs robot: a profile with a reach section, as armscout draft writes", "task"
        )
    robot = config.robot or profile.name
    if name == OWN_RECOVER_TASK:
        return RecoverDefinition.like(profile.reach, robot, profile.control_rate)
    return ReachDefinition(robot=robot, **profile.reach.model_dump())
