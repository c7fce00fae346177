import os
from contextlib import ExitStack
from itertools import count

import pytest

from armscout.processes import running_node

DOMAINS = count(os.getpid())


@pytest.fixture(autouse=True)
def _needs_rclpy():
    if os.environ.get("CI"):
        import rclpy  # noqa: F401 (CI must fail without it, not skip)
    pytest.importorskip("rclpy")


@pytest.fixture
def domain():
    return 20 + next(DOMAINS) % 80


@pytest.fixture
def start(domain, tmp_path):
    """Starts a node as a process in the namespace `sim`, and stops it after the test."""
    environment = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    with ExitStack() as stack:
        yield lambda name, **parameters: stack.enter_context(
            running_node(name, {"use_sim_time": False} | parameters, "sim", environment, tmp_path)
        )


@pytest.fixture
def probe(domain):
    from tests.ros.probe import Probe

    probe = Probe(domain)
    yield probe
    probe.close()
