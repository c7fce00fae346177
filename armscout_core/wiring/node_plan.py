"""Which run a controller node starts, resumes or only runs. A launch and the node work it out alike."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from armscout_core.config.definitions import run_keys_of
from armscout_core.config.node_config import ControllerConfig
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import Catalogue, kind_named, resolve_config
from armscout_core.learning.checkpoint import Checkpoint, Progress, load_checkpoint, shipped_policies
from armscout_core.learning.plan import RunPlan, plan_run
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.registry import load_arm_task

BUDGET_KEYS = ("episodes", "steps")


@dataclass(frozen=True)
class NodePlan:
    """A controller node's checked options, and the run that it will open."""

    options: ControllerConfig  # with `checkpoint` and `learn` decided
    run: RunPlan
    is_provisional: bool  # nobody said which joints are locked, so `run` takes all for free

    @property
    def task(self) -> ArmTask:
        return ArmTask.of(self.run.task)

    @property
    def progress(self) -> Progress:
        """Training on from a `checkpoint` counts from nothing, and a resumed run from where it was."""
        starts_over = self.options.learn and self.options.checkpoint
        if starts_over or self.run.checkpoint is None:
            return Progress()
        return self.run.checkpoint.metadata.progress.model_copy()

    def open(self) -> Run:
        run = self.run.open()
        run.progress = self.progress
        return run


def plan_node(agents: Catalogue, given: Settings) -> NodePlan:
    options = _options(given)
    given = given.without(*ControllerConfig.model_fields)
    checkpoint = _stored_checkpoint(options)
    if checkpoint is None and "practice_seconds" in run_keys_of(str(given.values.get("task"))):
        given = Settings({"agent": "scout"}) | given
    if checkpoint is None and not options.learn:
        config = resolve_config(agents, given)
        if not kind_named(agents, config.agent).learns_in_node:
            checkpoint = _shipped_policy(config)
            options = options.model_copy(update={"checkpoint": str(checkpoint.path)})
    if options.learn is None:
        options = options.model_copy(update={"learn": options.checkpoint is None})

    if checkpoint and not options.learn:
        _refuse_budget(given, checkpoint)
    if options.learn and options.checkpoint and set(BUDGET_KEYS).isdisjoint(given.values):
        given = Settings({"episodes": RunConfig.model_fields["episodes"].default}) | given
    is_damage_unknown = checkpoint is None and bool(options.learn) and "locked" not in given.values
    if is_damage_unknown:
        given = Settings({"locked": "none"}) | given
    load_task = partial(load_arm_task, driver=options.driver)
    run = plan_run(agents, load_task, given, checkpoint, () if options.resume else ("seed",))
    if options.lockstep and run.task.reward_topic:
        with given.naming_sources():
            advice = "so it cannot be in lock-step, as the demo is. Use armscout up"
            raise InputError(f"a reward from a topic comes in real time, {advice}", "reward_topic")
    if options.driver and run.config.self_model and not options.same_arm:
        with given.naming_sources():
            remedy = "If it was learned on this very arm, set same_arm to true"
            raise InputError(
                f"nothing on this task can check the geometry in self_model. {remedy}", "self_model"
            )
    cell = run.task.on_arm
    if run.task.fault_model:  # where the guard finds the seized joints
        return NodePlan(options, _without_faults(run, given), is_provisional=False)
    return NodePlan(options, run, is_damage_unknown and cell is not None and cell.law.envelope.may_seize)


def _without_faults(run: RunPlan, given: Settings) -> RunPlan:
    """A checkpoint from `armscout train` names its simulated arm's faults."""
    with given.naming_sources():
        if "faults" in given.values:
            raise InputError("a controller is never told the faults; give them to the simulator", "faults")
        if run.task.practice and not run.kind.models_its_arm:
            raise InputError(f"{run.config.agent} cannot practise in a node; only scout can", "agent")
    return replace(run, config=run.config.model_copy(update={"faults": None}))


def _options(given: Settings) -> ControllerConfig:
    options = given.only(ControllerConfig).check(ControllerConfig)
    with given.naming_sources():
        if options.checkpoint and options.resume:
            raise InputError("resuming takes the checkpoint in out, and no other", "checkpoint")
        if options.resume and not options.out:
            raise InputError("resuming needs out, the run folder to continue", "resume")
        if options.out and options.resume:
            RunFolder(Path(options.out)).require_resumable()
        elif options.out:
            RunFolder(Path(options.out)).require_unused()
    return options


def _stored_checkpoint(options: ControllerConfig) -> Checkpoint | None:
    if options.resume and options.out:
        return load_checkpoint(RunFolder(Path(options.out)).checkpoint)
    return load_checkpoint(Path(options.checkpoint)) if options.checkpoint else None


def _refuse_budget(given: Settings, checkpoint: Checkpoint) -> None:
    for key in BUDGET_KEYS:
        if key in given.values and given.values[key] != checkpoint.metadata.config[key]:
            with given.naming_sources():
                raise InputError(
                    f"{key} is a budget for training; set learn to true to train this policy", key
                )


def _shipped_policy(config: RunConfig) -> Checkpoint:
    load_arm_task(config)  # a misspelt task is the likelier mistake
    if config.task in shipped_policies():
        checkpoint = load_checkpoint(shipped_policies()[config.task])
        if checkpoint.metadata.config["agent"] == config.agent:
            return checkpoint
    raise InputError(
        f"no {config.agent} policy is shipped for {config.task}. Make one with armscout train and give it "
        "as checkpoint, or set learn to true to start from nothing"
    )
