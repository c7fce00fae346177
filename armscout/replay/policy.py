"""A bag, with a policy that has been checked against it."""

from pathlib import Path

from armscout.bags.recording import Recording
from armscout.bags.selection import task_of
from armscout.training.agents import AGENTS
from armscout_core.config.run_config import TaskConfig, arm_task_names
from armscout_core.config.settings import Settings
from armscout_core.description.profile import load_profile
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.plan import RunPlan, plan_run
from armscout_core.learning.run import Run


def open_bag(
    bag: Path, policy: Path | None, topic: str | None, robot: str | None, hand_topic: str | None = None
) -> tuple[Recording, Run | None]:
    """The policy's task is the bag's, if the bag says what that was."""
    if policy is None:
        return Recording(bag, topic, robot, hand_topic=hand_topic), None
    recording, plan = check_bag(bag, policy, topic, robot, hand_topic)
    return recording, plan.open()


def check_bag(
    bag: Path, policy: Path, topic: str | None, robot: str | None, hand_topic: str | None = None
) -> tuple[Recording, RunPlan]:
    """As `open_bag`, without building the agent."""
    checkpoint = load_checkpoint(policy)
    config = checkpoint.settings.only(TaskConfig).check(TaskConfig)
    if config.task not in arm_task_names():
        raise InputError(f"{checkpoint.path} is a policy for {config.task}, which has no arm")
    task = task_of(config, load_profile(robot) if robot else None)
    recording = Recording(bag, topic, robot, task.arm.profile, hand_topic)
    fitting = (run.task for run in recording.runs if run.task.identity() == checkpoint.metadata.identity)
    task = next(fitting, recording.task or task)
    try:
        checkpoint.require_task(task)
    except InputError as error:
        raise InputError(f"the policy does not fit {recording.path}: {error}") from error
    return recording, plan_run(AGENTS, lambda _: task, Settings(), checkpoint)
