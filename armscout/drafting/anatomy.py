"""Which part of a model is the arm: its base, its joints and its hand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from armscout_core.description.model import Tie, lineage, named, read_model, require_few_joints, ties
from armscout_core.description.profile import ModelFiles, PlainModelFiles
from armscout_core.description.ratings import RatedJoint, rated
from armscout_core.description.urdf import Model

FINGER = re.compile("finger|jaw|claw|thumb|knuckle|grip", re.IGNORECASE)
TOOL_POINT = re.compile(r"grip|tcp|tool|effector|pinch|attach|tip|(\b|_)eef?(\b|_)", re.IGNORECASE)
HINGE = mujoco.mjtJoint.mjJNT_HINGE


@dataclass(frozen=True)
class Anatomy:
    """The arm within a model: its base, its joints and its hand."""

    files: ModelFiles
    joints: list[RatedJoint]
    links: list[str]  # the named bodies that those joints turn
    left_out: list[str]  # the other joints under the base
    warnings: list[str]
    other_hands: list[str]  # the last links of the model's other arms


def read_anatomy(file: str, hand: str | None, base: str | None, *, is_plain: bool = False) -> Anatomy:
    """`hand` is a site or a body, and `base` a body. Without them, it takes the longest chain of hinges.

    A model that `is_plain` will not be driven, so it needs neither meshes nor ranges.
    """
    read = read_model(file, needs_shapes=not is_plain)
    spec = read.spec
    model = spec.compile()
    tied = ties(spec)
    top = named(spec.bodies, "body", base) if base else spec.worldbody
    if hand:
        tip = named([*_under(top, "site"), *_under(top, "body")], "site or body", hand)
    else:
        end = max([top, *_under(top, "body")], key=lambda body: _length(_hinges(body, top), tied))
        tip = _last_link(model, end, top, tied)
        tip = _tool_frame(model, tip) if is_plain else tip
    wrist = tip.parent if isinstance(tip, mujoco.MjsSite) else tip
    names = [joint.name for joint in _hinges(wrist, top)]
    hinges = _independent(_hinges(wrist, top), tied)
    require_few_joints(len(hinges))
    if not hinges or not all(names):
        raise ValueError("it needs revolute joints from its base to its hand, each with a name")
    root = top if base else _root(hinges[0].parent)
    for joint in () if is_plain else hinges:
        _require_range(joint, read)
    joints = [rated(model, joint.name, read.speeds.get(joint.name, np.inf)) for joint in hinges]
    return Anatomy(
        (PlainModelFiles if is_plain else ModelFiles)(
            file=file,
            base_body=root.name or None,
            **_hand(model, tip, is_given=bool(hand or (is_plain and tip.name))),
        ),
        joints,
        list(dict.fromkeys(joint.parent.name for joint in hinges if joint.parent.name)),
        [j.name for j in _under(root, "joint") if j.name and j.name not in [each.name for each in joints]],
        list(_warnings(read, hinges, tied)),
        list(_other_hands(model, top, hinges, tied)),
    )


def _require_range(joint: Any, read: Model) -> None:
    """Or it would be taken to turn without end."""
    low, high = joint.range
    is_empty = low >= high and (low or high) and joint.limited != mujoco.mjtLimited.mjLIMITED_FALSE
    if problem := read.bad_ranges.get(joint.name) or (is_empty and f"its range is from {low:g} to {high:g}"):
        advice = "Give it a lower limit below its upper one, or make it continuous if it turns without end"
        raise ValueError(f"the joint '{joint.name}' is revolute, but {problem}. {advice}")


def _warnings(read: Model, hinges: list[Any], tied: dict[str, Tie]) -> Iterator[str]:
    moving = [body.name for body in (hinges[0].parent, *_under(hinges[0].parent, "body"))]
    for link, problem in read.lost_shapes.items():
        yield f"a shape of the link {link} is left out: {problem}"
    for link in (link for link in moving if link in read.guessed_inertias):
        yield f"the link {link}: {read.guessed_inertias[link]}"
    numbers = [str(place) for place in range(1, len(hinges) + 1)]
    for number, joint in zip(numbers, hinges, strict=True):
        if joint.name in numbers and joint.name != number:
            yield f"settings count joints from the base, so there '{joint.name}' is joint {number}"
        if (leader := tied[joint.name].leader) != joint.name:
            yield f"{joint.name} is driven through {leader}, but a driver must report and take {joint.name}"


def _other_hands(model: mujoco.MjModel, top: Any, hinges: list[Any], tied: dict[str, Tie]) -> Iterator[str]:
    """Of each branch that is about as long as the arm, and that is not on its last link."""
    taken = [*hinges, *_under(hinges[-1].parent, "joint")]
    while True:
        own = {
            body: _independent([joint for joint in _hinges(body, top) if joint not in taken], tied)
            for body in _under(top, "body")
        }
        end = max(own, key=lambda body: len(own[body]))
        if len(own[end]) < max(len(hinges) - 2, 3):
            return
        taken += _under(own[end][0].parent, "joint")
        yield _tool_frame(model, _last_link(model, end, top, tied)).name or end.name


def _under(body: Any, kind: str) -> list[Any]:
    return list(body.find_all(kind))


def _hinges(body: Any, top: Any) -> list[Any]:
    path = lineage(body)[max(len(lineage(top)) - 1, 0) :]
    return [joint for link in path for joint in link.joints if joint.type == HINGE]


def _independent(hinges: list[Any], tied: dict[str, Tie]) -> list[Any]:
    """Of those that move together, the one that leads, or the first if their leader is on a side branch."""
    chosen: dict[str, Any] = {}
    for joint in sorted(hinges, key=lambda each: tied[each.name].leader != each.name):
        if tied[joint.name].factor:
            chosen.setdefault(tied[joint.name].leader or f"unnamed/{joint.id}", joint)
    return sorted(chosen.values(), key=lambda joint: joint.id)


def _length(hinges: list[Any], tied: dict[str, Tie]) -> tuple[int, ...]:
    """To compare chains. A linkage's rods may be as many as the arm's own links, but they only mimic."""
    leading = sum(tied[joint.name].leader == joint.name for joint in hinges)
    carries_tool = bool(hinges) and any(
        TOOL_POINT.search(each.name) for kind in ("body", "site") for each in _under(hinges[-1].parent, kind)
    )
    return len(_independent(hinges, tied)), carries_tool, leading, len(hinges)


def _last_link(model: mujoco.MjModel, end: Any, top: Any, tied: dict[str, Tie]) -> Any:
    """The arm ends where fingers begin: at a joint that is named like one, or where its chain forks."""
    data, chain, last = mujoco.MjData(model), _hinges(end, top), end
    mujoco.mj_kinematics(model, data)
    passed: list[Any] = []
    for body in lineage(end):
        beside = (other for other in body.parent.bodies if other is not body)
        if len(passed) >= 2 and (
            any(FINGER.search(joint.name) for joint in body.joints)
            or any(_is_a_fork(model, data, other, passed, chain[len(passed) :], tied) for other in beside)
        ):
            break
        if body.joints:
            last, passed = body, _hinges(body, top)
    return last


def _is_a_fork(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    branch: Any,
    passed: list[Any],
    rest: list[Any],
    tied: dict[str, Tie],
) -> bool:
    """Whether `branch` is like the `rest` of the chain, as one finger is like another.

    A parallelogram's crank turns the same way as the joint beside it, a rod that closes a loop ends on the
    arm, and a camera's mount is much shorter than what is left of the arm.
    """
    behind = {tied[joint.name].leader for joint in passed} - {""}
    joints = [joint for joint in _under(branch, "joint") if tied[joint.name].leader not in behind]
    if not joints:
        return False
    first, tie = joints[0], tied[joints[0].name]
    turns_along = any(
        tie.factor * tied[joint.name].factor * data.xaxis[first.id] @ data.xaxis[joint.id] > 0
        for joint in rest[:1]
        if first.name and first.type == HINGE and tied[joint.name].leader == tie.leader
    )
    own, arms = ({model.body_weldid[joint.parent.id] for joint in each} for each in (joints, passed + rest))
    closes_loop = any(ends & own and ends & arms for ends in _loops(model))
    depth = max(sum(each in joints for body in lineage(j.parent) for each in body.joints) for j in joints)
    return not (turns_along or closes_loop or depth + 1 < len(_independent(rest, tied)))


def _loops(model: mujoco.MjModel) -> Iterator[set[int]]:
    """The pairs of links that an MJCF model pins together."""
    for index in np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_CONNECT.value):
        ends = np.array([model.eq_obj1id[index], model.eq_obj2id[index]])
        is_by_sites = model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE.value
        yield set(model.body_weldid[model.site_bodyid[ends] if is_by_sites else ends].tolist())


def _root(body: Any) -> Any:
    return _root(body.parent) if body.parent.parent is not None and body.parent.name else body


def _tool_frame(model: mujoco.MjModel, link: Any) -> Any:
    """By the names alone, since without meshes a gripper's body looks like a frame. Or else the link."""
    rigid = [each for kind in ("body", "site") for each in _under(link, kind) if _is_on(model, each, link)]
    named_so = [each for each in rigid[::-1] if TOOL_POINT.search(each.name)]
    return min(
        named_so,
        key=lambda each: not isinstance(each, mujoco.MjsSite) and bool(FINGER.search(each.name)),
        default=link,
    )


