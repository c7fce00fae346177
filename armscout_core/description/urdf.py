"""A URDF file, made into what MuJoCo loads."""

import hashlib
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco

from armscout_core.description.meshes import as_stl
from armscout_core.description.packages import find_mesh
from armscout_core.description.urdf_inertia import mend_inertias

# Links that are only frames keep their names, and exporters' inertias are often not quite physical.
COMPILER = {"fusestatic": "false", "strippath": "false", "balanceinertia": "true"}
ROOT_TAG = re.compile(rb"<!--.*?-->|<([A-Za-z_][\w:.-]*)", re.DOTALL)
HEAD_BYTES = 2**16
MAX_LINKS = 1000  # of any model


@dataclass(frozen=True)
class Model:
    """What a file gives, and what was wrong with it. Only a part on the arm makes that a reason to refuse."""

    spec: mujoco.MjSpec
    lost_shapes: dict[str, str] = field(default_factory=dict)  # by link: why one was left out
    guessed_inertias: dict[str, str] = field(default_factory=dict)  # by link: what was done
    bad_ranges: dict[str, str] = field(default_factory=dict)  # by joint: why it was left without one
    speeds: dict[str, float] = field(default_factory=dict)  # rad/s by joint, which MuJoCo does not keep


def has_urdf_name(file: str) -> bool:
    return not {".urdf", ".xacro"}.isdisjoint(Path(file.lower()).suffixes)


def is_urdf(file: str) -> bool:
    """By its name, or else by its first element."""
    if has_urdf_name(file):
        return True
    with Path(file).open("rb") as content:
        return next(filter(None, ROOT_TAG.findall(content.read(HEAD_BYTES))), None) == b"robot"


def parse_robot(path: Path) -> Element:
    """With its comments, and without a default namespace, which ROS ignores too."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    try:
        robot = ElementTree.parse(path, parser).getroot()
    except LookupError as error:
        raise ValueError(f"its first line names an {error}. Save it as UTF-8, and say so there") from error
    own_namespace = robot.tag.removesuffix("robot")
    for element in robot.iter():
        if isinstance(element.tag, str):
            element.tag = element.tag.removeprefix(own_namespace)
    return robot


def has_xacro(robot: Element) -> bool:
    return any(
        "xacro" in str(element.tag) or "${" in "".join(element.attrib.values()) for element in robot.iter()
    )


def require_few_links(count: int) -> None:
    if count > MAX_LINKS:
        raise ValueError(f"it has {count:,} links, over the limit of {MAX_LINKS:,}")


def read_urdf(path: Path, with_meshes: bool = True) -> Model:
    robot = parse_robot(path)
    if has_xacro(robot):
        raise ValueError("it is xacro, which can run code. Give it to armscout draft, which writes its URDF")
    require_few_links(len(robot.findall("link")))
    for element in [each for each in robot if each.tag not in ("link", "joint")]:
        robot.remove(element)
    assets, lost_shapes = _load_shapes(robot, path, with_meshes)
    guessed_inertias = dict(mend_inertias(robot))
    joints = {joint.get("name", ""): joint for joint in robot.findall("joint")}
    speeds = {name: _limit(joint, "velocity") for name, joint in joints.items()}
    bad_ranges = {name: problem for name, joint in joints.items() if (problem := _mend_limits(joint))}
    mimics = {name: _taken(joint, "mimic") for name, joint in joints.items()}
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", COMPILER)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"), assets=assets)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for name, own in mimics.items():
        if own and spec.joint(name) is not None:  # a fixed joint may carry a mimic too
            coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=own[0].get("joint"))
            coupling.data[:5] = float(own[0].get("offset", 0)), float(own[0].get("multiplier", 1)), 0, 0, 0
    return Model(spec, lost_shapes, guessed_inertias, bad_ranges, {k: v for k, v in speeds.items() if v > 0})


def _load_shapes(robot: Element, path: Path, with_meshes: bool) -> tuple[dict[str, bytes], dict[str, str]]:
    """Keeps the collision shapes, or the visual ones if there are none. Returns the meshes, and the lost."""
    links, assets, lost = robot.findall("link"), {}, {}
    kind = "visual" if robot.find("link/collision") is None else "collision"
    for link in links:
        shapes = {tag: _taken(link, tag) for tag in ("collision", "visual")}[kind]
        for shape in (each for each in shapes if with_meshes or each.find("geometry/mesh") is None):
            shape.tag = "collision"
            _taken(shape, "material")
            try:
                for mesh in shape.iterfind("geometry/mesh"):
                    file = find_mesh(mesh.get("filename", ""), path)
                    content, suffix = (
                        (file.read_bytes(), "msh") if file.suffix == ".msh" else (as_stl(file), "stl")
                    )
                    name = f"{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"
                    mesh.set("filename", name)
                    assets[name] = content
            except ValueError as error:
                lost[link.get("name", "")] = str(error)
            else:
                link.append(shape)
    return assets, lost


def _mend_limits(joint: Element) -> str | None:
    """Writes out URDF's defaults, and takes away what is no limit. Returns why a range is missing."""
    lower, upper, effort = (_limit(joint, key) for key in ("lower", "upper", "effort"))
    has_limit = bool(_taken(joint, "limit"))
    ends = {"lower": repr(lower), "upper": repr(upper)} if -math.inf < lower < upper < math.inf else {}
    ElementTree.SubElement(joint, "limit", ends | ({"effort": repr(effort)} if 0 < effort < math.inf else {}))
    if ends or joint.get("type") != "revolute":
        return None
    return f"its range is from {lower:g} to {upper:g}" if has_limit else "it has no limit element"


def _limit(joint: Element, key: str) -> float:
    text = next((limit.get(key, "0") for limit in joint.findall("limit")), "0")
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"the joint '{joint.get('name')}' has {key}={text!r}, which is no number") from None


def _taken(parent: Element, tag: str) -> list[Element]:
    """Removes these children."""
    children = parent.findall(tag)
    for child in children:
        parent.remove(child)
    return children
