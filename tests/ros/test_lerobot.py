"""LeRobot itself, down to its serial port, over fake servos. `make setup-lerobot` prepares it."""

import json
import os
import signal
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest

from armscout.exporting.lerobot import LerobotCalibration
from benchmarks.arms import MODELS
from rigs.profiles import confirmed_draft
from rigs.servo_bus import CALIBRATION, GOAL, MOTORS, SETTINGS, STIFFNESS, TORQUE, ServoBus, write_calibration
from tests.helpers import ROOT, STARTED

try:
    from rcl_interfaces.srv import GetParameters
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray
    from std_srvs.srv import Trigger
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass

BIN = ROOT / ".lerobot" / "bin"
POSE = [1500, 2900, 1000, 2047, 3000, 2500]  # ticks
MIDDLES = np.array([(low + high) / 2 for _, low, high in SETTINGS])
TICK = 2 * np.pi / 4096
# Prints what LeRobot reads before and after it has loaded a new calibration, in degrees and from -100 to 100.
RECALIBRATE = """
import json, sys
from pathlib import Path
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig
readings = []
for name in "arm", "new":
    for use_degrees in True, False:
        config = SO101FollowerConfig(sys.argv[1], id=name, calibration_dir=Path(), use_degrees=use_degrees)
        robot = SO101Follower(config)
        robot.bus.connect()
        robot.bus.write_calibration(robot.calibration)
        readings.append(list(robot.get_observation().values()))
        robot.disconnect()
print(json.dumps(readings))
"""
# Prints the homing offsets by which LeRobot makes a Dynamixel at two places read the same.
KOCH_HOMINGS = """
from pathlib import Path
from lerobot.robots.koch_follower import KochFollower, KochFollowerConfig
bus = KochFollower(KochFollowerConfig(port="", calibration_dir=Path())).bus
print(*(bus._get_half_turn_homings({"elbow_flex": ticks})["elbow_flex"] for ticks in (2000, 1950)))
"""

pytestmark = [
    pytest.mark.release,
    pytest.mark.skipif(not (BIN.exists() or os.environ.get("CI")), reason="needs make setup-lerobot"),
]


def radians(ticks):
    return ((np.array(ticks) - MIDDLES) * TICK)[:5]


@pytest.fixture
def bridge(domain, tmp_path):
    write_calibration(tmp_path / "arm.json")

    def start(bus, **parameters):
        command = [BIN / "lerobot_node", "--ros-args", "--disable-external-lib-logs", "-r", "__ns:=/sim"]
        for name, value in (
            {"port": bus.port, "id": "arm", "calibration_dir": tmp_path} | parameters
        ).items():
            command += ["-p", f"{name}:={value}"]
        environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
        STARTED.append(
            subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
        )
        return STARTED[-1]

    return start


def commander(probe):
    publisher = probe.publisher(Float64MultiArray, "lerobot/commands")
    return lambda angles: publisher.publish(Float64MultiArray(data=list(map(float, angles))))


def test_a_limp_arm_is_read_and_then_driven(bridge, probe):
    with closing(ServoBus(POSE)) as bus:
        node, states = bridge(bus), probe.listen(JointState, "joint_states")
        heard = probe.next_messages(states, 50)
        stamps = [each.header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in heard]
        assert np.median(np.diff(stamps)) < 1 / 30
        assert stamps[-1] == pytest.approx(time.time(), abs=2)
        assert (heard[-1].name, len(heard[-1].velocity), len(heard[-1].effort)) == (MOTORS[:5], 0, 0)
        np.testing.assert_allclose(heard[-1].position, radians(POSE), atol=1e-9)
        (joints,) = probe.call(GetParameters, "lerobot/get_parameters", names=["joints"]).values
        assert joints.string_array_value == MOTORS[:5]

        send = commander(probe)
        for bad, phrase in (
            ([0] * 6, "6 angles"),
            ([0, 0, np.nan, 0, 0], "not finite"),
            ([45] * 5, "far beyond"),
        ):
            probe.wait(lambda: send(bad) or probe.events("bad_command", phrase))  # noqa: B023
        assert bus.written(STIFFNESS) == [16] * 6  # LeRobot has set the servos up
        assert not bus.written(GOAL)
        assert not any(bus.written(TORQUE))

        goal = [1801, 2000, 1333, 2999, 77, POSE[5]]
        probe.wait(lambda: send(radians(goal)) or bus.ticks == goal)
        for servo, start, end in zip(bus.servos, POSE, goal, strict=True):  # and never the stale goal
            writes = [each for each in servo.writes if each[0] == GOAL or each == (TORQUE, 1)]
            assert writes[:2] == [(GOAL, start), (TORQUE, 1)]
            assert set(writes[2:]) <= {(GOAL, end)}
        probe.wait(lambda: send(radians(goal) + np.eye(5)[3] * 0.4) or bus.ticks[3] == SETTINGS[3][2])

        node.send_signal(signal.SIGINT)
        assert node.wait(30) == 0
        assert all(servo.memory[TORQUE] for servo in bus.servos)


