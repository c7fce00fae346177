"""Our side of tf2_ros and control_msgs. Neither has a wheel, so small fakes stand for them."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.control.practice_link import PracticeLink
from armscout_core.errors import InputError
from armscout_core.goals.results import GoalRequest, Result
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.sensor_model import SensorModel
from armscout_core.tasks.registry import load_arm_task

try:
    from builtin_interfaces.msg import Duration
    from geometry_msgs.msg import TransformStamped
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    from armscout_core.ros import messages
    from armscout_core.ros.controller.frames import Frames
    from armscout_core.ros.controller.goal_inbox import GoalInbox
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass

pytestmark = pytest.mark.lockstep
SECOND = 10**9
NEWEST = 100 * SECOND


@pytest.fixture(scope="module")
def arm():
    return load_arm_task(TaskConfig(task="jaco-recover")).arm


def camera_at(base, frame, time):
    """A camera that is turned by 90° about z, and whose x in m is the time in s."""
    stamp = time.nanoseconds or NEWEST
    if frame != "camera" or stamp > NEWEST:
        raise LookupError("no such transform")
    found = TransformStamped()
    found.header.stamp, found.transform.translation.x = messages.as_time(stamp), stamp / SECOND
    found.transform.rotation.w = found.transform.rotation.z = 0.5**0.5
    return found


@pytest.fixture
def frames(arm, monkeypatch):
    tf2_ros = Mock(__spec__=ModuleSpec("tf2_ros", None), TransformException=LookupError)
    tf2_ros.Buffer().lookup_transform = camera_at
    monkeypatch.setitem(sys.modules, "tf2_ros", tf2_ros)
    frames = Frames(Mock(get_namespace=lambda: "/sim"))
    frames.arm = arm
    return frames


@pytest.mark.parametrize(("seconds", "camera_x"), [(0, 100), (97, 97), (100.4, 100)])
def test_a_goal_is_placed_by_where_its_frame_was_at_its_stamp(frames, arm, seconds, camera_x):
    seen = HandPose(np.array([0.2, 0.0, 0.1]), np.array([0.0, 2.0, 0.0, 0.0]))
    order = frames.in_base(GoalRequest(seen, "camera"), round(seconds * SECOND))
    assert order.frame == arm.base_frame and order.pose.position == pytest.approx([camera_x, 0.2, 0.1])
    assert np.abs(order.pose.orientation) == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])


@pytest.mark.parametrize(("frame", "seconds"), [("moon", 0), ("camera", 100.6)])
def test_an_unknown_frame_and_a_stale_one_are_refused(frames, frame, seconds):
    with pytest.raises(InputError, match=f"its frame is '{frame}', which tf cannot place"):
        frames.in_base(GoalRequest(HandPose(np.zeros(3)), frame), round(seconds * SECOND))


@pytest.mark.parametrize("frame", ["camera", "sim/armscout_camera"])
def test_the_fitted_camera_places_a_goal_in_place_of_tf(frames, arm, frame):
    frames.practice = link = PracticeLink(arm, print, lockstep=False)
    link.take_marker(0, "camera", np.ones(3))
    order = GoalRequest(HandPose(np.array([0.22, 0.0, 0.11]), np.array([0.0, 2.0, 0.0, 0.0])), frame)
    with pytest.raises(InputError, match="not known until the controller is ready"):
        frames.in_base(order, 0)
    link.camera = SensorModel(
        np.array([[0, -1, 0, 1.0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]), scale=1.1
    )
    placed = frames.in_base(order, 0)
    assert placed.frame == arm.base_frame and placed.pose.position == pytest.approx([1, 0.2, 0.1])
    assert np.abs(placed.pose.orientation) == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])


class Outcome(SimpleNamespace):
    SUCCESSFUL, INVALID_GOAL, PATH_TOLERANCE_VIOLATED, GOAL_TOLERANCE_VIOLATED = 0, -1, -4, -5


@pytest.fixture
def action(arm, monkeypatch):
    """The server, its inbox, and the handle of a goal that it has accepted."""
    definition = Mock(Result=Outcome)
    monkeypatch.setitem(sys.modules, "control_msgs", Mock())
    monkeypatch.setitem(sys.modules, "control_msgs.action", Mock(FollowJointTrajectory=definition))
    monkeypatch.setattr("rclpy.action.ActionServer", served := Mock())
    inbox, name = Mock(), "armscout_core.ros.controller.trajectory_action"
    server = import_module(name).TrajectoryAction(Mock(), inbox, arm)
    del sys.modules[name]
    point = JointTrajectoryPoint(positions=[1.0], time_from_start=Duration(sec=2))
    goal = SimpleNamespace(
        trajectory=JointTrajectory(joint_names=["j2n6s300_joint_6"], points=[point]),
        multi_dof_trajectory=SimpleNamespace(points=[]),
        path_tolerance=[SimpleNamespace(name="j2n6s300_joint_6", position=0.1)],
        goal_tolerance=[],
        goal_time_tolerance=Duration(nanosec=SECOND // 2),
    )
    handle = Mock(request=goal, is_cancel_requested=False)
    served.call_args.kwargs["handle_accepted_callback"](handle)
    return server, inbox, handle


@pytest.mark.parametrize(
    ("status", "ending", "code"),
    [
        ("reached", "succeed", 0),
        ("refused", "abort", -1),
        ("replaced", "abort", -1),
        ("stopped", "abort", -4),
        ("stopped", "abort", -5),
        ("cancelled", "canceled", 0),
    ],
)
def test_the_action_hands_over_its_trajectory_and_ends_as_that_does(action, status, ending, code):
    _, inbox, handle = action
    read, reply = inbox.take_trajectory.call_args.args
    message = read()
    assert (message.times, message.time_tolerance) == ([2.0], 0.5)
    assert message.path_tolerances == {"j2n6s300_joint_6": 0.1}
    handle.is_cancel_requested = status == "cancelled"
    reply(Result(status, "why", violates_goal_tolerance=code == -5))
    outcome = handle.execute.call_args.args[0](handle)
    assert outcome.error_code == code and outcome.error_string.endswith("why")
    assert [name for name, _, _ in handle.method_calls] == ["execute", ending]


def test_a_cancelled_action_cancels_the_motion(action):
    server, inbox, handle = action
    state = SimpleNamespace(stamp=SECOND, position=np.arange(6.0), velocity=np.zeros(6))
    server.take_state(state, reference := lambda: (np.arange(6.0) + 0.5, np.ones(6)))
    feedback = handle.publish_feedback.call_args.args[0]
    assert feedback.actual.positions == [0, 1, 2, 3, 4, 5] and feedback.desired.velocities == [1] * 6
    assert feedback.error.positions == [0.5] * 6
    assert not inbox.cancel.called
    handle.is_cancel_requested = True
    server.take_state(state, reference)
    assert inbox.cancel.call_count == 1


@pytest.mark.parametrize(("points", "response"), [(1, "ACCEPT"), (0, "REJECT")])
def test_the_action_rejects_an_empty_trajectory_and_says_why(action, points, response):
    server, _, handle = action
    node = Mock()
    server._inbox = GoalInbox(node, Mock())
    del handle.request.trajectory.points[points:]
    assert server._admit(handle.request).name == response
    assert ["it has 0 points" in call.args[1] for call in node.report.call_args_list] == [True] * (not points)
