"""From settings to a run. Bad input is refused in a plan, before any agent is built."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from armscout_core.config.run_config import RunConfig, layered
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import AgentKind, Catalogue, resolve_config
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.self_model import act_through
from armscout_core.tasks.task import Task

TaskLoader = Callable[[RunConfig], Task]


@dataclass(frozen=True)
class RunPlan:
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
        named = given.without(*set(given.values) - {"task", "agent"})
        _refuse_difference(checkpoint, given, named.check(RunConfig), ("task", "agent"))
        stored = checkpoint.settings.without("device")  # this may be another machine
        given = layered(_defaults_of_its_time(agents, checkpoint), stored, given)
    config = resolve_config(agents, given)
    if checkpoint:
        fixed_keys = set(given.values) - {*config.changeable, *also_changeable}
        _refuse_difference(checkpoint, given, config, fixed_keys)
    kind = agents[config.agent]
    with given.naming_sources():
        task = load_task(config)
        config = config.model_copy(update=task.resolved_config())
        if not checkpoint:
            config = config.model_copy(update=kind.for_new_run(task, config))
        if config.self_model:
            act_through(task, config.self_model)
            config = config.model_copy(
                update={"self_model": str(Path(config.self_model).expanduser().resolve())}
            )
        kind.require_fit(task, config)
        if checkpoint:
            checkpoint.require_task(task)
    return RunPlan(kind, config, task, checkpoint)


def open_run(
    agents: Catalogue, load_task: TaskLoader, given: Settings, checkpoint: Checkpoint | None = None
) -> Run:
    """Plans a run and opens it."""
    return plan_run(agents, load_task, given, checkpoint).open()


def _defaults_of_its_time(agents: Catalogue, checkpoint: Checkpoint) -> Settings:
    kind = agents.get(checkpoint.metadata.config.get("agent", ""))
    schema = kind.schema if kind else RunConfig
    return Settings({key: schema.model_fields[key].default for key in schema.added_later})


def _refuse_difference(
    checkpoint: Checkpoint, given: Settings, config: RunConfig, keys: Collection[str]
) -> None:
    stored = checkpoint.metadata.config
    with given.naming_sources():
        for key, value in config.model_dump(mode="json").items():
            if key in keys and key in given.values and stored.get(key, value) != value:
                raise InputError(f"{checkpoint.path} was trained with {key} {stored[key]}, not {value}", key)
