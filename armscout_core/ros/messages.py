"""QoS, and conversions between messages and plain values."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, PointStamped, Pose, PoseStamped, Quaternion
from sensor_msgs.msg import JointState

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.joint_messages import JointMessage
from armscout_core.robot.joints import NANOSECONDS, TrackedObject
from armscout_core.ros.qos import EVENT_QOS as EVENT_QOS
from armscout_core.ros.qos import LATCHED as LATCHED
from armscout_core.ros.qos import RECORDED as RECORDED
from armscout_core.ros.qos import RELIABLE as RELIABLE
from armscout_core.ros.qos import RESULTS as RESULTS
from armscout_core.ros.qos import state_qos as state_qos


def stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec)


def joint_message(message: JointState) -> JointMessage:
    return JointMessage(stamp_of(message), message.name, message.position, message.velocity, message.effort)


def as_time(stamp: int) -> Time:
    seconds, nanoseconds = divmod(stamp, NANOSECONDS)
    return Time(sec=seconds, nanosec=nanoseconds)


def field_message(stamp: int, names: list[str], values: Array, field: str = "effort") -> JointState:
    message = JointState(name=names, **{field: values.tolist()})
    message.header.stamp = as_time(stamp)
    return message


def point_message(stamp: int, frame: str, point: Array) -> PointStamped:
    message = PointStamped(point=Point(**dict(zip("xyz", point.tolist(), strict=True))))
    message.header.stamp, message.header.frame_id = as_time(stamp), frame
    return message


def point_of(message: PointStamped) -> Array:
    return np.array([message.point.x, message.point.y, message.point.z])


def pose_of(message: PoseStamped) -> HandPose:
    place, turn = message.pose.position, message.pose.orientation
    return HandPose(np.array([place.x, place.y, place.z]), np.array([turn.w, turn.x, turn.y, turn.z]))


def values_of(status: DiagnosticStatus) -> dict[str, Any]:
    return {pair.key: json.loads(pair.value) for pair in status.values}


def pose_message(stamp: int, frame: str, tracked: TrackedObject | HandPose) -> PoseStamped:
    assert tracked.orientation is not None
    position = Point(**dict(zip("xyz", tracked.position.tolist(), strict=True)))
    orientation = Quaternion(**dict(zip("wxyz", tracked.orientation.tolist(), strict=True)))
    message = PoseStamped(pose=Pose(position=position, orientation=orientation))
    message.header.stamp, message.header.frame_id = as_time(stamp), frame
    return message


def status_message(
    stamp: Time, name: str, source: str, text: str, *, problem: bool, values: Mapping[str, Any]
) -> DiagnosticArray:
    status = DiagnosticStatus(
        level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
        name=name,
        message=text,
        hardware_id=source,
        values=[KeyValue(key=key, value=json.dumps(value)) for key, value in values.items()],
    )
    message = DiagnosticArray(status=[status])
    message.header.stamp = stamp
    return message
