"""Which run a controller node starts, resumes or only runs."""

from pathlib import Path

from armscout_core.arm_tasks import load_arm_task
from armscout_core.catalogue import Catalogue, resolve_config
from armscout_core.checkpoint import Checkpoint, Progress, load_checkpoint, shipped_policies
from armscout_core.config import RunConfig
from armscout_core.errors import InputError
from armscout_core.node_config import ControllerConfig
from armscout_core.run import Run, open_run
from armscout_core.run_folder import RunFolder
from armscout_core.settings import Settings


def open_node_run(agents: Catalogue, given: Settings) -> tuple[ControllerConfig, Run]:
    """The options come back with `checkpoint` and `learn` decided."""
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
    run = open_run(agents, load_arm_task, given, checkpoint, () if options.resume else ("seed",))
    if starts_over:
        run.progress = Progress()
    return options, run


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
