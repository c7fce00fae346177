"""Goals, trajectories, the client and the gripper, between real processes. The tests share one graph."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from armscout_core.errors import InputError
from tests.armscout.test_api import EXAMPLES
from tests.helpers import OFFSET_AND_WEAK, ROOT, STARTED, die_with_the_tests
from tests.ros.conftest import shared_graph

try:
    from builtin_interfaces.msg import Duration
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import PointStamped, PoseStamped
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    from armscout import Client
    from rigs.ros.probe import goal_message
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass

pytestmark = [pytest.mark.lockstep, pytest.mark.xdist_group("at work")]
EXAMPLE = ROOT / "docs/examples/pick_up.py"
BASE = "j2n6s300_link_base"


@pytest.fixture(scope="module")
def domain(relearned, tmp_path_factory):
    arm = {"checkpoint": relearned(OFFSET_AND_WEAK), "faults": OFFSET_AND_WEAK, "block": "-0.1,-0.45"}
    with shared_graph(tmp_path_factory.mktemp("at-work"), **arm, autoplay=False, lockstep=True) as number:
        yield number


@pytest.fixture(autouse=True)
def _at_work(domain, probe, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))  # for the clients
    probe.wait_for_event("ready")


def test_the_example_picks_the_block_up_and_puts_it_down(probe):
    blocks = probe.listen(PoseStamped, "object_pose")
    example = subprocess.Popen([sys.executable, EXAMPLE], env=os.environ, preexec_fn=die_with_the_tests)
    STARTED.append(example)
    probe.wait(lambda: example.poll() is not None, 240)
    places = np.array([[each.x, each.y, each.z] for each in (block.pose.position for block in blocks)])
    assert example.returncode == 0 and len(EXAMPLE.read_text().splitlines()) < 30
    assert places[:, 2].max() > 0.125
    assert places[-1] == pytest.approx([0.1, -0.45, 0.025], abs=0.025)


def test_the_client_and_goto_ask_move_and_cancel(arm, armscout):
    goal = np.array([-0.3, -0.4, 0.3])
    start = arm.hand_pose().position
    assert arm.can_reach(goal) and not arm.can_reach([0.7, 0.7, 0.9])
    assert arm.hand_pose().position == pytest.approx(start, abs=0.002)
    results = arm.reach(goal), arm.reach(goal)
    assert all(result.reached and result.error < 0.01 for result in results)
    assert arm.hand_pose().position == pytest.approx(goal, abs=0.01)

    assert "quaternion is zero" in arm.reach(goal, [0, 0, 0, 0]).reason
    assert "not a finite point" in arm.reach([np.nan, 0, 0]).reason
    assert "its frame is 'camera'" in arm.reach(goal, frame="camera").reason
    with pytest.raises(InputError, match="position must be three numbers"):
        arm.reach([1, 2])

    status, text, _ = armscout("goto", -0.3, -0.4, 0.25, "--orientation", 0, -1, 0, 0, "--json")
    assert status == 0 and json.loads(text)["orientation_error"] < 0.05
    assert abs(arm.hand_pose().orientation[1]) == pytest.approx(1, abs=0.001)
    assert json.loads(text)["confirmed"]
    far_and_turned = 0, -0.72, 0.55, "--orientation", 0.707, 0, 0, -0.707, "--dry-run", "--json"
    assert len(json.loads(armscout("goto", *far_and_turned)[1])["nearest_orientation"]) == 4
    status, text, _ = armscout("goto", *far_and_turned, "--orientation-tolerance", 3.1, "--tolerance", 0.015)
    assert status == 0, text
    status, text, _ = armscout("goto", 0, 0, 5, "--dry-run")
    assert status == 2 and text.startswith("Would be refused: it is outside the box")

    exec("\n".join(EXAMPLES["work.md"]), names := {})
    assert names["result"].reached

    late = arm.reach([0.1, 0.5, 0.4], timeout=0.05)
    assert (late.status, late.reason) == ("cancelled", "it timed out after 0.05 s")


@pytest.fixture
def arm():
    with Client() as client:
        yield client


def trajectory(names, *points):
    """Each point is its whole seconds and its positions."""
    points = [JointTrajectoryPoint(positions=at, time_from_start=Duration(sec=due)) for due, at in points]
    return JointTrajectory(joint_names=names, points=points)


def test_each_message_on_the_plain_topics_gets_its_result(probe):
    results, states = probe.listen(DiagnosticArray, "goal/result"), probe.listen(JointState, "joint_states")
    points, poses = probe.publisher(PointStamped, "goal"), probe.publisher(PoseStamped, "goal_pose")
    trajectories, wrist = probe.publisher(JointTrajectory, "joint_trajectory"), ["j2n6s300_joint_6"]

    def answer(publisher, message):
        publisher.publish(message)
        (status,) = probe.next_messages(results, 1)[0].status
        return f"{status.name}: {status.message}"

    angle = probe.next_messages(states, 1)[0].position[5] + 1
    assert answer(trajectories, trajectory(wrist, (2, [angle]))) == "reached: "
    assert probe.next_messages(states, 1)[0].position[5] == pytest.approx(angle, abs=0.03)
    assert re.match("refused: .*'elbow'", answer(trajectories, trajectory(["elbow"], (2, [0.0]))))
    assert "times do not rise" in answer(trajectories, trajectory(wrist, (2, [angle]), (1, [angle])))

    pose = PoseStamped()
    pose.header.frame_id, pose.header.stamp.sec = BASE, 77
    pose.pose.position, pose.pose.orientation.w = goal_message([0.2, -0.4, 0.3]).point, 0.0
    assert "quaternion is zero" in answer(poses, pose)
    pose.pose.orientation.y = 2.0
    assert answer(poses, pose) == "reached: " and results[-1].header.stamp.sec == 77

    results.clear()
    for number in range(12):
        points.publish(goal_message([0.2, -0.4, 0.3 + number / 100]))
    probe.wait(lambda: len(results) == 12)
    assert [result.status[0].name for result in results] == ["replaced"] * 11 + ["reached"]
