"""From settings to a run. Bad input is refused in a plan, before any agent is built."""

import shlex
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from armscout_core.config.definitions import is_task_file
from armscout_core.config.run_config import RunConfig, layered, named_modules
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import AgentKind, Catalogue, agent_kind, kind_named, resolve_config
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.self_model import act_through
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.parts.actions import JointTorques
from armscout_core.tasks.task import Task

TaskLoader = Callable[[RunConfig], Task]


@dataclass(frozen=True)
class RunPlan:
    """A run whose settings have been checked, and whose agent is yet to be built."""

    kind: AgentKind
    config: RunConfig  # with every default filled in
    task: Task
    checkpoint: Checkpoint | None

    def open(self) -> Run:
        """Builds the agent, which may be slow."""
        blind = self.config.model_copy(update={"faults": None, "dynamics": None})  # the simulator's truth
        return Run(self.kind.build(self.task, blind), self.config, self.checkpoint)


def plan_run(
    agents: Catalogue,
    load_task: TaskLoader,
    given: Settings,
    checkpoint: Checkpoint | None = None,
    also_changeable: Collection[str] = (),
) -> RunPlan:
    """A new run, or one that goes on from `checkpoint`, whose settings `given` must not contradict."""
    if checkpoint:
        given, config = _going_on(agents, given, checkpoint, also_changeable)
    else:
        config = resolve_config(agents, given)
    kind = kind_named(agents, config.agent)
    with given.naming_sources():
        task = load_task(config)
        config = config.model_copy(update=task.resolved_config())
        if checkpoint and task.has_targets:
            _require_same_reward(checkpoint, config)
        if config.reward_topic:
            ArmTask.of(task).take_reward_from(config.reward_topic)
        if not checkpoint:
            config = config.model_copy(update=kind.for_new_run(task, config))
        if config.self_model:
            act_through(task, config.self_model)
            config = config.model_copy(
                update={"self_model": str(Path(config.self_model).expanduser().resolve())}
            )
        kind.require_fit(task, config)
        _require_velocities(kind, task, config)
        if checkpoint:
            checkpoint.require_task(task)
    return RunPlan(kind, config, task, checkpoint)


def open_run(
    agents: Catalogue, load_task: TaskLoader, given: Settings, checkpoint: Checkpoint | None = None
) -> Run:
    """Plans a run and opens it."""
    return plan_run(agents, load_task, given, checkpoint).open()


def require_no_import(stored: Settings) -> None:
    """For settings from a file that anyone may have written, since importing a module runs its code."""
    for key, module in named_modules(stored.values).items():
        if module not in sys.modules:
            name = str(stored.values[key])
            raise InputError(
                f"{stored.sources[key]} needs the {key} {name}, but armscout runs no code that only a file "
                f"names. If you trust the module {module!r}, name it yourself: --{key} {shlex.quote(name)}"
            )


def _require_velocities(kind: AgentKind, task: Task, config: RunConfig) -> None:
    if not (isinstance(task, ArmTask) and task.arm.is_servoed):
        return
    if isinstance(task.actions, JointTorques) and not kind.gives_velocities(task, config):
        raise InputError(
            f"this {config.agent} chooses torques, but the driver takes a {task.arm.command_interface}. "
            "Train one that chooses the hand's velocity: emuq with actions: hand_velocity, or liberty on "
            "jaco-push",
            "driver",
        )


def _require_same_reward(checkpoint: Checkpoint, config: RunConfig) -> None:
    """A policy sees a target only if its reward comes from the model."""
    trained_on = checkpoint.settings.values.get("reward_topic")
    if trained_on and not config.reward_topic:
        raise InputError(f"{checkpoint.path} learned from {trained_on}, and takes no targets", "reward_topic")
    if config.reward_topic and not trained_on:
        advice = "To learn from a topic, start a new run, with learn set to true"
        raise InputError(f"{checkpoint.path} was trained to reach given targets. {advice}", "reward_topic")


def _going_on(
    agents: Catalogue, given: Settings, checkpoint: Checkpoint, also_changeable: Collection[str]
) -> tuple[Settings, RunConfig]:
    """The checkpoint's settings under `given`, and their config. Presets are only for new runs."""
    stored = checkpoint.settings.without("device")  # this may be another machine
    named = given.without(*set(given.values) - {"task", "agent"})
    if all(is_task_file(str(each.values.get("task"))) for each in (named, stored)):
        stored |= named.without("agent")  # it may have moved, and the task's identity judges it
    _refuse_difference(checkpoint, named, named.check(RunConfig), stored.only(RunConfig).check(RunConfig))
    require_no_import(stored.without(*named.values))
    schema = agent_kind(agents, stored).schema
    settings = layered(stored, given)
    config = settings.check(schema)
    fixed = settings.without(*config.changeable, *also_changeable)
    _refuse_difference(checkpoint, fixed, config, stored.check(schema))
    return settings, config


def _refuse_difference(
    checkpoint: Checkpoint, fixed: Settings, config: RunConfig, trained: RunConfig
) -> None:
    """In the keys of `fixed`."""
    before = trained.model_dump(mode="json")
    with fixed.naming_sources():
        for key, value in config.model_dump(mode="json").items():
            if key in fixed.values and before[key] != value:
                raise InputError(f"{checkpoint.path} was trained with {key} {before[key]}, not {value}", key)
