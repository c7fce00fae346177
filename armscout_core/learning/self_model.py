"""The setting `self_model`: a task that acts through the model that `scout` has calibrated."""

from pathlib import Path

from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import Checkpoint, load_checkpoint
from armscout_core.robot.calibrated_model import FRAME_CORRECTIONS, CalibratedModel, stored_diagnosis
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Task

KEY = "self_model"
SAME_ARM = ("robot", "joint_names", "home")  # of an identity. A calibrated geometry is counted from home.


def load_practice(path: str) -> Checkpoint:
    """Of a run in which `scout` has practised to the end."""
    try:
        checkpoint = load_checkpoint(Path(path).expanduser())
    except InputError as error:
        raise InputError(str(error), KEY) from error
    if FRAME_CORRECTIONS not in checkpoint.tensors:
        agent = checkpoint.metadata.config["agent"]
        resume = f"armscout train --resume --out {checkpoint.path.parent}"
        advice = f"Give a run of armscout train --task jaco-recover, or store such a run anew with: {resume}"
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
    on_arm = ArmTask.of(task)
    model = CalibratedModel.restored(practice.tensors, on_arm.arm.links(on_arm.law.home), on_arm.law.is_free)
    try:
        on_arm.actions.act_through(model)
    except InputError as error:
        raise InputError(f"by {practice.path}, {error}", KEY) from error
