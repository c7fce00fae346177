"""The user's own URDF, with corrected joints, and meshes that ROS can find. All else in it stays as it is."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from xml.dom import minidom
from xml.etree.ElementTree import Comment, Element, SubElement, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from armscout.exporting.corrections import Corrections, JointCorrection
from armscout_core.arrays import Array
from armscout_core.description.model import Tie, following, read_model, ties
from armscout_core.description.packages import find_mesh, is_installed
from armscout_core.description.profile import ModelFiles, RobotProfile
from armscout_core.description.urdf import parse_robot
from armscout_core.errors import InputError

HAND_FRAME = "corrected_hand"
NEGLIGIBLE = 2e-5  # m or rad, for which no frame is added
ENDS = {"limit": ("lower", "upper"), "safety_controller": ("soft_lower_limit", "soft_upper_limit")}  # by tag


def corrected_urdf(
    profile: RobotProfile, corrections: Corrections, names: Iterable[str], out: Path | None = None
) -> tuple[Element, str]:
    """Its root, and the name of the link that is the hand. The profile's joints get these `names`.

    With `out`, where it will lie, a mesh keeps the form of its name. Otherwise each gets one that ROS finds.
    """
    source = Path(profile.model.file).resolve()
    robot = parse_robot(source)
    robot.insert(0, Comment(corrections.comment))
    hand = _correct_hand(
        robot, profile.model, corrections, needs_frame=out is None
    )  # before a seized joint looks like a tool's mount
    joints = {joint.get("name", ""): joint for joint in robot.findall("joint")}
    for name, correction in corrections.joints.items():
        _set_origin(joints[name], correction.frame @ _origin(joints[name]))
        _correct_range(joints[name], correction)
        if correction.fixed_at is not None:
            _fix(robot, joints[name], correction.fixed_at)
        elif correction.is_reversed:
            opposite = _numbers(-_axis(joints[name]))
            _child(joints[name], "axis").set("xyz", opposite)
    all_ties = ties(read_model(str(source), needs_shapes=False).spec)
    for name in profile.model_names:  # MoveIt plans for no mimic, so a crank that led it now follows it
        _remove(joints[name], joints[name].findall("mimic"))
    for name, tie in following(all_ties, profile.model_names, list(all_ties)).items():
        _correct_mimic(robot, joints[name], tie, corrections)
    _rename(robot, dict(zip(profile.model_names, names, strict=True)))
    for asset in robot.iterfind(".//*[@filename]"):
        if asset.tag in ("mesh", "texture"):  # and not a Gazebo plugin
            name = asset.attrib["filename"]
            asset.set("filename", _name_from(out.resolve(), name, source) if out else _address(name, source))
    return robot, hand


def as_text(robot: Element, source: str | None = None) -> str:
    """With the comments around the root of the file `source`, such as its licence, which a tree has lost."""
    root = tostring(robot, encoding="unicode")
    nodes = minidom.parse(source).childNodes if source else []
    kept = (each for each in nodes if each.nodeType in (each.COMMENT_NODE, each.ELEMENT_NODE))
    parts = [each.toxml() if each.nodeType == each.COMMENT_NODE else root for each in kept] or [root]
    return "\n".join(["<?xml version='1.0' encoding='utf-8'?>", *parts, ""])


def link_of(joint: Element, role: str) -> str:
    """`role` is `parent` or `child`."""
    return next((each.get("link", "") for each in joint.findall(role)), "")


def range_of(joint: Element) -> tuple[float, float]:
    """Of a revolute joint, within its soft limits."""
    ends = np.array([[float(element.get(key, 0)) for key in keys] for element, keys in _ranges(joint)])
    return float(ends[:, 0].max()), float(ends[:, 1].min())


def _address(name: str, source: Path) -> str:
    """ROS reads only addresses, and finds only the packages of a sourced workspace."""
    if is_installed(name):
        return name
    with suppress(ValueError):
        return find_mesh(name, source).as_uri()
    return name if "://" in name else (source.parent / name).resolve().as_uri()


def _name_from(out: Path, name: str, source: Path) -> str:
    """What leads from the file `out` to the mesh that `name` leads to from `source`."""

    def found(near: Path) -> Path | None:
        with suppress(ValueError):
            return find_mesh(name, near)
        return None

    if "://" in name:
        return name if found(source) in (None, found(out)) else _address(name, source)
    is_same = Path(name).is_absolute() or out.parent == source.parent
    return name if is_same else os.path.relpath(source.parent / name, out.parent)


def _correct_hand(robot: Element, files: ModelFiles, corrections: Corrections, *, needs_frame: bool) -> str:
    """A link that turns on a joint of its own cannot take the hand's correction, which gets a new frame."""
    hand, correction = str(files.hand_body), corrections.hand.copy()
    [mount] = [joint for joint in robot.findall("joint") if link_of(joint, "child") == hand]
    if mount.get("type") == "fixed" and not corrections.is_beside_hand:
        _set_origin(mount, _origin(mount) @ correction)
        correction = np.eye(4)
    is_unmoved = np.allclose(correction, np.eye(4), rtol=0, atol=NEGLIGIBLE)
    if is_unmoved and not (needs_frame and any(files.hand_offset)):
        return hand
    name = HAND_FRAME
    while name in [link.get("name") for link in robot.findall("link")]:  # from an earlier export
        name += "_"
    correction[:3, 3] += correction[:3, :3] @ files.hand_offset
    SubElement(robot, "link", name=name)
    joint = SubElement(robot, "joint", name=f"{name}_mount", type="fixed")
    SubElement(joint, "parent", link=hand)
    SubElement(joint, "child", link=name)
    _set_origin(joint, correction)
    return name


