"""What changes in a model file, whatever its format."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np

from armscout.exporting.connection import Connection
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.faults import Diagnosis
from armscout_core.tasks.recover import RecoverTask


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


def corrections_of(model: CalibratedModel, task: RecoverTask, connection: Connection) -> Corrections:
    """For a run: with its seized and locked joints fixed, and in its driver's directions."""
    source, driven = (
        f"the driver {connection.driver}" if connection.driver else "the arm",
        task.links.linkage.driven,
    )
    corrections = frame_corrections(task.arm.new_model().model, model.chain, model.diagnosis, source)
    fixed = {driven[index]: float(task.home[index]) for index in task.damage.locked}
    for fault in model.diagnosis.faults:
        if fault.kind == "seized":
            index = (fault.joint or 0) - 1
            fixed[driven[index]] = float(task.home[index] + fault.size)
    opposite = driven[np.less(connection.signs, 0)]
    joints = {
        name: replace(own, fixed_at=fixed.get(hinge), is_reversed=hinge in opposite)
        for hinge, (name, own) in enumerate(corrections.joints.items())
    }
    return replace(corrections, joints=joints)
