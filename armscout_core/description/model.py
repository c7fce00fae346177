"""A profile's MuJoCo model: the arm alone, with only the joints that move it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.profile import ModelFiles
from armscout_core.description.urdf import Model, is_urdf, read_urdf, require_few_links
from armscout_core.errors import InputError, unknown_choice

TOOL_PREFIX = "tool/"
HAND = "armscout/hand"  # the site that every arm's model gets
MAX_BYTES = 16 * 2**20
MAX_JOINTS = 32  # of an arm
MAX_DEPTH = 200  # links in one chain
TOO_DEEP = f"it has a chain of more links than the limit of {MAX_DEPTH}"


class Tie(NamedTuple):
    """A joint's angle is `offset + factor * angle` of its `leader`. Each counts from its `ref`."""

    leader: str
    offset: float = 0.0
    factor: float = 1.0


@contextmanager
def naming_model(file: str) -> Iterator[None]:
    """Turns MuJoCo's complaints, and ours, into one message about `file`."""
    try:
        yield
    except (ValueError, OSError, ElementTree.ParseError) as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split()).removeprefix("Error: ")
        reason = TOO_DEEP if "XML_ELEMENT_DEPTH_EXCEEDED" in reason else reason  # MuJoCo's parser gave up
        raise InputError(f"cannot use the model {file}: {reason}", "robot") from error


def require_small(file: str) -> None:
    if Path(file).stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")


def require_few_joints(count: int) -> None:
    if count > MAX_JOINTS:
        raise ValueError(f"its arm has {count} joints, over the limit of {MAX_JOINTS}")


def read_model(file: str, needs_shapes: bool = True) -> Model:
    """Unless it `needs_shapes`, a URDF's meshes are not read, and those of an MJCF file may be absent."""
    require_small(file)
    if is_urdf(file):
        model = read_urdf(Path(file).resolve(), needs_shapes)
    else:
        spec = mujoco.MjSpec.from_file(file)
        model = Model(spec, {} if needs_shapes else _drop_absent_assets(spec))
    require_few_links(len(model.spec.bodies) - 1)
    bodies = [model.spec.worldbody]
    for _ in range(MAX_DEPTH + 1):
        bodies = [child for body in bodies for child in body.bodies]
    if bodies:
        raise ValueError(TOO_DEEP)
    return model


def whole_spec(files: ModelFiles) -> tuple[mujoco.MjSpec, dict[str, str]]:
    """The model with its tool. And by link, why a shape that is needed was left out."""
    model = read_model(files.file, files.needs_shapes)
    if files.tool_file:
        mount = named(model.spec.sites, "site", files.tool_mount or "")
        model.spec.attach(read_model(files.tool_file).spec, site=mount, prefix=TOOL_PREFIX)
    return model.spec, model.lost_shapes if files.needs_shapes else {}


def held_joints(files: ModelFiles, driven: list[str]) -> list[str]:
    """Those that would move the hand, and that `arm_spec` makes rigid, such as a rail."""
    with naming_model(files.file):
        spec = whole_spec(files)[0]
        to_hand = [joint.name for body in lineage(add_hand(spec, files)) for joint in body.joints]
        moving = [*driven, *following(ties(spec), driven, to_hand)]
    return [name for name in to_hand if name and name not in moving]


def arm_spec(files: ModelFiles, driven: list[str], fingers: Sequence[str] = ()) -> mujoco.MjSpec:
    """Other joints than `driven` and `fingers` are rigid, unless they move the hand as mimics."""
    require_few_joints(len(driven))
    spec, lost_shapes = whole_spec(files)
    if files.base_body:
        _keep_only(spec, named(spec.bodies, "body", files.base_body))
    if files.gravity:
        spec.option.gravity = files.gravity
    to_hand = [joint for body in lineage(add_hand(spec, files)) for joint in body.joints]
    driven = [*driven, *(_on_tool(spec.joints, name) for name in fingers)]
    for name in driven:
        joint = named(spec.joints, "joint", name)
        if joint.type != mujoco.mjtJoint.mjJNT_HINGE and name in [each.name for each in to_hand]:
            raise ValueError(f"'{name}' is not a revolute joint; leave it out, and it will be rigid")
        if name in [each.name for each in to_hand] and joint.parent.name in lost_shapes:
            raise ValueError(lost_shapes[joint.parent.name])
    for name, inertia in files.rotor_inertias.items():
        named(spec.joints, "joint", name).armature = inertia
    mimics = following(ties(spec), driven, [joint.name for joint in to_hand])
    _delete(spec, [*spec.keys, *spec.sensors, *spec.actuators, *spec.tendons])
    _delete(spec, spec.equalities)
    for name, tie in mimics.items():
        coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=tie.leader)
        coupling.data[:5] = tie.offset, tie.factor, 0, 0, 0
    _delete(spec, [joint for joint in spec.joints if joint.name not in [*driven, *mimics]])
    if (found := [joint.name for joint in spec.joints if joint.name in driven]) != driven:
        raise ValueError(f"the profile must list the joints in the model's order: {', '.join(found)}")
    return spec


def named(elements: list[Any], kind: str, name: str) -> Any:
    by_name = {element.name: element for element in elements if element.name}
    if name not in by_name:
        raise ValueError(unknown_choice(kind, name, by_name or ["none"]))
    return by_name[name]


def lineage(body: Any) -> list[Any]:
    """The bodies from the world's child down to `body`."""
    return [] if body.parent is None else [*lineage(body.parent), body]