def test_a_raised_arm_keeps_its_torque_through_a_start_and_a_failure(bridge, probe):
    pose = [*POSE[:2], 850, *POSE[3:]]  # below its range, where -100 to 100 reads -100
    with closing(ServoBus(pose, has_torque=True)) as bus:
        order = f"[{', '.join(MOTORS[4::-1])}]"
        node = bridge(bus, options="'use_degrees: false'", joints=order)
        state = probe.next_messages(probe.listen(JointState, "joint_states"), 1)[0]
        assert state.name == MOTORS[4::-1]
        np.testing.assert_allclose(state.position, radians(pose)[::-1], atol=1e-9)
        assert not any(servo.writes for servo in bus.servos)
        send = commander(probe)
        probe.wait(lambda: send(state.position) or len(bus.written(GOAL)) >= 5)
        assert bus.ticks == pose

        bus.is_silent = True
        probe.wait_for_event("read_failed")
        bus.is_silent = False
        probe.next_messages(probe.listen(JointState, "joint_states"), 3)
        bus.is_silent = True
        probe.wait_for_event("disconnected")
        bus.is_silent = False  # so that a last word would be heard
        assert "has not answered for 2 s" in node.communicate(timeout=30)[1]
        assert (node.returncode, bus.written(TORQUE)) == (1, [])


def test_the_guard_checks_and_holds_an_arm_behind_the_bridge(bridge, start, probe, tmp_path):
    pose = np.rint(MIDDLES + 0.3 / TICK * np.eye(6)[1]).astype(int).tolist()  # the desk arm's home
    with closing(ServoBus(pose)) as bus:
        bridge(bus, joints="[pan, shoulder, elbow]", motors=f"[{', '.join(MOTORS[:3])}]")
        start("guard_node", task="recover", robot=confirmed_draft(MODELS["desk"], tmp_path), driver="lerobot")

        def has_passed():  # the servos answer from this process, so a pause of it can break a check off
            probe.call(Trigger, "guard/pulse")
            probe.spin(0.5)
            return probe.events("guard", "the check passed")

        assert probe.wait(has_passed)[0]["mode"] == "holding"
        turned = [np.ptp([value for at, value in servo.writes if at == GOAL]) * TICK for servo in bus.servos]
        assert all(0.045 < each < 0.11 for each in turned[:3]) and not any(turned[3:])


@pytest.mark.parametrize(
    ("parameters", "phrase"),
    [
        ({"id": "other"}, "hold another calibration"),
        ({"id": "absent"}, "there is no calibration at"),
        ({"port": "absent-port"}, "Could not connect on port 'absent-port'"),
        ({"type": "so101_folower"}, "Did you mean 'so101_follower'?"),
    ],
)
def test_a_refusal_leaves_the_servos_as_they_are(bridge, tmp_path, parameters, phrase):
    write_calibration(
        tmp_path / "other.json", CALIBRATION | {"gripper": CALIBRATION["wrist_roll"] | {"id": 6}}
    )
    with closing(ServoBus(POSE, has_torque=True)) as bus:
        node = bridge(bus, **parameters)
        error = node.communicate(timeout=60)[1]
        assert (node.returncode, error.count("\n")) == (2, 1), error
        assert phrase in error
        assert not any(servo.writes for servo in bus.servos)


def run_lerobot(folder, script, *arguments):
    return subprocess.check_output([BIN / "python", "-c", script, *arguments], cwd=folder, text=True)


def corrected(folder, offsets, servos=None):
    old, out = write_calibration(folder / "arm.json"), folder / "new.json"
    out.write_bytes(
        LerobotCalibration(old, [[name] for name in MOTORS[:5]], out, servos).corrected(offsets)[0]
    )
    return json.loads(out.read_text())


def test_lerobot_reads_the_true_angles_by_an_exported_calibration(tmp_path):
    offsets = np.radians([3, -10, 7.5, 4, -6])  # the second and the fourth take the homing past its end
    corrected(tmp_path, offsets)
    with closing(ServoBus(POSE)) as bus:
        old_degrees, old_shares, degrees, shares = np.array(
            json.loads(run_lerobot(tmp_path, RECALIBRATE, bus.port))
        )
    expected, spans = np.append(offsets, 0), np.array([high - low for _, low, high in SETTINGS])
    np.testing.assert_allclose(np.radians(degrees - old_degrees), expected, atol=0.6 * TICK)
    np.testing.assert_allclose((shares - old_shares) / 200 * spans * TICK, expected, atol=0.6 * TICK)


def test_a_dynamixel_takes_its_offset_with_the_other_sign(tmp_path):
    usual, for_a_low_reading = map(int, run_lerobot(tmp_path, KOCH_HOMINGS).split())
    new = corrected(tmp_path, np.full(5, 50 * TICK), "dynamixel")["elbow_flex"]["homing_offset"]
    assert new - CALIBRATION["elbow_flex"]["homing_offset"] == for_a_low_reading - usual
