"""The setting `self_model`: a task that acts through what `scout` has learned of the arm."""

from pathlib import Path

from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import Checkpoint, load_checkpoint
from armscout_core.robot.calibrated_model import FRAME_CORRECTIONS, LearnedArm, stored_diagnosis
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Task

KEY = "self_model"
SAME_ARM = ("robot", "joint_names", "home")  # of an identity. A learned geometry is counted from home.


def load_practice(path: str) -> Checkpoint:
    """Of a run in which `scout` has practised to the end."""
    try:
        checkpoint = load_checkpoint(Path(path).expanduser())
    except InputError as error:
        raise InputError(str(error), KEY) from error
    if FRAME_CORRECTIONS not in checkpoint.tensors:
        agent = checkpoint.metadata.config["agent"]
        advice = "Give a run of armscout train --task jaco-recover"
        raise InputError(
            f"{checkpoint.path} is a run of {agent}, which has no model of its arm. {advice}", KEY
        )
    if problem := stored_diagnosis(checkpoint.tensors).problem:
        raise InputError(f"{checkpoint.path} has no usable model: {problem}. Practise again", KEY)
    return checkpoint


def act_through(task: Task, path: str) -> None:
    practice, identity = load_practice(path), task.identity()
    for key in SAME_ARM:
        if (stored := practice.metadata.identity[key]) != identity[key]:
            difference = f"{practice.path} practised with {key} {stored}, not {identity[key]}"
            raise InputError(f"{difference}. Use the same robot profile, or practise again", KEY)
    try:
        ArmTask.of(task).actions.act_through(LearnedArm.restored(practice.tensors))
    except InputError as error:
        raise InputError(f"by {practice.path}, {error}", KEY) from error
