import signal
import subprocess
import sys
import time
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import pytest

from armscout.graphs.graph import MODULES
from armscout_core.errors import NoAnswer
from armscout_core.learning.run_folder import RunFolder
from armscout_core.ros.transport import PROFILE_VARIABLES
from rigs.waiting import wait_until
from tests.helpers import ROOT, first_only

try:
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import PointStamped
    from rcl_interfaces.srv import GetParameters, SetParameters
    from rclpy.parameter import Parameter
    from rosgraph_msgs.msg import Clock
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray
    from std_srvs.srv import SetBool, Trigger

    from armscout import Client
    from rigs.ros.probe import goal_message
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass


def is_at_rest(state):
    return np.abs(state.velocity).max() < 0.01


def distance(task, state, target):
    return np.linalg.norm(task.arm.kinematics.hand(state.position) - target)


def test_in_real_time_the_arm_ignores_bad_input_stays_at_its_goal_and_is_stopped_for_a_new_driver(
    launch, probe, trained, task
):
    nodes = launch(checkpoint=trained, locked="3,4,5,6")
    states, clock = probe.listen(JointState, "joint_states"), probe.listen(Clock, "/clock")
    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    probe.wait_for_event("ready")
    goals, target = probe.publisher(PointStamped, "goal"), task.draw_target(np.random.default_rng(0))

    for message, phrase in [
        (goal_message([np.nan, 0, 0]), "not a finite point"),
        (goal_message(target, "map"), "frame is 'map'"),
        (goal_message([2, 0, 0]), "out of reach"),
    ]:
        goals.publish(message)
        probe.wait_for_event("goal_refused", phrase)
    bad_states = probe.publisher(JointState, "joint_states", subscribers=3)
    bad_states.publish(
        JointState(name=task.arm.profile.joint_names, position=[np.nan] * 6, velocity=[0.0] * 6)
    )
    probe.wait(lambda: len(probe.events("bad_joint_state", "is nan")) == 2)
    assert list(probe.next_messages(states, 15)[-1].position) == pytest.approx(task.home, abs=1e-3)

    goals.publish(goal_message(target))
    probe.wait_for_event("goal_reached")
    probe.wait(lambda: distance(task, states[-1], target) < 0.02 and is_at_rest(states[-1]))
    assert max(distance(task, state, target) for state in probe.next_messages(states, 100)) < 0.03
    times = [(message.clock.sec, message.clock.nanosec) for message in clock]
    assert len(times) > 100 and all(a < b for a, b in pairwise(times))
    assert {message.status[0].name for message in diagnostics} == {f"/sim/{name}" for name in nodes}
    assert [node.poll() for node in nodes.values()] == [None] * 3

    goals.publish(goal_message(task.start))
    probe.wait(lambda: np.abs(states[-1].velocity).max() > 0.1)
    commands = probe.listen(Float64MultiArray, "effort_controller/commands")
    assert not probe.wait_for_event("guard", "probe subscribes")["enabled"]
    probe.next_messages(states, 25)
    torques = [message.data for message in commands]
    assert not np.any(torques[1:] or torques)  # one may have been on its way out, and then zero must follow


def set_parameter(probe, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return probe.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]


def assert_kappa_changes(probe):
    assert probe.wait_for_event("episode_end")["agent"]["kappa"] == 0.1
    assert "greater than or equal to 0" in set_parameter(probe, "emuq_node", "kappa", -1.0).reason
    assert not set_parameter(probe, "emuq_node", "alpha", 1.0).successful
    assert set_parameter(probe, "emuq_node", "kappa", 2).successful
    probe.wait(lambda: probe.events("episode_end")[-1]["agent"]["kappa"] == 2)
    assert probe.call(GetParameters, "emuq_node/get_parameters", names=["kappa"]).values[0].integer_value == 2


def assert_a_stop_holds_the_arm_until_it_is_enabled(probe, folder):
    assert probe.call(Trigger, "guard/stop").success
    states = probe.listen(JointState, "joint_states", 1)
    probe.wait(lambda: len(states) > 200)
    finished = len(folder.records())
    assert all(map(is_at_rest, probe.next_messages(states, 500)))
    assert len(folder.records()) == finished
    assert probe.call(SetBool, "guard/enable", data=True).success
    probe.wait(lambda: len(folder.records()) > finished)


