"""A trajectory controller's state gives the position reference, in each of the forms that it has had."""

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from armscout.recordings.bag.reader import read_bag
from rigs.bags import NAMES, Raw, built, swinging, write

STATE = "control_msgs/msg/JointTrajectoryControllerState"
POINT = "trajectory_msgs/JointTrajectoryPoint"


@pytest.mark.parametrize(
    ("storage", "points"),
    [("MCAP", ["reference", "feedback", "error", "output"]), ("ROS1", ["desired", "actual", "error"])],
)
def test_the_reference_comes_in_the_models_order(tmp_path, storage, points):
    is_ros1, states = storage == "ROS1", list(swinging(30))
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    fields = ["std_msgs/Header header", "string[] joint_names", *(f"{POINT} {name}" for name in points)]
    store.register(get_types_from_msg("\n".join(fields), STATE))
    serialize, types = store.serialize_ros1 if is_ros1 else store.serialize_cdr, store.types

    def point(positions):
        never = types["builtin_interfaces/msg/Duration"](0, 0)
        return types[POINT.replace("/", "/msg/")](positions, *np.zeros((3, 0)), never)

    def controller(state, topic, names, positions):
        others = [point(np.zeros(len(names)))] * (len(points) - 1)
        message = types[STATE](built(state, is_ros1).header, names, point(positions), *others)
        return Raw(topic, state.heard, STATE, bytes(serialize(message, STATE)))

    messages = [
        message
        for each in states
        for message in (
            each,
            controller(each, "/arm/controller_state", NAMES[::-1], each.position[::-1] + 0.02),
            controller(each, "/gripper/controller_state", ["finger"], np.ones(1)),
        )
    ]
    recording = read_bag(write(tmp_path / "a.bag", messages, storage))
    np.testing.assert_array_equal(recording.reference.stamps, recording.states.stamps)
    np.testing.assert_allclose(recording.reference.values, recording.position + 0.02)
