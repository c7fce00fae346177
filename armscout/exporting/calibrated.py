"""The user's whole model with a calibrated geometry, as `armscout calibrate` writes it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from armscout.exporting.corrections import frame_corrections
from armscout.exporting.mjcf import corrected_mjcf
from armscout.exporting.urdf import as_text, corrected_urdf
from armscout_core.description.model import read_model
from armscout_core.description.profile import RobotProfile
from armscout_core.description.urdf import has_urdf_name, is_urdf
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.faults import Diagnosis

FARTHEST_HAND = 0.02  # m, beyond which the measured point is another point than the hand


class CalibratedFile(NamedTuple):
    """A model's text, and the name of its frame that was measured."""

    text: str
    hand: str
    warnings: list[str]


def calibrated_file(profile: RobotProfile, chain: Chain, diagnosis: Diagnosis, out: Path) -> CalibratedFile:
    """No joint changes its name, its type or its direction."""
    corrections, files = frame_corrections(Kinematics.of(profile).model, chain, diagnosis), profile.model
    last, hand = chain.frame_corrections[-1], chain.links.hand
    distance = float(np.linalg.norm(last[:3, :3] @ hand + last[:3, 3] - hand))
    corrections, warnings = replace(corrections, is_beside_hand=distance > FARTHEST_HAND), []
    if is_urdf(files.file):
        robot, name = corrected_urdf(profile, corrections, profile.model_names, out)
        text = as_text(robot, files.file)
    else:
        text, name = corrected_mjcf(profile, corrections, is_whole=True)
        lost = read_model(files.file, files.needs_shapes).lost_shapes
        warnings = [f"{out} lacks a shape of {body}, since {why}" for body, why in lost.items()]
    if corrections.is_beside_hand:
        warnings.append(
            f"the measured point is {1000 * distance:.0f} mm from {files.hand_site or files.hand_body}, "
            f"so that stays where it is, and the new frame {name} marks the point"
        )
    return CalibratedFile(text, name, warnings)


def require_same_format(out: Path, profile: RobotProfile) -> str:
    """Returns its name."""
    kind, suffix = ("URDF", ".urdf") if is_urdf(profile.model.file) else ("MJCF", ".xml")
    if has_urdf_name(str(out)) != is_urdf(profile.model.file):
        raise InputError(f"--out: the model of {profile.name} is {kind}, so name the file {out.stem}{suffix}")
    return kind