def _ranges(joint: Element) -> Iterator[tuple[Element, tuple[str, str]]]:
    """Each element that bounds its angle, with the attributes for the lower and the upper end."""
    for tag, keys in ENDS.items():
        stated = (each for each in joint.findall(tag) if any(key in each.attrib for key in keys))
        yield from ((element, keys) for element in stated)


def _correct_range(joint: Element, correction: JointCorrection) -> None:
    if joint.get("type") == "revolute" and (correction.offset or correction.is_reversed):
        for element, keys in _ranges(joint):
            ends = np.array([float(element.get(key, 0)) for key in keys]) - correction.offset
            for key, end in zip(keys, -ends[::-1] if correction.is_reversed else ends, strict=True):
                element.set(key, _numbers([end]))


def _correct_mimic(robot: Element, joint: Element, tie: Tie, corrections: Corrections) -> None:
    leader, offset = corrections.joints[tie.leader], tie.offset
    if joint.get("name") not in corrections.joints:  # on a side branch, whose frames were not corrected
        offset += tie.factor * leader.offset
    if leader.fixed_at is not None:
        _fix(robot, joint, offset + tie.factor * leader.fixed_at)
    else:
        factor = -tie.factor if leader.is_reversed else tie.factor
        _child(joint, "mimic").attrib.update(
            joint=tie.leader, multiplier=_numbers([factor]), offset=_numbers([offset])
        )


def _fix(robot: Element, joint: Element, position: float) -> None:
    """With equal limits instead, the least noise would put the joint out of its range."""
    motion, along = np.eye(4), position * _axis(joint)
    if joint.get("type") == "prismatic":
        motion[:3, 3] = along
    else:
        motion[:3, :3] = Rotation.from_rotvec(along).as_matrix()
    _set_origin(joint, _origin(joint) @ motion)
    joint.set("type", "fixed")
    _remove(
        joint, [each for each in joint if each.tag in ("axis", "dynamics", "mimic", "calibration", *ENDS)]
    )

    def naming_it(element: Element) -> list[Element]:
        return [each for each in element.findall("joint") if each.get("name") == joint.get("name")]

    for parent in (robot, *robot.findall("ros2_control")):  # a fixed joint can have no motor
        _remove(parent, [each for each in parent.findall("transmission") if naming_it(each)])
        if parent is not robot:
            _remove(parent, naming_it(parent))


def _rename(robot: Element, names: dict[str, str]) -> None:
    others = {joint.get("name") for joint in robot.findall("joint")} - set(names)
    for name in others.intersection(names.values()):
        raise InputError(
            f"a driven joint is to be named '{name}', but the model has another joint of that name"
        )
    links = {link.get("name") for link in robot.findall("link")}
    for tag, key in ("joint", "name"), ("mimic", "joint"), ("gazebo", "reference"):
        for element in robot.iter(tag):
            if (old := element.get(key, "")) in names and not (tag == "gazebo" and old in links):
                element.set(key, names[old])


def _remove(parent: Element, children: list[Element]) -> None:
    for child in children:
        parent.remove(child)


def _child(joint: Element, tag: str) -> Element:
    return (joint.findall(tag) or [SubElement(joint, tag)])[0]


def _axis(joint: Element) -> Array:
    axis = np.array(
        next((each.get("xyz", "1 0 0") for each in joint.findall("axis")), "1 0 0").split(), float
    )
    return np.asarray(axis / np.linalg.norm(axis))


def _origin(joint: Element) -> Array:
    given = next((origin.attrib for origin in joint.findall("origin")), {})
    xyz, rpy = (np.array(given.get(key, "0 0 0").split(), float) for key in ("xyz", "rpy"))
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return pose


def _set_origin(joint: Element, pose: Array) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # at a pitch of 90°, any of the equal answers will do
        rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    _child(joint, "origin").attrib.update(xyz=_numbers(pose[:3, 3]), rpy=_numbers(rpy))


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{round(value, 9) + 0.0:.10g}" for value in values)
