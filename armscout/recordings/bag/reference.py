"""The angles that a position controller was told, from the state that it publishes."""

from collections.abc import Callable
from functools import cache
from struct import error as StructError
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
# The type has changed with most releases of ROS. All start with the positions of `reference` or `desired`.
START = "std_msgs/Header header\nstring[] name\nfloat64[] position"


@cache
def reference_decoder(encoding: str) -> Callable[[bytes], Any]:
    """Decodes only that start, which rosbags' own functions would refuse as too short."""
    store = get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(START, CONTROLLER_STATE))
    kind = store.get_msgdef(CONTROLLER_STATE)

    def decode(data: bytes) -> Any:
        try:
            if encoding == "ros1":
                return kind.deserialize_ros1(data, 0, kind.cls, store)[0]
            read = kind.deserialize_cdr_le if data[1] else kind.deserialize_cdr_be
            return read(data[4:], 0, kind.cls, store)[0]
        except (StructError, ValueError, IndexError) as error:
            raise SerdeError(str(error)) from error

    return decode
