"""A profile's MuJoCo model: the arm alone, with only the joints that move it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco

from armscout_core.errors import InputError, unknown_choice
from armscout_core.robot.profile import ModelFiles
from armscout_core.robot.urdf import Model, is_urdf, read_urdf

TOOL_PREFIX = "tool/"
HAND = "armscout/hand"  # the site that every arm's model gets
MAX_BYTES = 16 * 2**20


@contextmanager
def naming_model(file: str) -> Iterator[None]:
    """Turns MuJoCo's complaints, and ours, into one message about `file`."""
    try:
        yield
    except (ValueError, OSError, ElementTree.ParseError) as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split()).removeprefix("Error: ")
        raise InputError(f"cannot use the model {file}: {reason}", "robot") from error


def require_small(file: str) -> None:
    if Path(file).stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")


def read_model(file: str) -> Model:
    require_small(file)
    return read_urdf(Path(file).resolve()) if is_urdf(file) else Model(mujoco.MjSpec.from_file(file))


def arm_spec(files: ModelFiles, driven: list[str], fingers: Sequence[str] = ()) -> mujoco.MjSpec:
    """Other joints than `driven` and `fingers` are rigid, unless they move the hand as mimics."""
    model = read_model(files.file)
    spec = model.spec
    if files.base_body:
        _keep_only(spec, named(spec.bodies, "body", files.base_body))
    if files.tool_file:
        mount = named(spec.sites, "site", files.tool_mount or "")
        spec.attach(read_model(files.tool_file).spec, site=mount, prefix=TOOL_PREFIX)
    to_hand = [joint for body in lineage(_add_hand(spec, files)) for joint in body.joints]
    driven = [*driven, *(_on_tool(spec.joints, name) for name in fingers)]
    for name in driven:
        joint = named(spec.joints, "joint", name)
        if joint.type != mujoco.mjtJoint.mjJNT_HINGE and name in [each.name for each in to_hand]:
            raise ValueError(f"'{name}' is not a revolute joint; leave it out, and it will be rigid")
        if name in [each.name for each in to_hand] and joint.parent.name in model.lost_shapes:
            raise ValueError(model.lost_shapes[joint.parent.name])
    for name, inertia in files.rotor_inertias.items():
        named(spec.joints, "joint", name).armature = inertia
    mimics = {
        name: coupling
        for name, coupling in couplings(spec).items()
        if name in [joint.name for joint in to_hand] and name not in driven and coupling.name2 in driven
    }
    _delete(spec, [*spec.keys, *spec.sensors, *spec.actuators, *spec.tendons])
    _delete(spec, [each for each in spec.equalities if mimics.get(each.name1) is not each])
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


def _add_hand(spec: mujoco.MjSpec, files: ModelFiles) -> Any:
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
    """Moves `base` to the origin, and drops the scene around it."""
    path = lineage(base)
    for parent, child in zip([spec.worldbody, *path], path, strict=False):
        _delete(spec, [*parent.geoms, *parent.joints, *(body for body in parent.bodies if body is not child)])
        child.pos, child.quat, child.alt.type = (
            [0, 0, 0],
            [1, 0, 0, 0],
            mujoco.mjtOrientation.mjORIENTATION_QUAT,
        )
    used = {geom.meshname for geom in spec.geoms}
    _delete(spec, [mesh for mesh in spec.meshes if mesh.name and mesh.name not in used])


def _delete(spec: mujoco.MjSpec, elements: list[Any]) -> None:
    for element in elements:
        spec.delete(element)
