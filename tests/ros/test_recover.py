"""`jaco-recover` between real processes."""

import json
import time

import numpy as np
import pytest

from armscout_core.learning.run_folder import RunFolder
from rigs.cell import Cell
from tests.helpers import start_armscout
from tests.ros.test_hardware import checked

try:
    from geometry_msgs.msg import PointStamped, PoseStamped
    from sensor_msgs.msg import JointState, Joy
    from std_srvs.srv import Trigger

    from armscout_core.ros.messages import LATCHED, field_message, pose_of, stamp_of
    from rigs.ros.probe import goal_message
    from rigs.ros.recover import goal_errors
    from rigs.ros.standin_graph import Rig
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass

FAULTS = "[{kind: encoder_offset, joint: 2, size: 0.2}, {kind: gain, joint: 5, size: -1}]"


def named(faults):
    return {(fault["kind"], fault["joint"]): fault["size"] for fault in faults}


def demo(folder, *flags):
    """What it has printed."""
    practice = "--task", "jaco-recover", "--faults", FAULTS, "--practice-seconds", 25, "--eval-episodes", 3
    process = start_armscout("demo", *practice, "--rough", "false", "--out", folder.path, *flags)
    out, error = process.communicate(timeout=480)
    assert process.returncode == 0, error
    return out


@pytest.mark.release
@pytest.mark.lockstep
def test_the_demos_text_names_a_fault_as_found_and_as_true(tmp_path):
    assert demo(RunFolder(tmp_path / "run")).count("joint 5 is reversed") == 2


@pytest.mark.lockstep
@pytest.mark.release
def test_the_demo_names_the_faults_repeats_the_cells_run_and_its_bag_replays(tmp_path, armscout):
    folders = RunFolder(tmp_path / "a"), RunFolder(tmp_path / "b")
    out = demo(folders[0], "--record", "bag", "--json")
    result = json.loads(out)
    assert result["ros"] and (result["success_rate"], result["baseline_rate"]) == (1, 0)
    assert named(result["diagnosis"]) == pytest.approx(named(result["true_faults"]), abs=0.01)
    same = {"task": "jaco-recover", "faults": FAULTS, "practice_seconds": 25, "lockstep": True}
    cell = Cell(None, None, out=str(folders[1].path), rough=False, **same).control()
    assert cell.run(60, until=lambda: cell.controller.is_ready)
    assert folders[0].checkpoint.read_bytes() == folders[1].checkpoint.read_bytes()
    assert "encoder_offset" not in folders[0].config.read_text()  # the controller was never told

    replayed = json.loads(armscout("replay", "bag", "--policy", "a", "--json")[1])
    assert replayed["audit"]["unfinished_episodes"] == 0 and "missing" in replayed["regression"]
    assert named(replayed["diagnosis"]) == pytest.approx(named(result["true_faults"]), abs=0.01)
    (tmp_path / "bag").rename(tmp_path / "a" / "bag")
    assert armscout("train", "--agent", "scout", "--from-bag", "a/bag", "--out", "c")[0] == 0
    scored = json.loads(armscout("eval", "c", "--episodes", 3, "--json")[1])
    assert (scored["success_rate"], scored["true_faults"]) == (1, result["true_faults"])


@pytest.mark.lockstep
def test_a_new_practice_goal_counts_from_the_next_state_however_long_that_takes(start, probe, task):
    states, rewards = probe.listen(JointState, "joint_states"), probe.listen(Joy, "at_goal")
    goals = probe.node.create_publisher(PointStamped, "practice_goal", LATCHED)
    start("sim_node", task="jaco-recover", lockstep=True)
    torques = probe.publisher(JointState, "torque_applied")

    def step():
        (state, *_) = probe.next_messages(states, 1)
        torques.publish(field_message(stamp_of(state), state.name, np.zeros(6)))
        probe.wait(lambda: stamp_of(states[-1]) > stamp_of(state))
        return stamp_of(states[-1])

    before = step()
    goals.publish(goal_message(task.start))
    probe.next_messages(states, 3)  # the unanswered state, offered again
    after = step()
    probe.wait(lambda: stamp_of(rewards[-1]) == after)
    heard = [(stamp_of(reward), reward.buttons[0]) for reward in rewards if stamp_of(reward) >= before]
    assert heard == [(before, 0), (after, 1)]


