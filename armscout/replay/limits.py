"""How close a recording came to each limit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from armscout.bags.recording import Missing, Recording
from armscout_core.arrays import Array
from armscout_core.robot.batch_kinematics import BatchKinematics
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.robot.kinematics import Kinematics
from armscout_core.robot.profile import RobotProfile
from armscout_core.safety.trunk_limit import TrunkLimit
from armscout_core.tasks.arm_task import ArmTask

BLOCK = 1000  # poses at a time, which fit a core's cache
UNLIMITED = 1e5  # rad
Row = dict[str, Any]


def limits(recording: Recording) -> list[Row]:
    """Each `margin` is the least distance to that limit, and negative beyond it."""
    profile = recording.profile
    if profile is None:
        raise Missing("no shipped profile has these joints; give one with --robot")
    task = recording.runs[0].task if recording.runs else None  # later runs only lock more joints
    rows = [*_joint_limits(recording, profile, task), *_walls(recording, profile, task)]
    return [
        row | {"tolerated": _tolerated(row, profile, task)} for row in rows if abs(row["margin"]) < UNLIMITED
    ]


def _tolerated(row: Row, profile: RobotProfile, task: ArmTask | None) -> float:
    """How far the safety law may let the arm pass that limit, by the hardware's column in docs/safety.md."""
    envelope, clearance = task and task.cell.work_law.envelope, profile.safety.clearance
    by_limit = {
        "task's range": 0.02,
        "speed": 0.1 * (row["of"] or 0),
        "clearance to the table": min(0.05, clearance),
        "clearance to the box": min(0.05, clearance),
        "clearance to the trunk": 0.025,
    }
    if envelope and envelope.creep_speed:
        by_limit |= {
            "clearance to the table": clearance + envelope.model_error,
            "clearance to the box": clearance,
        }
    return by_limit.get(row["limit"], 0.0)


def _joint_limits(recording: Recording, profile: RobotProfile, task: ArmTask | None) -> Iterator[Row]:
    states, applied = recording.states, recording.applied
    is_driven = recording.is_in_mode("passing", "holding")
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
        speeds = np.abs(recording.velocity[:, index])
        yield _closest(
            recording, "speed", name, "rad/s", joint.max_speed - speeds, states.stamps, joint.max_speed
        )
        if len(applied) > 1:
            torque, most = (
                applied.values[:, index],
                task.definition.max_torque[index] if task else joint.max_torque,
            )
            yield _closest(recording, "torque", name, "N·m", most - np.abs(torque), applied.stamps, most)
            # A stop that needs no feedback drops the torque at once, by design.
            rates = np.abs(np.diff(torque)) * NANOSECONDS / np.diff(applied.stamps)
            rates *= is_driven[states.nearest(applied.stamps[1:])]
            most = joint.max_torque_rate
            yield _closest(recording, "torque rate", name, "N·m/s", most - rates, applied.stamps[1:], most)


def _walls(recording: Recording, profile: RobotProfile, task: ArmTask | None) -> Iterator[Row]:
    """The hand and the watched bodies, against the walls less their clearance."""
    safety, chain = profile.safety, BatchKinematics(Kinematics.of(profile), profile.per_joint("home"))
    trunk = TrunkLimit(profile) if task and task.arm.driver else None
    margins: dict[str, list[Array]] = {"table": [], "box": []} | ({"trunk": []} if trunk else {})
    for start in range(0, len(recording.states), BLOCK):
        points = chain.points(recording.position[start : start + BLOCK])
        margins["table"].append(points[..., 2].min(axis=1) - safety.table_height - safety.clearance)
        inside = np.minimum(points - safety.box_low, safety.box_high - points)
        margins["box"].append(inside.min(axis=(1, 2)) - safety.clearance)
        if trunk:
            margins["trunk"].append(trunk.gaps(points, np.zeros((*points.shape, 1))).near.min(axis=1))
    for wall, blocks in margins.items():
        yield _closest(
            recording, f"clearance to the {wall}", "", "m", np.concatenate(blocks), recording.states.stamps
        )


def _closest(
    recording: Recording,
    limit: str,
    joint: str,
    unit: str,
    margins: Array,
    stamps: Array,
    of: float | None = None,
) -> Row:
    row = int(margins.argmin())
    return {
        "limit": limit,
        "joint": joint,
        "margin": round(float(margins[row]), 9) + 0.0,  # rounding is not a violation
        "of": of,
        "unit": unit,
        "time_s": float(recording.seconds(stamps[row])),
    }