@pytest.mark.lockstep
@pytest.mark.release
def test_learning_goes_on_through_a_new_kappa_a_stop_and_seizures_that_nobody_announced(
    launch, probe, tmp_path, monkeypatch
):
    for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"):
        monkeypatch.delenv(name, raising=False)  # the probe has set them, and the nodes must not need that
    nodes = launch(seized="4,5,6", out=tmp_path / "run", lockstep=True, episodes=1000)
    assert probe.wait_for_event("run")["config"]["locked"] == ["4", "5", "6"]
    assert_kappa_changes(probe)
    assert not any("fastdds_port" in Path(f"/proc/{node.pid}/maps").read_text() for node in nodes.values())
    assert_a_stop_holds_the_arm_until_it_is_enabled(probe, RunFolder(tmp_path / "run"))
    assert set_parameter(probe, "sim_node", "seized", "3,4,5,6").successful
    assert probe.wait_for_event("seized", "joint_3")["joints"] == [3]
    assert probe.wait(RunFolder(tmp_path / "run" / "locked-3-4-5-6").records)[0].agent["kappa"] == 2


def test_the_guard_does_not_enable_itself_beside_a_possible_driver(start, probe):
    commands = probe.listen(Float64MultiArray, "effort_controller/commands")
    start("sim_node")
    start("guard_node")
    assert not probe.wait_for_event("guard", "probe subscribes")["enabled"]
    probe.next_messages(probe.listen(JointState, "joint_states"), 50)
    assert commands == []
    probe.call(SetBool, "guard/enable", data=True)
    assert len(probe.wait(lambda: commands)[0].data) == 6


@pytest.mark.parametrize("ending", ["states stop", "NaN request", *first_only(signal.SIGINT, signal.SIGTERM)])
def test_the_guard_passes_a_request_to_the_free_joints_and_ends_on_zero_torque(start, probe, task, ending):
    guard = start("guard_node", locked="3,4,5,6")
    commands = probe.listen(Float64MultiArray, "effort_controller/commands")
    probe.call(SetBool, "guard/enable", data=True)
    states, requests = (probe.publisher(JointState, name) for name in ("joint_states", "torque_request"))

    def command_for(effort):
        message = JointState(
            name=task.arm.profile.joint_names, position=task.home.tolist(), velocity=[0.0] * 6
        )
        message.header.stamp, message.effort = probe.node.get_clock().now().to_msg(), [effort] * 6
        states.publish(message)
        requests.publish(message)
        probe.spin(0.02)
        return list(commands[-1].data) if commands else None

    probe.wait(lambda: command_for(6.8) == [6.8, 6.8, 0, 0, 0, 0])
    if ending == "states stop":
        probe.wait(lambda: not any(commands[-1].data))
        probe.wait(lambda: probe.events("guard")[-1]["mode"] == "halted")
    elif ending == "NaN request":
        probe.wait(lambda: command_for(np.nan) == [0] * 6 and probe.events("guard", "malformed request"))
    else:
        guard.send_signal(ending)
        probe.wait(lambda: command_for(6.8) == [0] * 6 and guard.poll() == 0)


@pytest.mark.parametrize("name", ["sim_node", "guard_node"])
@pytest.mark.lockstep
def test_a_missing_lock_step_answer_is_an_error_not_a_hang(start, tmp_path, name):
    assert start(name, lockstep=True, lockstep_timeout=1).wait(30) == 1
    assert "lock-step stalled" in (tmp_path / f"{name}.log").read_text()


@pytest.mark.parametrize(
    ("name", "parameters", "phrase"),
    [
        ("sim_node", {"locked": [3, 9]}, "parameter locked: jaco has no joint '9'"),
        ("guard_node", {"lokced": "3"}, "Did you mean 'locked'"),
        ("emuq_node", {"checkpoint": "absent"}, "no checkpoint at absent"),
    ],
)
@pytest.mark.lockstep
def test_a_bad_parameter_exits_2_with_one_message(start, tmp_path, name, parameters, phrase):
    assert start(name, **parameters).wait(30) == 2
    (line,) = (tmp_path / f"{name}.log").read_text().splitlines()
    assert phrase in line


@pytest.mark.lockstep
@pytest.mark.release
def test_a_controller_refuses_a_guard_for_other_damage(start, tmp_path, trained):
    start("guard_node", locked="4,5,6")
    assert start("emuq_node", checkpoint=str(trained)).wait(30) == 2
    assert "but the guard has [4, 5, 6]" in (tmp_path / "emuq_node.log").read_text()