def _hand(model: mujoco.MjModel, tip: Any, *, is_given: bool) -> dict[str, Any]:
    """A site or a frame that is named like a tool's point, or else the middle of the furthest shapes."""
    if isinstance(tip, mujoco.MjsSite):
        return {"hand_site": tip.name}
    if is_given:
        return {"hand_body": tip.name}
    rigid = [each for each in (*_under(tip, "body"), *_under(tip, "site")) if _is_on(model, each, tip)]
    for each in rigid[::-1]:
        if TOOL_POINT.search(each.name) and (isinstance(each, mujoco.MjsSite) or not _under(each, "geom")):
            return _hand(model, each, is_given=True)
    if not tip.name:
        raise ValueError("its last link has no name; give one, or name a site as --hand")
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    places = [data.xpos[body.id] for body in (tip, *_under(tip, "body"))]
    places += [data.geom_xpos[geom.id] for geom in _under(tip, "geom")]
    offsets = (np.array(places) - data.xpos[tip.id]) @ data.xmat[tip.id].reshape(3, 3)
    lengths = np.linalg.norm(offsets, axis=1)
    offset = offsets[lengths >= 0.9 * lengths.max()].mean(axis=0).round(3) + 0.0
    return {"hand_body": tip.name, "hand_offset": tuple(offset.tolist())}


def _is_on(model: mujoco.MjModel, element: Any, link: Any) -> bool:
    body = element.parent if isinstance(element, mujoco.MjsSite) else element
    return bool(model.body_weldid[body.id] == link.id)
