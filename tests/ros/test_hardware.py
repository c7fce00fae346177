"""The hardware graph over real processes, on each stand-in."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.helpers import ROOT, first_only

try:
    from std_msgs.msg import Float64MultiArray

    from rigs.ros import faults
    from rigs.ros.standin_graph import Rig
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass

DRIVERS = ["kinova", "ros2_control", "ada", "joint_state", "gazebo"]
# Each of these costs a restart and a new check, and has a quicker test. The benchmark still runs them all.
TESTED_ELSEWHERE = {
    "a joint turns the other way",  # tests/guard_node/test_relay.py
    "a tighter limit",  # tests/guard_node/test_relay.py
    "the guard interrupted",  # test_nodes.py
    "the guard terminated",  # test_nodes.py, and here with half the commands lost
    "the guard killed",  # test_backstop.py, and here with its group
}
# Those that need real processes or DDS. The last of each list ends the guard, and so its check.
# tests/test_cell.py has the faults that are only in a driver's data.
BETWEEN_PROCESSES = {
    "kinova": [
        "two publishers",
        "wrongly sized torques",
        "an unanswered stop",
        "a lost stop",
        "the guard late by 0.15 s",
        "the guard frozen",
        "the backstop killed",
        "the guard's group killed",
    ],
    "gazebo": [
        "a best-effort publisher",
        "goals at 1,000 Hz",
        "the controller killed",
        "the guard late by 0.6 s",
        "the backstop frozen",
        "an exit with half the commands lost",
    ],
    "ros2_control_velocity": ["NaN velocities", "the controller killed", "a lost stop", "the guard killed"],
    "ros2_control_position": ["a joint seizes", "a position jumps by 2π", "states stop", "the guard killed"],
    "ros2_control_trajectory": ["the driver's controller deactivated", "the guard terminated"],
    "kinova_velocity": ["states freeze", "the guard frozen"],
}
PAUSES = "no valid joint state for", "the guard itself was late"
PYTHON_310 = ROOT / ".py310" / "bin" / "python"


def start_check(rig, *flags, python=sys.executable):
    command = [python, "-m", "armscout", "check", "--namespace", "standin", *flags]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | rig.environment, text=True, **pipes)


def checked(rig, *flags, showing, **options):
    """A pause of a busy machine rightly fails a check. So, as a person would, it tries up to three times."""
    rig.probe.wait(lambda: rig.guard["mode"])
    for _ in range(3):
        process = start_check(rig, *flags, **options)
        rig.probe.wait(lambda: process.poll() is not None)  # noqa: B023
        if showing in (text := process.stdout.read()):
            return process.returncode, text
    raise AssertionError(text)


def event_despite_pauses(rig, name):
    """A pause of a busy machine rightly stops the arm. A person would enable the guard again."""

    def has_come():
        if not rig.guard["enabled"] and any(each in rig.guard["message"] for each in PAUSES):
            rig.enable()
            rig.probe.spin(0.2)
        return rig.probe.events(name)

    return rig.probe.wait(has_come, 120)[-1]


def assert_each_ends_as_documented(rig, names):
    for name in names:
        assert rig.drive(), rig.guard
        faults.strike(rig, name)
        if name != names[-1]:
            faults.repair(rig, name)
    assert not rig.probe.events("bad_command")


@pytest.mark.parametrize("driver", first_only(*BETWEEN_PROCESSES))
def test_each_fault_between_processes_ends_as_documented(driver, domain, tmp_path):
    with Rig(driver, domain, tmp_path, locked="3,4,5,6", episodes=1000) as rig:
        assert_each_ends_as_documented(rig, BETWEEN_PROCESSES[driver])


@pytest.mark.release
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_fifth_of_all_faults_ends_as_documented_on_each_stand_in(driver, domain, tmp_path):
    fifth = faults.faults_for("kinova")[DRIVERS.index(driver) :: len(DRIVERS)]
    names = [name for name in fifth if name in faults.faults_for(driver) and name not in TESTED_ELSEWHERE]
    with Rig(driver, domain, tmp_path, locked="3,4,5,6", episodes=1000) as rig:
        assert_each_ends_as_documented(rig, names)


@pytest.mark.release
def test_nothing_moves_until_the_check_has_passed_and_the_guard_is_enabled(domain, tmp_path, armscout):
    with Rig("ros2_control", domain, tmp_path, seized="3,4,5,6", record=tmp_path / "bag") as rig:
        status, text = checked(rig, showing="Nothing has moved")
        assert status == 1 and "ok   rate: " in text
        assert "run armscout check" in rig.enable().message
        assert not rig.probe.events("guard", "pulsing") and not any(rig.truth.effort)

        interrupted = start_check(rig, "--yes")
        rig.probe.wait(lambda: any(rig.truth.effort))
        interrupted.send_signal(signal.SIGINT)
        rig.probe.wait(lambda: interrupted.poll() is not None and not any(rig.truth.effort), 5)
        assert rig.guard["mode"] == "disabled" and not rig.enable().success

        status, text = checked(rig, "--yes", "--json", showing='"passed": true')
        verdicts = {line["subject"]: line["verdict"] for line in json.loads(text)["findings"]}
        assert (status, verdicts["j2n6s300_joint_2"], verdicts["j2n6s300_joint_3"]) == (0, "ok", "note")
        assert rig.enable().success
        assert event_despite_pauses(rig, "seized")["joints"] == [3, 4, 5, 6]
        event_despite_pauses(rig, "episode_start")

        rig.probe.node.create_publisher(Float64MultiArray, "effort_controller/commands", 1)
        assert rig.probe.wait_for_event("guard", "second node")["mode"] == "halted"
        assert "second node" in rig.enable().message

    audit = json.loads(armscout("replay", "bag", "--json")[1])["audit"]
    assert "second node" in audit["stops"][-1]["reason"] and audit["problems"][-1]["event"] == "seized"


@pytest.mark.release
def test_a_controller_that_lists_its_joints_in_another_order_is_refused_before_any_command(domain, tmp_path):
    with Rig("ros2_control_position", domain, tmp_path, fault="wrong_order") as rig:
        status, text = checked(rig, "--yes", showing="FIX  order")
        assert status == 2 and "FIX  order: the controller takes j2n6s300_joint_3, j2n6s300_joint_2," in text
        assert not rig.probe.events("guard", "pulsing") and not rig.enable().success


@pytest.mark.release
def test_the_bag_of_an_arm_that_takes_angles_shows_how_it_follows(domain, tmp_path, armscout):
    arguments = {"locked": "3,4,5,6", "feedback_rate": 50, "record": tmp_path / "bag"}
    with Rig("ros2_control_trajectory", domain, tmp_path, **arguments) as rig:
        for _ in range(7):  # a busy machine can starve the stand-in, and the guard then stops
            if not rig.guard["enabled"]:
                rig.drive()
            rig.probe.spin(2)
    replayed = json.loads(armscout("replay", "bag", "--json")[1])
    assert replayed["diagnosis"] == []
    assert replayed["servos"]["delay_s"] == pytest.approx(0.1, abs=0.04)  # the stand-in's loop lags 0.08 s


@pytest.mark.parametrize(
    ("rate", "line"),
    [
        (10, "rate: 10 Hz"),
        (50, "mode service: it has not answered for"),
    ],
)
@pytest.mark.release
def test_a_kinova_that_reads_too_seldom_or_too_often_is_refused_before_any_torque(
    domain, tmp_path, rate, line
):
    with Rig("kinova", domain, tmp_path, feedback_rate=rate) as rig:
        status, text = checked(rig, "--yes", showing=f"FIX  {line}")
        assert status == 2 and "status_interval_seconds to 0.035" in text
        assert not rig.probe.events("guard", "pulsing") and not rig.enable().success


@pytest.mark.release
@pytest.mark.skipif(not (PYTHON_310.exists() or os.environ.get("CI")), reason="needs make setup-py310")
def test_the_check_the_guard_and_both_controllers_run_on_python_3_10(domain, tmp_path, armscout):
    assert subprocess.check_output([PYTHON_310, "--version"]).startswith(b"Python 3.10.")
    arguments = {"locked": "3,4,5,6", "episodes": 1, "record": tmp_path / "bag"}
    with Rig("kinova", domain, tmp_path, python=str(PYTHON_310), **arguments) as rig:
        assert checked(rig, "--yes", showing="armscout enable --namespace", python=PYTHON_310)[0] == 0
        assert rig.drive(), rig.guard
        rig.probe.wait_for_event("ready")
        rig.enable(False)
        rig.end("emuq_node")
        rig.graph.parameters["liberty_node"] = {
            "driver": "kinova",
            "checkpoint": "jaco-reach",
            "eval_episodes": 2,
        }
        del rig.graph.parameters["emuq_node"]
        rig.start_missing()
        rig.probe.wait_for_event("run", "liberty")
        assert rig.drive(), rig.guard
        assert rig.probe.wait_for_event("episode_end", "evaluation")["success"]

    replayed = json.loads(armscout("replay", "bag", "--policy", "jaco-reach", "--json")[1])
    assert replayed["regression"]["agreement"] == 1
    assert replayed["drift"]["joints"][0]["error"][-1] > 0.01  # the stand-in is heavier than the model