@pytest.mark.release
def test_an_early_goal_is_kept_noisy_streams_are_followed_and_a_second_controller_stops_the_arm(
    launch, start, probe, trained, task
):
    launch(checkpoint=trained, locked="3,4,5,6")
    goals, rng = probe.publisher(PointStamped, "goal"), np.random.default_rng(0)
    goals.publish(goal_message(task.draw_target(rng)))
    accepted = probe.wait_for_event("goal_accepted")
    assert accepted["time"] >= next(event["time"] for event in probe.events("guard") if event["enabled"])
    probe.wait_for_event("goal_reached")
    states = probe.listen(JointState, "joint_states", 1)

    def follow_stream(target, rate):
        def stream():
            probe.stream(goals, lambda: goal_message(rng.normal(target, 0.002)), rate, 0.2)
            probe.next_messages(states, 2)

        reached = len(probe.events("goal_reached"))
        wait_until(
            lambda: (
                len(probe.events("goal_reached")) > reached and distance(task, states[-1], target) < 0.015
            ),
            pause=stream,
        )

    for rate, share in (30, 0.6), (1000, -0.3):
        target, episodes = (
            task.arm.kinematics.hand(task.joint_space.configuration(np.array([share, 0.2]))),
            probe.events("episode_start"),
        )
        follow_stream(target, rate)
        assert len(probe.events("episode_start")) == len(episodes) + 1
    assert not probe.events("guard", "Stopped until")

    start("emuq_node", {"__node": "second"}, checkpoint=str(trained), autoplay=True)
    assert not probe.wait_for_event("guard", "second controller")["enabled"]


@pytest.mark.lockstep
def test_a_client_without_a_controller_times_out_and_says_so(domain, armscout, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    unheard = r"timed out after 0\.3 s: no controller listens to /sim/goal"
    with Client() as arm, pytest.raises(NoAnswer, match=unheard):
        arm.reach([0, -0.4, 0.3], timeout=0.3)
    status, _, error = armscout("goto", 0, -0.4, 0.3, "--timeout", 0.3, "--namespace", "lab")
    assert status == 1 and "no controller listens to /lab/goal" in error


@pytest.mark.release
@pytest.mark.parametrize("module", first_only("guard_node.node", "emuq_node.node"))
@pytest.mark.lockstep
def test_a_running_nodes_garbage_collector_has_little_to_walk(module, domain, tmp_path, monkeypatch):
    """It takes about 0.3 µs for each object, and the imports alone make over 100,000."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    script = (
        "import gc; from armscout_core.ros.node import ArmNode\n"
        "def count(node, now): print(len(gc.get_objects())); node.is_done = True\n"
        f"ArmNode.diagnose = count; from {module} import main; main()"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) < 2000


@pytest.mark.lockstep
def test_a_node_whose_launcher_ended_before_it_was_up_ends_too(start, tmp_path, monkeypatch):
    launcher = subprocess.Popen(["true"])
    launcher.wait()
    monkeypatch.setenv("ARMSCOUT_LAUNCHER", str(launcher.pid))
    assert start("guard_node").wait(30) == 0
    assert "the process that started this node has ended" in (tmp_path / "guard_node.log").read_text()


@pytest.mark.release
@pytest.mark.lockstep
def test_an_agent_acts_on_every_period_and_sees_what_the_guard_applied_however_late(
    start, probe, tmp_path, monkeypatch
):
    late, numbers = probe.node.create_publisher(JointState, "late_torque", 10), count(1)

    def pass_on(torque):
        if next(numbers) == 20:
            time.sleep(0.7)  # meanwhile the simulator offers its next state several times
        late.publish(torque)

    probe.node.create_subscription(JointState, "torque_applied", pass_on, 10)
    monkeypatch.setitem(MODULES, "emuq_node", "tests.period_agent")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("sim_node", "guard_node"):
        start(name, lockstep=True, locked="3,4,5,6")
    arguments = {"locked": "3,4,5,6", "steps": 5, "out": str(tmp_path / "run"), "exit_when_done": True}
    controller = start("emuq_node", remap={"torque_applied": "late_torque"}, lockstep=True, **arguments)
    probe.wait(lambda: controller.poll() is not None)
    assert controller.returncode == 0
    (record,) = RunFolder(tmp_path / "run").records()
    assert record.agent == pytest.approx({"periods": 50, "error_on_joint_1": 0, "most_on_joint_2": 8})
