"""The user's own URDF, with corrected origins and limits. All else in it stays as it is."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Comment, Element, SubElement, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from armscout.exporting.corrections import Corrections, JointCorrection
from armscout_core.arrays import Array
from armscout_core.robot.profile import ModelFiles
from armscout_core.robot.urdf import parse_robot

HAND_FRAME = "corrected_hand"


def corrected_urdf(files: ModelFiles, corrections: Corrections, folder: Path) -> tuple[str, str]:
    """The text of a file in `folder`, and the name of the link that is the hand."""
    robot = parse_robot(Path(files.file))
    robot.insert(0, Comment(corrections.comment))
    for joint in robot.findall("joint"):
        if correction := corrections.joints.get(joint.get("name", "")):
            _set_origin(joint, correction.slip @ _origin(joint))
            _correct_limits(joint, correction)
    hand = _correct_hand(robot, files, corrections)
    for asset in robot.iterfind(".//*[@filename]"):
        name = asset.get("filename", "")
        if "://" not in name and not Path(name).is_absolute():
            asset.set("filename", os.path.relpath(Path(files.file).resolve().parent / name, folder.resolve()))
    return tostring(robot, encoding="utf-8", xml_declaration=True).decode() + "\n", hand


def _correct_hand(robot: Element, files: ModelFiles, corrections: Corrections) -> str:
    """A link that turns on a joint of its own cannot take the last slip, so the hand gets a new frame."""
    hand, slip = str(files.hand_body), corrections.hand_slip.copy()
    [mount] = [joint for joint in robot.findall("joint") if _child_of(joint) == hand]
    if mount.get("type") == "fixed":
        _set_origin(mount, _origin(mount) @ slip)
        if not any(files.hand_offset):
            return hand
        slip = np.eye(4)
    name = HAND_FRAME
    while name in [link.get("name") for link in robot.findall("link")]:  # from an earlier export
        name += "_"
    slip[:3, 3] += slip[:3, :3] @ files.hand_offset
    SubElement(robot, "link", name=name)
    joint = SubElement(robot, "joint", name=f"{name}_mount", type="fixed")
    SubElement(joint, "parent", link=hand)
    SubElement(joint, "child", link=name)
    _set_origin(joint, slip)
    return name


def _correct_limits(joint: Element, correction: JointCorrection) -> None:
    ends = [(limit, key) for limit in joint.findall("limit") for key in ("lower", "upper")]
    ends += [
        (each, f"soft_{end}_limit")
        for each in joint.findall("safety_controller")
        for end in ("lower", "upper")
    ]
    if correction.seized_at is not None and ends:
        joint.set("type", "revolute")
    if joint.get("type") != "revolute":
        return
    for element, key in ends:
        if correction.seized_at is not None:
            element.set(key, _numbers([correction.seized_at]))
        elif correction.offset:
            element.set(key, _numbers([float(element.get(key, 0)) - correction.offset]))


def _child_of(joint: Element) -> str | None:
    return next((child.get("link") for child in joint.findall("child")), None)


def _origin(joint: Element) -> Array:
    given = next((origin.attrib for origin in joint.findall("origin")), {})
    xyz, rpy = (np.array(given.get(key, "0 0 0").split(), float) for key in ("xyz", "rpy"))
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return pose


def _set_origin(joint: Element, pose: Array) -> None:
    [origin] = joint.findall("origin") or [SubElement(joint, "origin")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # at a pitch of 90°, any of the equal answers will do
        rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    origin.attrib.update(xyz=_numbers(pose[:3, 3]), rpy=_numbers(rpy))


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{round(value, 9) + 0.0:.10g}" for value in values)
