"""How close a recording came to each limit that the arm's maker or its user declared."""

from collections.abc import Iterator

import numpy as np

from armscout.analysis.result import Figures, Missing
from armscout.recordings.listing import listed
from armscout.recordings.recording import Recording
from armscout.recordings.series import POSITION
from armscout_core.arrays import Array
from armscout_core.description.model import read_model
from armscout_core.description.profile import RobotProfile
from armscout_core.description.ratings import rated
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.tasks.arm_task import ArmTask

BLOCK = 1000  # configurations at a time, which fit a core's cache
MOST_STATES, NEAR = 20_000, 0.03  # at which shapes are measured, and m from their clearance
SHAPES = "distance to an obstacle or itself"
UNLIMITED = 1e5  # rad


def limits(recording: Recording) -> Figures:
    """In `closest`, each `margin` is the least distance to that limit, and negative beyond it."""
    profile = recording.profile
    if profile is None:
        raise Missing("no shipped profile has these joints; give one with --robot")
    task = recording.runs[0].task if recording.runs else None  # later runs only lock more joints
    cell = "the table, the box and the torque rates"
    if profile.draft:
        not_judged = [
            f"the draft's guesses at safe speeds, {cell}"
            if profile.hardware
            else f"{cell}, which only a profile states"
        ]
        profile, task = as_rated(profile), None
        unrated = {"speed": "max_speed", "torque": "max_torque"}
        not_judged += [
            f"the {kind} of {listed(names)}, for which the model file has no limit"
            for kind, key in unrated.items()
            if (names := [joint.name for joint in profile.joints if getattr(joint, key) == np.inf])
        ]
    elif recording.is_profile_assumed and not recording.named("guard"):
        not_judged = [f"{cell}, since no --robot says that they are this cell's"]
    else:
        not_judged = []
    is_cell_declared = not not_judged
    rows = [*_joint_limits(recording, profile, task)]
    if is_cell_declared:
        rows += [*_torque_rates(recording, profile), *_walls(recording, profile)]
    if task:
        rows.append(_shapes(recording, task))
    not_judged += ["the torques, since no torque_applied was recorded"] * (len(recording.applied) < 2)
    not_judged += ["the profile's obstacles"] * bool(profile.obstacles and not task)
    closest = [
        row | {"tolerated": _tolerated(row, profile, task)} for row in rows if abs(row["margin"]) < UNLIMITED
    ]
    return {"closest": closest, "not_judged": not_judged}


def as_rated(profile: RobotProfile) -> RobotProfile:
    """With the limits of the model file, which are infinite where it has none."""
    read = read_model(profile.model.file, profile.model.needs_shapes)
    model, joints = read.spec.compile(), []
    for joint in profile.joints:
        own = rated(model, joint.model_name, read.speeds.get(joint.model_name, np.inf))
        limits = {"range": own.range, "max_speed": own.speed, "max_torque": own.torque}
        joints.append(joint.model_copy(update=limits))
    return profile.model_copy(update={"joints": tuple(joints)})


def _tolerated(row: Figures, profile: RobotProfile, task: ArmTask | None) -> float:
    """How far the safety law may let the arm pass that limit, by the hardware's column in docs/safety.md."""
    envelope, clearance = task and task.cell.work_law.envelope, profile.safety.clearance
    by_limit = {
        "task's range": 0.02,
        "speed": 0.1 * (row["of"] or 0),
        "clearance to the table": min(0.05, clearance),
        "clearance to the box": min(0.05, clearance),
    }
    if profile.draft and not profile.hardware:  # a maker's file rounds its ends, and an arm may rest on one
        by_limit["mechanical range"] = 0.02
    if envelope and envelope.creep_speed:
        by_limit |= {
            "clearance to the table": clearance + envelope.model_error,
            "clearance to the box": clearance,
        }
    return by_limit.get(row["limit"], 0.0)


def _joint_limits(recording: Recording, profile: RobotProfile, task: ArmTask | None) -> Iterator[Figures]:
    states, applied, velocities = recording.states, recording.applied, recording.smooth_velocity()
    for index, joint in enumerate(profile.joints):
        angle, name = recording.position[:, index], joint.name
        ranges = {"mechanical range": joint.range}
        if task and index in task.law.free:
            ranges["task's range"] = (
                task.cell.work_law.range.lower[index],
                task.cell.work_law.range.upper[index],
            )
        if ranges.get("task's range") == joint.range:
            del ranges["mechanical range"]
        for kind, ends in ranges.items():
            if ends:
                margins = np.minimum(angle - ends[0], ends[1] - angle)
                yield _closest(recording, kind, name, "rad", margins, states.stamps)
        speeds = np.abs(velocities[:, index])
        yield _closest(
            recording, "speed", name, "rad/s", joint.max_speed - speeds, states.stamps, joint.max_speed
        )
        if len(applied) > 1:
            torque, most = (
                applied.values[:, index],
                task.definition.max_torque[index] if task else joint.max_torque,
            )
            yield _closest(recording, "torque", name, "N·m", most - np.abs(torque), applied.stamps, most)


def _torque_rates(recording: Recording, profile: RobotProfile) -> Iterator[Figures]:
    applied, stamps = recording.applied, recording.applied.stamps[1:]
    if not len(stamps):
        return
    # A stop that needs no feedback drops the torque at once, by design.
    is_driven = recording.is_in_mode("passing", "holding")[recording.states.nearest(stamps)]
    for joint, torque in zip(profile.joints, applied.values.T, strict=True):
        rates = is_driven * np.abs(np.diff(torque)) * NANOSECONDS / np.diff(applied.stamps)
        most = joint.max_torque_rate
        yield _closest(recording, "torque rate", joint.name, "N·m/s", most - rates, stamps, most)


def _walls(recording: Recording, profile: RobotProfile) -> Iterator[Figures]:
    """The hand and the watched bodies, against the walls less their clearance."""
    safety, chain = profile.safety, Arm(profile).chain
    margins: dict[str, list[Array]] = {"table": [], "box": []}
    for start in range(0, len(recording.states), BLOCK):
        points = chain.points(recording.position[start : start + BLOCK])
        margins["table"].append(points[..., 2].min(axis=1) - safety.table_height - safety.clearance)
        inside = np.minimum(points - safety.box_low, safety.box_high - points)
        margins["box"].append(inside.min(axis=(1, 2)) - safety.clearance)
    for wall, blocks in margins.items():
        yield _closest(
            recording, f"clearance to the {wall}", "", "m", np.concatenate(blocks), recording.states.stamps
        )


def _shapes(recording: Recording, task: ArmTask) -> Figures:
    """To a touch, since the clearance that the law keeps is nobody's declared limit."""
    states, shapes = (
        recording.states[:: len(recording.states) // MOST_STATES + 1],
        task.cell.work_law.shapes.fork(),
    )
    gaps = shapes.gaps(states.values[:, POSITION], within=NEAR).near + shapes.clearance
    distances = gaps.min(axis=1, initial=np.inf)
    return _closest(recording, SHAPES, "", "m", distances, states.stamps)


def _closest(
    recording: Recording,
    limit: str,
    joint: str,
    unit: str,
    margins: Array,
    stamps: Array,
    of: float | None = None,
) -> Figures:
    row = int(margins.argmin())
    return {
        "limit": limit,
        "joint": joint,
        "margin": round(float(margins[row]), 9) + 0.0,  # rounding is not a violation
        "of": of,
        "unit": unit,
        "time_s": float(recording.seconds(stamps[row])),
    }
