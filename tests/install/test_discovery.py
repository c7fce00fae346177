import os
import sys
from types import SimpleNamespace

import pytest

from armscout.graphs.graph import sim_graph
from armscout_core.config.settings import Settings

RANGE, HUMBLES = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
OPEN = {RANGE: "SUBNET", HUMBLES: "0"}
LOCAL = {RANGE: "LOCALHOST", HUMBLES: "1"}


@pytest.fixture(autouse=True)
def _in_a_labs_shell(monkeypatch):
    """On a copy of the environment that C code never sees."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("ROS_")}
    monkeypatch.setattr(os, "environ", kept | OPEN | {"ROS_DISTRO": "humble"})


@pytest.mark.parametrize(
    ("distro", "discovery_range", "expected"),
    [
        ("humble", "LOCALHOST", LOCAL),
        ("humble", "SUBNET", OPEN),
        ("humble", "misspelt", {RANGE: "misspelt", HUMBLES: "1"}),
        ("", "LOCALHOST", LOCAL),
        ("jazzy", "LOCALHOST", {RANGE: "LOCALHOST"}),
    ],
)
def test_each_distribution_is_told_the_range_in_its_own_words(distro, discovery_range, expected):
    os.environ["ROS_DISTRO"] = distro
    assert sim_graph(Settings(), discovery_range=discovery_range).environment == expected


def test_a_simulation_on_localhost_drops_the_labs_peers_and_server():
    remote = {"ROS_STATIC_PEERS": "arm.invalid", "ROS_DISCOVERY_SERVER": "arm.invalid:11811"}
    os.environ.update(remote)
    assert sim_graph(Settings()).environment == LOCAL | dict.fromkeys(remote, "")
    assert sim_graph(Settings(), discovery_range="SUBNET").environment == OPEN


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], OPEN),
        (["--namespace", "standin"], LOCAL),
        (["--namespace", "/standin"], LOCAL),
        (["--namespace", "standin", "--discovery-range", "SUBNET"], OPEN),
        (["--namespace", "mine", "--discovery-range", "LOCALHOST"], LOCAL),
    ],
)
def test_the_check_looks_as_far_as_its_graph(armscout, monkeypatch, flags, expected):
    pytest.importorskip("rclpy")
    seen = {}

    def check(*_):
        seen.update({name: os.environ[name] for name in expected})
        return {"passed": False, "pulsed": False, "findings": []}

    monkeypatch.setitem(sys.modules, "armscout.commands.check", SimpleNamespace(check=check))
    armscout("check", *flags)
    assert seen == expected