def couplings(spec: mujoco.MjSpec) -> dict[str, Any]:
    """By the joint that follows: each equality that makes it a multiple of another, plus an offset."""
    between_joints = (each for each in spec.equalities if each.type == mujoco.mjtEq.mjEQ_JOINT and each.name2)
    return {each.name1: each for each in between_joints if each.active and not each.data[2:5].any()}


def ties(spec: mujoco.MjSpec) -> dict[str, Tie]:
    """By joint: how it follows the joint that leads it in the end, which may be itself."""
    direct, found = couplings(spec), {}
    for joint in spec.joints:
        tie, passed = Tie(joint.name), set()
        while tie.leader in direct:
            if tie.leader in passed:
                raise ValueError(f"the joint '{tie.leader}' mimics itself, directly or through others")
            passed.add(tie.leader)
            offset, factor = direct[tie.leader].data[:2].tolist()
            tie = Tie(direct[tie.leader].name2, tie.offset + tie.factor * offset, tie.factor * factor)
        found[joint.name] = tie
    return found


def pose_in_parent(element: Any) -> Array:
    """(4, 4) of a body or a frame, in the body that holds it."""
    quaternion, turn = element.quat, np.empty(9)
    if element.alt.type != mujoco.mjtOrientation.mjORIENTATION_QUAT:
        compiler = element.compiler
        quaternion = mujoco.MjSpec.resolve_orientation(compiler.degree, compiler.eulerseq, element.alt)
    mujoco.mju_quat2Mat(turn, quaternion / np.linalg.norm(quaternion))
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = turn.reshape(3, 3), element.pos
    return pose_in_parent(element.frame) @ pose if element.frame else pose


def upward(model: mujoco.MjModel) -> Array:
    """The unit vector (3,) against gravity, in the base frame. It is z for a model without gravity."""
    gravity = model.opt.gravity
    return np.asarray(-gravity / np.linalg.norm(gravity) if gravity.any() else [0.0, 0.0, 1.0])


def following(all_ties: dict[str, Tie], driven: list[str], names: list[str]) -> dict[str, Tie]:
    """Those of `names` that move with a driven joint, even if both only mimic a third, such as a crank."""
    found = {}
    for name in (name for name in names if name not in driven):
        own = all_ties[name]
        for leader in sorted(driven, key=lambda each: each != own.leader):
            if (theirs := all_ties[leader]).leader == own.leader and theirs.factor:
                factor = own.factor / theirs.factor
                found[name] = Tie(leader, own.offset - factor * theirs.offset, factor)
                break
    return found


def add_hand(spec: mujoco.MjSpec, files: ModelFiles) -> Any:
    """Returns the hand's body."""
    if files.hand_body:
        body = named(spec.bodies, "body", _on_tool(spec.bodies, files.hand_body))
        body.add_site(name=HAND, pos=files.hand_offset, group=5)
        return body
    site = named(spec.sites, "site", _on_tool(spec.sites, str(files.hand_site)))
    site.name = HAND
    return site.parent


def _on_tool(elements: list[Any], name: str) -> str:
    names = [element.name for element in elements]
    return TOOL_PREFIX + name if name not in names and TOOL_PREFIX + name in names else name


def _keep_only(spec: mujoco.MjSpec, base: Any) -> None:
    """Moves `base` to the origin, and drops the scene around it. Gravity turns with it."""
    path = lineage(base)
    mounted = _turn_in_world(base)
    for parent, child in zip([spec.worldbody, *path], path, strict=False):
        _delete(spec, [*parent.geoms, *parent.joints, *(body for body in parent.bodies if body is not child)])
        child.pos, child.quat, child.alt.type = (
            [0, 0, 0],
            [1, 0, 0, 0],
            mujoco.mjtOrientation.mjORIENTATION_QUAT,
        )
    # Rounded, so that a base that is only turned about the vertical keeps its gravity to the last bit.
    spec.option.gravity = (_turn_in_world(base) @ mounted.T @ spec.option.gravity).round(9) + 0.0
    used = {geom.meshname for geom in spec.geoms}
    _delete(spec, [mesh for mesh in spec.meshes if mesh.name and mesh.name not in used])


def _drop_absent_assets(spec: mujoco.MjSpec) -> dict[str, str]:
    """Returns, by body, which mesh is gone."""

    def is_absent(folder: str, file: str) -> bool:
        return bool(file) and not Path(spec.modelfiledir, folder, file).is_file()

    meshes = {
        each.name or Path(each.file).stem: each for each in spec.meshes if is_absent(spec.meshdir, each.file)
    }
    geoms = [geom for geom in spec.geoms if geom.meshname in meshes]
    lost = {geom.parent.name: f"the mesh {meshes[geom.meshname].file} is missing" for geom in geoms}
    textures = [texture for texture in spec.textures if is_absent(spec.texturedir, texture.file)]
    for material in spec.materials if textures else ():
        material.textures = [""] * len(material.textures)
    _delete(spec, [*geoms, *meshes.values(), *textures])
    if geoms:  # which may have given a link its mass
        spec.compiler.boundmass, spec.compiler.boundinertia = 1e-3, 1e-7
    return lost


def _turn_in_world(body: Any) -> Array:
    return np.asarray(reduce(np.matmul, map(pose_in_parent, lineage(body)), np.eye(4))[:3, :3])


def _delete(spec: mujoco.MjSpec, elements: list[Any]) -> None:
    for element in elements:
        spec.delete(element)
