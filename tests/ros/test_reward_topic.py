"""A reward from a topic, between real nodes in real time."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from armscout.recordings.bag.reader import read_bag
from tests.helpers import ROOT, STARTED, die_with_the_tests

with suppress(ImportError):  # conftest.py then skips each test, or fails it in CI
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Joy
    from std_msgs.msg import Bool, Float64, String


def test_the_arm_learns_from_a_topic_and_holds_while_that_is_faulty(launch, probe, tmp_path, armscout):
    kept = {"out": tmp_path / "run", "record": tmp_path / "bag"}
    nodes = launch(reward_topic="switch", reward_topic_latency=0.3, locked="3,4,5,6", **kept)
    probe.wait_for_event("reward_topic", "is silent")
    assert not probe.events("episode_start")

    publisher, reading = probe.node.create_publisher(Float64, "switch", qos_profile_sensor_data), Float64()
    probe.node.create_timer(0.05, lambda: publisher.publish(reading))
    probe.wait_for_event("episode_start")
    probe.spin(0.6)
    reading.data = 1.0
    assert probe.wait_for_event("episode_end")["success"]
    probe.wait_for_event("reward_topic", "is stuck")
    reading.data = float("nan")
    probe.wait_for_event("reward_topic", "is not finite")
    started, reading.data = len(probe.events("episode_start")), 0.0
    probe.wait(lambda: len(probe.events("episode_start")) > started)

    nodes["recorder_node"].terminate()
    probe.wait(lambda: nodes["recorder_node"].poll() == 0)  # though the reward goes on
    counts = {(name, kind): count for name, kind, count in read_bag(tmp_path / "bag").source.message_counts}
    assert counts["/sim/switch", "std_msgs/msg/Float64"] > 20
    training = json.loads(armscout("replay", tmp_path / "bag", "--json")[1])["audit"]["phases"]["training"]
    assert training["episodes"] == training["unjudged"] == training["reported_successes"] == 1


@pytest.mark.release
def test_the_simulator_publishes_its_button_and_the_arm_explores_for_it(launch, probe, tmp_path):
    readings = []
    probe.node.create_subscription(Bool, "button", lambda message: readings.append(message.data), 10)
    launch(task="jaco-button", features=20, out=tmp_path / "run")
    assert probe.wait_for_event("episode_start")["goal"] == []
    assert len(readings) > 10 and not readings[0]


@pytest.mark.release
def test_liberty_node_names_a_wrong_type_takes_a_key_and_names_a_change_of_type(
    launch, probe, domain, tmp_path
):
    launch(agent="liberty", learn=True, reward_topic="switch", locked="3,4,5,6", out=tmp_path / "run")
    wrong = probe.node.create_publisher(String, "switch", 10)
    probe.wait_for_event("reward_topic", "has the type std_msgs/msg/String")
    probe.node.destroy_publisher(wrong)

    publisher, keys = probe.node.create_publisher(Joy, "switch", 10), Joy(buttons=[0])
    timer = probe.node.create_timer(0.05, lambda: publisher.publish(keys))
    probe.wait_for_event("episode_start")
    keys.buttons = [1]
    assert probe.wait_for_event("episode_end")["success"]
    probe.node.destroy_timer(timer)
    probe.node.destroy_publisher(publisher)
    probe.wait(lambda: "silent" in probe.events("reward_topic")[-1]["message"])

    environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
    command = [sys.executable, ROOT / "docs/examples/hidden_switch.py"]
    STARTED.append(subprocess.Popen(command, env=environment, preexec_fn=die_with_the_tests))
    probe.wait_for_event("reward_topic", "has the type std_msgs/msg/Bool, but had sensor_msgs/msg/Joy")
