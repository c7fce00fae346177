"""A bag, with a policy that has been checked against it."""

from pathlib import Path

from armscout.recordings.bag.reader import read_bag
from armscout.recordings.recording import Recording
from armscout.training.agents import AGENTS
from armscout_core.config.files import shipped_names
from armscout_core.config.run_config import OWN_TASK, TaskConfig, is_arm_task, named_modules
from armscout_core.config.settings import Settings
from armscout_core.description.profile import RobotProfile, load_profile
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.plan import RunPlan, plan_run
from armscout_core.learning.run import Run
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.registry import load_arm_task


def open_bag(
    bag: Path,
    policy: Path | None,
    topic: str | None,
    robot: str | RobotProfile | None,
    hand_topic: str | None = None,
) -> tuple[Recording, Run | None]:
    """The policy's task is the bag's, if the bag says what that was."""
    if policy is None:
        return read_bag(bag, topic, robot, hand_topic=hand_topic), None
    recording, plan = check_bag(bag, policy, topic, robot, hand_topic)
    return recording, plan.open()


def check_bag(
    bag: Path,
    policy: Path,
    topic: str | None,
    robot: str | RobotProfile | None,
    hand_topic: str | None = None,
) -> tuple[Recording, RunPlan]:
    """As `open_bag`, without building the agent."""
    checkpoint = load_checkpoint(policy)
    config = checkpoint.settings.only(TaskConfig).check(TaskConfig)
    if not is_arm_task(config.task):
        raise InputError(f"{checkpoint.path} is a policy for {config.task}, which has no arm")
    if named_modules(checkpoint.metadata.config):
        agent = checkpoint.metadata.config["agent"]
        raise InputError(
            f"{checkpoint.path} is a policy of {agent}, and a replay runs only armscout's agents"
        )
    task = _task_of(config, load_profile(robot) if isinstance(robot, str) else robot)
    if reward_topic := checkpoint.metadata.config.get("reward_topic") or task.reward_topic:
        raise InputError(
            f"{checkpoint.path} takes its reward from {reward_topic}, which a replay cannot judge"
        )
    recording = read_bag(bag, topic, robot, task.arm.profile, hand_topic)
    fitting = (run.task for run in recording.runs if run.task.identity() == checkpoint.metadata.identity)
    task = next(fitting, recording.task or task)
    try:
        checkpoint.require_task(task)
    except InputError as error:
        raise InputError(f"the policy does not fit {recording.source.path}: {error}") from error
    return recording, plan_run(AGENTS, lambda _: task, Settings(), checkpoint)


def _task_of(config: TaskConfig, profile: RobotProfile | None = None) -> ArmTask:
    """A checkpoint's task, even if the profile that it names has since moved."""
    if profile is None and config.robot not in (None, *shipped_names("robots")):
        is_usable = config.task == OWN_TASK or Path(str(config.robot)).is_file()
        config = config if is_usable else config.model_copy(update={"robot": None})
    return load_arm_task(config, None, profile)
