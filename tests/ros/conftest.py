import os
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle

import pytest
from filelock import FileLock, Timeout

from armscout.graphs.launch_arguments import graph_from_launch
from armscout.graphs.processes import running_graph, running_node

# Above Linux's ephemeral ports, and apart from those that `armscout demo` picks.
DOMAINS = cycle(range(215, 233))


@pytest.fixture(autouse=True, scope="package")
def _needs_rclpy():
    if os.environ.get("CI"):
        import rclpy  # noqa: F401 (CI must fail without it, not skip)
    pytest.importorskip("rclpy")


@contextmanager
def free_domain():
    """One that no other test has at the same time, in any process."""
    for number in DOMAINS:
        lock = FileLock(f"{tempfile.gettempdir()}/armscout-test-domain-{os.getuid()}-{number}.lock")
        with suppress(Timeout), lock.acquire(timeout=0.05):
            yield number
            return


def graph_for(default_task="jaco-reach", **arguments):
    """What a launch file would start, from the same arguments."""
    return graph_from_launch({name: str(value) for name, value in arguments.items()}, [], default_task)


@contextmanager
def shared_graph(folder, **arguments):
    """Gives its domain. Tests that share a graph override the fixture `domain` with that."""
    with free_domain() as number, running_graph(graph_for(**arguments), number, folder):
        yield number


@pytest.fixture
def domain():
    with free_domain() as number:
        yield number


@pytest.fixture
def start(domain, tmp_path):
    """Starts a node as a process in the namespace `sim`, and stops it after the test."""
    environment = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    with ExitStack() as stack:
        yield lambda name, remap=None, **parameters: stack.enter_context(
            running_node(name, {"use_sim_time": False} | parameters, "sim", environment, tmp_path, remap)
        )


@pytest.fixture
def launch(start):
    """Starts what a launch file would, from the same arguments."""

    def launch(default_task="jaco-reach", **arguments):
        graph = graph_for(default_task, **arguments)
        return {name: start(name, **parameters) for name, parameters in graph.parameters.items()}

    return launch


@pytest.fixture
def probe(domain):
    from rigs.ros.probe import Probe

    probe = Probe(domain)
    yield probe
    probe.close()
