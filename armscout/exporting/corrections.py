"""What changes in a model file, whatever its format."""

from dataclasses import dataclass

import numpy as np

from armscout.exporting.connection import Connection
from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.tasks.recover import RecoverTask


@dataclass(frozen=True)
class JointCorrection:
    """What changes at one joint. Angles are in rad, in the model's direction."""

    frame: Array  # (4, 4), in the frame of the joint's parent link
    offset: float  # the true angle less the reported one, by which the range's ends move
    fixed_at: float | None  # as reported, if it has seized or is locked
    is_reversed: bool  # whether its reported angle runs against the model's


@dataclass(frozen=True)
class Corrections:
    """How the calibrated model differs from the nominal one, in the terms of its file."""

    joints: dict[str, JointCorrection]  # by the name in the model
    hand: Array  # (4, 4), in the frame of the link that carries the hand
    comment: str


def corrections_of(model: CalibratedModel, task: RecoverTask, connection: Connection) -> Corrections:
    """An encoder's offset goes into its joint's frame, so the model takes the angles that the arm reports."""
    compiled, linkage = task.arm.new_model().model, task.links.linkage
    *frame_corrections, of_hand = FrameCorrector(compiled, task.links).local_corrections(
        model.chain.frame_corrections
    )
    offsets = np.zeros_like(task.home)
    fixed = {linkage.driven[index]: float(task.home[index]) for index in task.damage.locked}
    for fault in model.diagnosis.faults:
        index = (fault.joint or 0) - 1
        if fault.kind == "encoder_offset":
            offsets[index] = fault.size
        elif fault.kind == "seized":
            fixed[linkage.driven[index]] = float(task.home[index] + fault.size)
    opposite = linkage.driven[np.less(connection.signs, 0)]
    joints = {
        compiled.joint(hinge).name: JointCorrection(
            frame_corrections[hinge], float(offset), fixed.get(hinge), hinge in opposite
        )
        for hinge, offset in enumerate(linkage.matrix @ offsets)
    }
    source = f"the driver {connection.driver}" if connection.driver else "the arm"
    lines = [
        f"Corrected by armscout. It takes the joint angles that {source} reports.",
        *model.diagnosis.lines(),
    ]
    return Corrections(joints, of_hand, "".join(f"\n  {line}" for line in lines).replace("--", "- -") + "\n")
