"""What changes in a model file, whatever its format."""

from dataclasses import dataclass

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.robot.faults import Diagnosis


@dataclass(frozen=True)
class JointCorrection:
    """What changes at one joint. Angles are in rad, in the model's direction."""

    frame: Array  # (4, 4), in the frame of the joint's parent link
    offset: float  # the true angle less the reported one, by which the range's ends move
    fixed_at: float | None = None  # as reported, if it has seized or is locked
    is_reversed: bool = False  # whether its reported angle runs against the model's


@dataclass(frozen=True)
class Corrections:
    """How the calibrated model differs from the nominal one, in the terms of its file."""

    joints: dict[str, JointCorrection]  # by the name in the model
    hand: Array  # (4, 4), in the frame of the link that carries the hand
    comment: str
    is_beside_hand: bool = False  # whether `hand` leads to another point, which needs a frame of its own


def frame_corrections(
    compiled: mujoco.MjModel, chain: Chain, diagnosis: Diagnosis, source: str = "the arm"
) -> Corrections:
    """An encoder's offset goes into its joint's frame, so the model takes the angles of `source`."""
    links = chain.links
    *of_joints, of_hand = FrameCorrector(compiled, links).local_corrections(chain.frame_corrections)
    offsets = np.zeros_like(links.home)
    for fault in diagnosis.faults:
        if fault.kind == "encoder_offset":
            offsets[(fault.joint or 0) - 1] = fault.size
    joints = {
        compiled.joint(hinge).name: JointCorrection(of_joints[hinge], float(offset))
        for hinge, offset in enumerate(links.linkage.matrix @ offsets)
    }
    lines = [f"Corrected by armscout. It takes the joint angles that {source} reports.", *diagnosis.lines()]
    return Corrections(joints, of_hand, "".join(f"\n  {line}" for line in lines).replace("--", "- -") + "\n")
