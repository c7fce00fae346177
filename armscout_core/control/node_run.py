"""Which run a controller node starts, resumes or only runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from armscout_core.arrays import Array
from armscout_core.config.node_config import ControllerConfig
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, RunError
from armscout_core.learning.catalogue import Catalogue, resolve_config
from armscout_core.learning.checkpoint import Checkpoint, Progress, load_checkpoint, shipped_policies
from armscout_core.learning.run import Run, open_run
from armscout_core.learning.run_folder import RunFolder, fresh_run_path
from armscout_core.tasks.registry import load_arm_task

AT_HOME = 0.005  # rad within which a seized joint counts as locked at home


@dataclass
class NodeRun:
    agents: Catalogue
    options: ControllerConfig  # with `checkpoint` and `learn` decided
    run: Run
    is_provisional: bool  # nobody said which joints are locked, so `run` takes all for free

    def keep(self) -> RunFolder:
        folder = RunFolder(Path(self.options.out) if self.options.out else fresh_run_path(self.run.config))
        self.run.keep_in(folder, resuming=self.options.resume)
        return folder

    def without(self, seized: list[int], position: Array) -> Run:
        """A run from nothing, with the `seized` joints locked where they stand. May be slow."""
        old, task = self.run, self.run.arm_task
        if seized and not (self.options.learn and self.agents[old.config.agent].learns_in_node):
            raise RunError("this policy needs every free joint. Learn again without it, or repair the arm")
        locked = [str(joint + 1) for joint in sorted([*task.locked, *seized])]
        angles = old.config.locked_at | {
            joint + 1: round(float(position[joint]), 4)
            for joint in seized
            if abs(position[joint] - task.home[joint]) > AT_HOME
        }
        settings = Settings(old.config.model_dump() | {"locked": locked, "locked_at": angles})
        try:
            self.run = open_run(self.agents, partial(load_arm_task, driver=self.options.driver), settings)
        except InputError as error:
            raise RunError(f"cannot go on with the joints that are left: {error}") from error
        if old.folder:
            inside = (old.folder.path / f"locked-{'-'.join(locked)}{suffix}" for suffix in _suffixes())
            self.run.keep_in(RunFolder(next(path for path in inside if not path.exists())))
        else:
            self.keep()
        return self.run


def _suffixes() -> Iterator[str]:
    yield ""
    yield from (f".{number}" for number in count(2))


def open_node_run(agents: Catalogue, given: Settings) -> NodeRun:
    options = given.only(ControllerConfig).check(ControllerConfig)
    with given.naming_sources():
        if options.checkpoint and options.resume:
            raise InputError("resuming takes the checkpoint in out, and no other", "checkpoint")
        if options.resume and not options.out:
            raise InputError("resuming needs out, the run folder to continue", "resume")
        if options.out and not options.resume:
            RunFolder(Path(options.out)).require_unused()
    given = given.without(*ControllerConfig.model_fields)
    checkpoint: Checkpoint | None = None
    if options.resume and options.out:
        checkpoint = load_checkpoint(RunFolder(Path(options.out)).checkpoint)
    elif options.checkpoint:
        checkpoint = load_checkpoint(Path(options.checkpoint))
    elif not options.learn and not agents[(config := resolve_config(agents, given)).agent].learns_in_node:
        checkpoint = _shipped_policy(config)
        options = options.model_copy(update={"checkpoint": str(checkpoint.path)})
    if options.learn is None:
        options = options.model_copy(update={"learn": options.checkpoint is None})
    for key in sorted({"episodes", "steps"} & set(given.values)):
        if checkpoint and not options.learn and given.values[key] != checkpoint.metadata.config[key]:
            with given.naming_sources():
                raise InputError(
                    f"{key} is a budget for training; set learn to true to train this policy", key
                )
    starts_over = options.learn and options.checkpoint
    if starts_over and not {"episodes", "steps"} & set(given.values):
        given = Settings({"episodes": RunConfig.model_fields["episodes"].default}) | given
    is_unknown = not checkpoint and options.learn and "locked" not in given.values
    if is_unknown:
        given = Settings({"locked": "none"}) | given
    load_task = partial(load_arm_task, driver=options.driver)
    run = open_run(agents, load_task, given, checkpoint, () if options.resume else ("seed",))
    if starts_over:
        run.progress = Progress()
    return NodeRun(agents, options, run, bool(is_unknown) and run.arm_task.finds_damage)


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
