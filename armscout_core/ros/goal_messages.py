"""Requests, results and trajectories as standard messages. docs/reference/goals.md has their fields."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from pydantic import BaseModel, ConfigDict, ValidationError
from trajectory_msgs.msg import JointTrajectory

from armscout_core.errors import InputError
from armscout_core.goals.results import Errors, GoalRequest, Result
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.robot.trajectory import TrajectoryMessage, require_size
from armscout_core.ros import messages

ERROR_FIELDS = {
    "error_m": "position",
    "orientation_error_rad": "orientation",
    "expected_error_m": "expected",
    "confirmed": "is_measured",
}
NEAREST = "nearest_orientation"


class Request(BaseModel):
    """A goal with what its own message type has no field for."""

    model_config = ConfigDict(extra="forbid")

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float] | None = None  # x, y, z, w
    tolerance: float | None = None  # m
    orientation_tolerance: float | None = None  # rad


def request_message(name: str, frame: str, request: Request) -> DiagnosticArray:
    message = messages.status_message(
        messages.as_time(0), name, "", "", problem=False, values=request.model_dump()
    )
    message.header.frame_id = frame
    return message


def order_of(message: DiagnosticArray) -> GoalRequest:
    """Its frame is empty for the base's."""
    try:
        (status,) = message.status
        request = Request.model_validate(messages.values_of(status))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"its {first['loc'][0]} is wrong: {first['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise InputError("a request must have one status, whose values are JSON") from error
    orientation = None if request.orientation is None else np.roll(request.orientation, 1)
    pose = HandPose(np.array(request.position), orientation)
    tolerances = request.model_dump(include={"tolerance", "orientation_tolerance"})
    return GoalRequest(pose, message.header.frame_id or None, may_stream=False, **tolerances)


def result_message(stamp: int, source: str, result: Result, about: dict[str, Any]) -> DiagnosticArray:
    """With the goal's own `stamp`."""
    errors = {key: getattr(result.errors, name) for key, name in ERROR_FIELDS.items()}
    return messages.status_message(
        messages.as_time(stamp),
        result.status,
        source,
        result.reason,
        problem=result.status in ("refused", "stopped"),
        values=about | errors | {NEAREST: result.nearest_orientation},
    )


def result_of(message: DiagnosticArray) -> tuple[str, Result]:
    """The name of the request that it answers, and the result."""
    status = message.status[0]
    values = messages.values_of(status)
    errors = Errors(**{name: values[key] for key, name in ERROR_FIELDS.items()})
    return values["id"], Result(status.name, status.message, errors, values[NEAREST])


def trajectory_of(message: JointTrajectory) -> TrajectoryMessage:
    points = message.points
    require_size(len(points))
    return TrajectoryMessage(
        list(message.joint_names),
        [seconds_of(point.time_from_start) for point in points],
        [point.positions for point in points],
        [point.velocities for point in points],
        [point.accelerations for point in points],
        messages.stamp_of(message),
    )


def seconds_of(duration: Duration) -> float:
    return float(duration.sec + duration.nanosec / NANOSECONDS)
