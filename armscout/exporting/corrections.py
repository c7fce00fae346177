"""What changes in a model file, whatever its format."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.learning.abilities import SelfModel
from armscout_core.robot.misalignment import Misaligner
from armscout_core.tasks.recover import RecoverTask


@dataclass(frozen=True)
class JointCorrection:
    slip: Array  # (4, 4), in the frame of the joint's parent link
    offset: float  # rad: the true angle less the reported one, by which the range's ends move
    seized_at: float | None  # rad, as reported


@dataclass(frozen=True)
class Corrections:
    joints: dict[str, JointCorrection]  # by the name in the model
    hand_slip: Array  # (4, 4), in the frame of the link that carries the hand
    comment: str


def corrections_of(model: SelfModel, task: RecoverTask) -> Corrections:
    """An encoder's offset goes into its joint's frame, so the model takes the angles that the arm reports."""
    compiled, linkage = task.arm.new_model().model, task.links.linkage
    *slips, hand_slip = Misaligner(compiled, task.links).local_slips(model.slips)
    offsets, seized = np.zeros_like(task.home), {}
    for fault in model.diagnosis.faults:
        index = (fault.joint or 0) - 1
        if fault.kind == "encoder_offset":
            offsets[index] = fault.size
        elif fault.kind == "seized":
            seized[linkage.driven[index]] = float(task.home[index] + fault.size)
    joints = {
        compiled.joint(hinge).name: JointCorrection(slips[hinge], float(offset), seized.get(hinge))
        for hinge, offset in enumerate(linkage.matrix @ offsets)
    }
    lines = [
        "Corrected by armscout. It takes the joint angles that the arm reports.",
        *model.diagnosis.lines(),
    ]
    return Corrections(joints, hand_slip, "".join(f"\n  {line}" for line in lines) + "\n")
