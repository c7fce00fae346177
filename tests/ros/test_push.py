"""`jaco-push` over real processes."""

import json

import numpy as np
import pytest

from tests.helpers import start_armscout
from tests.sim.test_push import FAULTS

try:
    from geometry_msgs.msg import PoseStamped

    from armscout_core.ros import messages
    from rigs.ros.probe import goal_message
    from rigs.ros.standin_graph import Rig
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass


@pytest.mark.release  # test_demo.py does the same on jaco-reach
@pytest.mark.lockstep
def test_the_demo_pushes_with_a_damaged_arm_and_its_bag_replays(relearned, tmp_path, armscout):
    flags = "--task", "jaco-push", "--self-model", relearned(FAULTS), "--eval-episodes", 2, "--record"
    demo = start_armscout("demo", *flags, "--out", tmp_path / "run", "--json")
    out, error = demo.communicate(timeout=180)
    assert demo.returncode == 0 and json.loads(out)["success_rate"] >= 0.5, error
    status, out, error = armscout("replay", tmp_path / "run" / "bag", "--policy", tmp_path / "run", "--json")
    assert status == 0 and json.loads(out)["regression"]["agreement"] == 1, error


@pytest.mark.release  # tests/test_cell.py has its logic, and test_fetch.py the object's topic
def test_on_a_stand_in_it_pushes_and_holds_while_the_camera_is_at_fault(domain, tmp_path):
    with Rig("ros2_control", domain, tmp_path, task="jaco-push") as rig:
        probe, goal = rig.probe, np.array([-0.02, -0.45, 0.025])
        poses = probe.listen(PoseStamped, "object_pose", 1)
        while not rig.enable().success:
            rig.check()
        probe.wait_for_event("ready")
        for fault, cause in ("object_lost", "stale"), ("object_jumps", "jumped"):
            rig.goals.publish(goal_message(goal))
            probe.wait(lambda: rig.speed > 0.2)
            rig.set("fault", fault)
            probe.wait_for_event("object_pose", cause)
            stopped_at = np.array(rig.truth.position)
            probe.spin(1.5)
            assert rig.speed < 0.03 and np.abs(rig.truth.position - stopped_at).max() < 0.1
            before = len(probe.events("object_pose", "fresh"))
            rig.set("fault", "none")
            probe.wait(lambda: len(probe.events("object_pose", "fresh")) > before)  # noqa: B023
        rig.goals.publish(goal_message(goal))
        assert np.linalg.norm(messages.pose_of(poses[-1]).position - goal) > 0.1
        probe.wait_for_event("goal_reached")
        assert np.linalg.norm(messages.pose_of(poses[-1]).position - goal) < 0.055
