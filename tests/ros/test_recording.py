"""The recorder and the replay graph, as real processes."""

import json
import signal
from contextlib import suppress

import numpy as np
import psutil
import pytest
import yaml
from mcap.reader import make_reader
from rosbags.rosbag2 import Reader

from armscout.commands.replay import replay
from armscout.graphs.launch_arguments import launched
from armscout.graphs.processes import running_graph
from armscout.graphs.replay_graph import REPLAY_ARGUMENTS, replay_graph
from armscout.recordings.bag.reader import read_bag
from armscout_core.errors import InputError
from rigs.bags import lock_step, write
from rigs.waiting import wait_until
from tests.helpers import start_armscout


def replayed(bag, policy, folder, domain):
    """The recording of what the replay launch starts."""
    arguments = {"bag": str(bag), "policy": str(policy), "speed": "0", "record": str(folder / "again")}
    graph = launched(replay_graph, REPLAY_ARGUMENTS, arguments, [])
    assert (graph.namespace, graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]) == ("replay", "LOCALHOST")
    with running_graph(graph, domain, folder) as nodes:
        wait_until(lambda: any(node.poll() is not None for node in nodes.values()), 120)
        assert nodes["player_node"].poll() == 0, [log.read_text() for log in folder.glob("*.log")]
    return read_bag(folder / "again")


def offered_qos(bag):
    """By topic's last name, as rosbags reads it from metadata.yaml. The MCAP file must say the same."""
    listed = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    texts = [each["topic_metadata"] for each in listed["topics_with_message_count"]]
    with next(bag.glob("*.mcap")).open("rb") as file:
        channels = make_reader(file).get_summary().channels.values()
    key = "offered_qos_profiles"
    assert {each.topic: each.metadata[key] for each in channels} == {t["name"]: t[key] for t in texts}
    with Reader(bag) as reader:
        return {each.topic.rpartition("/")[2]: each.ext.offered_qos_profiles for each in reader.connections}


def assert_offers_the_recorded_qos(bag):
    offers = offered_qos(bag)
    assert {(each.reliability.name, each.durability.name) for each in offers["events"]} == {
        ("RELIABLE", "TRANSIENT_LOCAL")
    }
    assert [each.durability.name for each in offers["joint_states"]] == ["VOLATILE"]


def assert_same_requests(first, second, episodes):
    assert np.array_equal(first.states.stamps, second.states.stamps)
    for episode in episodes:
        end = episode["start_s"] + episode["steps"] / first.task.definition.decision_rate
        ticks = slice(
            *np.searchsorted(first.seconds(first.requests.stamps), [episode["start_s"], end - 0.001])
        )
        assert ticks.start < ticks.stop
        assert np.allclose(first.requests.values[ticks], second.requests.values[ticks], atol=1e-9)


@pytest.mark.lockstep
@pytest.mark.release
def test_the_replay_graph_repeats_the_recorded_requests(trained, tmp_path, domain):
    bag = write(tmp_path / "bag", lock_step(checkpoint=str(trained), eval_episodes=3)[0])
    episodes = replay(bag, None, None, None, None, 0, None)["audit"]["episodes"]
    assert len(episodes) == 3
    assert_same_requests(read_bag(bag), replayed(bag, trained, tmp_path, domain), episodes)


@pytest.mark.release  # the test above and test_demo.py do the same on the Jaco
@pytest.mark.lockstep
def test_a_fetch_demo_is_recorded_with_its_object_and_replays(armscout, tmp_path, domain):
    demo = start_armscout(
        "demo", "--task", "fetch-push", "--eval-episodes", 2, "--out", "run", "--record", "--json"
    )
    result = json.loads(demo.communicate(timeout=120)[0])
    status, out, _ = armscout(
        "replay", result["bag"], "--policy", "fetch-push", "--min-agreement", 1, "--json"
    )
    audited = json.loads(out)
    assert (status, audited["regression"]["same"]) == (0, 100)
    assert audited["audit"]["phases"]["evaluation"]["successes"] == 2 * result["success_rate"]
    assert all(joint["error"][0] < 0.1 * joint["motion"][0] for joint in audited["drift"]["joints"])
    assert_offers_the_recorded_qos(tmp_path / "run" / "bag")
    again = replayed(result["bag"], "fetch-push", tmp_path, domain)
    assert_same_requests(read_bag(tmp_path / "run" / "bag"), again, audited["audit"]["episodes"])


@pytest.mark.release
def test_a_recorder_that_is_frozen_killed_or_out_of_space_never_stops_the_arm(launch, start, probe, tmp_path):
    from sensor_msgs.msg import JointState

    from armscout_core.ros.messages import stamp_of

    killed = launch(out=tmp_path / "run", record=tmp_path / "killed")["recorder_node"]
    probe.wait_for_event("recording")  # it has read its parameter file, which the next replaces
    cramped = start("recorder_node", {"__node": "cramped"}, record=str(tmp_path / "cramped"))
    probe.wait_for_event("recording", "cramped")
    started = probe.wait_for_event("episode_start")["time"]
    applied = probe.listen(JointState, "torque_applied")

    def torques_in(bag):
        with suppress(InputError):  # nothing is flushed yet
            return read_bag(tmp_path / bag).applied.stamps
        return []

    probe.wait(lambda: len(torques_in("cramped")) > 10 and len(torques_in("killed")) > 10)
    size = next((tmp_path / "cramped").iterdir()).stat().st_size + 5000
    psutil.Process(cramped.pid).rlimit(psutil.RLIMIT_FSIZE, (size, size))
    probe.wait_for_event("recording", "the recording stopped, and the arm goes on")
    assert cramped.wait(30) == 1
    killed.send_signal(signal.SIGSTOP)
    thawed = stamp_of(probe.next_messages(applied, 100)[-1])
    killed.send_signal(signal.SIGCONT)
    probe.wait(lambda: torques_in("killed")[-1] > thawed)
    killed.kill()
    probe.next_messages(applied, 50)

    assert all(event["enabled"] for event in probe.events("guard") if event["time"] > started)
    assert "cut off" in read_bag(tmp_path / "killed").warnings[0] and torques_in("killed")[-1] > thawed
    assert len(torques_in("cramped")) > 10
