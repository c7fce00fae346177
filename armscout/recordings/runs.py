"""The events that armscout's own nodes left in a recording, and the runs that they describe."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from armscout_core.config.definitions import checked_definition, is_task_file
from armscout_core.config.files import shipped_names
from armscout_core.config.migration import migrate
from armscout_core.config.run_config import RunConfig, TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.description.profile import RobotProfile, load_profile
from armscout_core.errors import InputError
from armscout_core.safety.workcell import load_workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.registry import task_in


@dataclass
class Event:
    """One report of a node, from the `events` topic."""

    heard: int  # ns
    name: str
    message: str
    is_problem: bool
    values: dict[str, Any]
    stamp: int = 0  # ns on the joint states' clock, once a recording has placed it


@dataclass(frozen=True)
class RecordedRun:
    """A controller's run, as its `run` event describes it."""

    event: Event
    config: RunConfig  # without its agent's own settings
    task: ArmTask

    @property
    def reward_topic(self) -> str | None:
        """If it has one, its episodes have no goal."""
        return self.config.reward_topic or self.task.reward_topic


def recorded_runs(
    events: list[Event], profile: RobotProfile | None, warnings: list[str]
) -> list[RecordedRun]:
    """A `profile` replaces the recorded one."""
    runs = []
    for event in (event for event in events if event.name == "run"):
        event.values = migrate("run event", event.values, "the bag")
        try:
            config = Settings(dict(event.values["config"])).only(RunConfig).check(RunConfig)
            own = profile or _with_local_model(RobotProfile.model_validate(event.values["profile"]))
            stated = is_task_file(config.task) and event.values.get("definition")
            definition = checked_definition(Settings(dict(stated)), "its task") if stated else None
            cell = load_workcell(config, _driver_name(events), own, definition)
            runs.append(RecordedRun(event, config, task_in(cell)))
        except (KeyError, TypeError, ValueError) as error:
            reason = (
                "it is incomplete" if isinstance(error, KeyError | TypeError | ValidationError) else error
            )
            if profile and profile.model.needs_shapes:  # a plain model has no tasks or drivers to fit
                raise InputError(
                    f"the bag's run does not fit the profile of {profile.name}: {reason}"
                ) from error
            warnings.append(f"a run event was ignored: {reason}")
    return runs


def task_settings(run: RecordedRun) -> dict[str, Any]:
    """For a new run on the same task."""
    values = run.config.model_dump(include=set(TaskConfig.model_fields))
    if values["robot"] not in shipped_names("robots") and not Path(str(values["robot"])).is_file():
        del values["robot"]  # the identity will tell if the shipped one differs in what matters
    return values


def _driver_name(events: list[Event]) -> str | None:
    guarded: dict[str, str] = next((event.values["task"] for event in events if event.name == "guard"), {})
    return dict(guarded).get("driver")


def _with_local_model(profile: RobotProfile) -> RobotProfile:
    """The recorded paths are another machine's."""
    if profile.name not in shipped_names("robots") or Path(profile.model.file).is_file():
        return profile
    return profile.model_copy(update={"model": load_profile(profile.name).model})
