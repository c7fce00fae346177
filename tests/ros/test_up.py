"""`armscout up`, `watch`, `stop` and `enable`, and what the page may ask of a graph."""

import json
import signal
import socket
from contextlib import contextmanager

import psutil
import pytest
from websockets.sync.client import connect

from rigs.bags import lock_step, write
from rigs.browser import Served
from rigs.waiting import is_gone, wait_until
from tests.helpers import assert_refused

pytestmark = pytest.mark.lockstep  # no watchdog ends these tests, since none drives an arm in real time


@pytest.fixture(autouse=True)
def _in_the_tests_domain(domain, monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))


@contextmanager
def panel_of(served):
    """Gives a function that sends a tab's command, and one that waits for a state."""
    with connect(
        f"{served.address.replace('http', 'ws')}/panel", origin=served.address, proxy=None, max_queue=None
    ) as panel:

        def wait_for(is_awaited):
            return wait_until(
                lambda: is_awaited(state := json.loads(panel.recv(60))) and state, pause=lambda: None
            )

        yield lambda **command: panel.send(json.dumps(command)), wait_for


def test_an_arm_is_started_stopped_enabled_and_ended(armscout, domain, tmp_path):
    with Served(tmp_path, domain, "up", "--checkpoint", "jaco-reach", "--lockstep", "--port", 0) as up:
        with panel_of(up) as (send, wait_for):
            state = wait_for(lambda state: state["guard"]["headline"] == "Running" and not state["stale"])
            assert (state["title"], state["kind"]) == ("jaco: jaco-reach", "simulation")
            assert_refused(
                armscout("up", "--port", 0), "already runs in the namespace /sim", "armscout watch"
            )

            status, out, _ = armscout("stop")
            assert status == 0 and "Stopped the arm in /sim. The guard is holding" in out
            wait_for(lambda state: state["guard"]["headline"] == "Stopped")
            status, out, _ = armscout("enable")
            assert status == 0 and out.startswith("Enabled the arm in /sim.")
            wait_for(lambda state: state["guard"]["headline"] == "Running")

            send(do="send", position=[0, "far", 0])
            wait_for(lambda state: "not understood" in state["notice"])
            send(do="send", position=[0, -0.37, 0.42])
            wait_for(lambda state: state["goal"]["text"].startswith("Reached"))
        nodes = psutil.Process(up.process.pid).children(recursive=True)
        assert up.end(signal.SIGINT) == 0, up.output
    assert len(nodes) == 4 and all(map(is_gone, nodes))
    assert up.output.endswith("All nodes have ended.\n")


def test_a_guard_that_was_started_otherwise_is_left_alone(probe, domain, tmp_path):
    from std_srvs.srv import Trigger

    probe.node.create_service(Trigger, "/standin/guard/stop", lambda _, response: response)
    with Served(tmp_path, domain, "up", "--driver", "ros2_control_velocity", "--standin", "--port", 0) as up:
        assert up.process.wait(60) == 2 and "already runs in the namespace /standin" in up.output


def test_a_taken_port_starts_nothing(armscout):
    before = psutil.Process().children()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(armscout("up", "--port", port), f"port {port} is taken")
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize("command", ["watch", "stop", "enable"])
def test_without_a_graph_there_is_one_message(armscout, monkeypatch, command):
    monkeypatch.setattr("armscout.graphs.connection.PATIENCE", 0.1)
    assert_refused(armscout(command), "no guard runs in the namespace /sim", "armscout up")
    assert_refused(armscout(command, "--namespace", "my arm"), "--namespace", "'my arm'")


@pytest.mark.release
def test_the_page_never_enables_a_driver_and_a_killed_up_leaves_nothing(armscout, domain, tmp_path):
    with Served(tmp_path, domain, "up", "--driver", "ros2_control_velocity", "--standin", "--port", 0) as up:
        with panel_of(up) as (send, wait_for):
            state = wait_for(lambda state: state["kind"] == "stand-in" and state["needs_enabling"])
            assert not state["may_resume"] and "armscout stop --namespace /standin" in up.output
            send(do="resume")
            wait_for(lambda state: "enables only a simulation" in state["notice"])
        status, _, error = armscout("enable", "--namespace", "standin")
        assert status == 1 and "was not enabled" in error  # it has not been checked
        nodes = psutil.Process(up.process.pid).children(recursive=True)
        up.end(signal.SIGKILL)
    wait_until(lambda: all(map(is_gone, nodes)))


@pytest.mark.release
def test_a_replay_ends_with_its_bag(domain, tmp_path):
    bag = write(tmp_path / "bag", lock_step(checkpoint="jaco-reach", eval_episodes=1)[0])
    flags = "--bag", bag, "--policy", "jaco-reach", "--speed", 0, "--record", "again", "--port", 0
    with Served(tmp_path, domain, "up", *flags) as up:
        up.wait_for(r"player_node: played ([\d,]+) of \1 joint states")
        assert up.process.wait(60) == 0, up.output
    assert (tmp_path / "again" / "metadata.yaml").exists()
