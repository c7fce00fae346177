"""The arm tasks, by the kind that each one's definition names."""

from collections.abc import Callable

from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.description.profile import RobotProfile
from armscout_core.safety.workcell import Workcell, load_workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.button import ButtonTask
from armscout_core.tasks.fetch import fetch_task, push_task
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.recover import RecoverTask

_KINDS: dict[str, Callable[[Workcell], ArmTask]] = {
    "reach": ReachTask,
    "button": ButtonTask,
    "recover": RecoverTask,
    "fetch": fetch_task,
    "push": push_task,
}


def task_in(cell: Workcell) -> ArmTask:
    return _KINDS[cell.definition.kind](cell)


def load_arm_task(
    config: TaskConfig, driver: str | None = None, profile: RobotProfile | None = None
) -> ArmTask:
    """Takes what `load_workcell` takes."""
    return task_in(load_workcell(config, driver, profile))


def task_from_arguments(**arguments: object) -> ArmTask:
    """For an environment's constructor."""
    given = Settings.given(arguments, "argument {}")
    with given.naming_sources():
        return load_arm_task(given.check(TaskConfig))