@pytest.mark.release
@pytest.mark.lockstep
def test_the_controller_hears_only_the_topics_of_a_real_cell(launch, probe):
    launch(task="jaco-recover", faults=FAULTS, practice_seconds=3600, lockstep=True)
    probe.wait_for_event("episode_start")
    heard = dict(probe.node.get_subscriber_names_and_types_by_node("emuq_node", "/sim"))
    names = {name.removeprefix("/sim/") for name in heard}
    assert names - {"/clock", "/parameter_events"} == {
        "joint_states", "torque_applied", "at_goal", "events",
        "goal", "goal_pose", "goal/request", "can_reach/request", "joint_trajectory", "gripper/closure",
    }  # fmt: skip
    assert "encoder_offset" not in json.dumps([probe.events(name) for name in ("run", "sim", "guard")])
    assert probe.publisher(PointStamped, "tracked_hand").get_subscription_count()  # once a camera is there


@pytest.mark.release
def test_on_a_stand_in_a_person_confirms_a_reversed_joint_and_goals_are_then_reached(domain, tmp_path):
    settings = {"task": "jaco-recover", "sensing": "tracker", "practice_seconds": 25, "autoplay": False}
    with Rig("joint_state", domain, tmp_path, faults=FAULTS, **settings) as rig:
        status, text = checked(rig, "--yes", showing="Not passed: confirm")
        assert status and "confirm that j2n6s300_joint_5 is reversed" in text
        assert "a person must confirm" in rig.enable().message
        assert rig.probe.call(Trigger, "guard/confirm_reversed").success
        assert rig.drive(), rig.guard

        camera = rig.probe.publisher(PointStamped, "tracked_hand")
        camera.publish(goal_message([0.3, 0, 0.4], frame="camera"))
        rig.probe.wait(lambda: "in the frame 'camera'" in rig.log("emuq_node"))

        found = named(rig.probe.wait_for_event("diagnosis")["diagnosis"])
        assert found == pytest.approx({("encoder_offset", 2): 0.2, ("gain", 5): -1}, abs=0.02)
        rig.probe.wait_for_event("ready")
        since = time.time()
        assert goal_errors(rig, FAULTS, 0, targets=2).max() < 0.01
        assert rig.events_since("goal_reached", since)  # so short a practice may leave the other unsure


@pytest.mark.release
@pytest.mark.lockstep
def test_a_detectors_pose_gives_the_cameras_and_a_goal_may_be_in_its_frame(launch, probe):
    cameras = probe.listen(PoseStamped, "camera_pose", LATCHED)
    launch(task="jaco-recover", sensing="marker", practice_seconds=20, autoplay=False, lockstep=True)
    cell = Cell(None, None, task="jaco-recover", sensing="marker").control()  # the same arm and camera
    camera, goal = cell.hand_signals["marker"].camera, np.array([0.2, -0.4, 0.3])
    probe.wait(lambda: cameras, 200)
    assert pose_of(cameras[0]).position == pytest.approx(camera.place, abs=0.03)
    seen = camera.turn.apply(camera.sight(goal), inverse=True)
    probe.publisher(PointStamped, "goal").publish(goal_message(seen, frame="camera_optical_frame"))
    assert probe.wait_for_event("goal_accepted")["goal"] == pytest.approx(goal, abs=0.01)


@pytest.mark.release
@pytest.mark.lockstep
def test_a_practice_by_touch_needs_no_signal_and_its_bag_shows_the_same(tmp_path, armscout):
    flags = "--task", "jaco-recover", "--faults", FAULTS, "--sensing", "touch", "--practice-seconds", 90
    process = start_armscout(
        "demo", *flags, "--eval-episodes", 3, "--record", "bag", "--out", tmp_path / "run", "--json"
    )
    out, error = process.communicate(timeout=900)
    assert process.returncode == 0, error
    result, replayed = json.loads(out), json.loads(armscout("replay", "bag", "--out", "report", "--json")[1])
    assert (result["success_rate"], result["baseline_rate"]) == (1, 0)
    for diagnosis in result["diagnosis"], replayed["diagnosis"]:
        assert named(diagnosis) == pytest.approx(named(result["true_faults"]), abs=0.03)
    assert "cannot show an offset of joint 1" in str(replayed["open_questions"])
