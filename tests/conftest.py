import os
import signal
import sys
from functools import cache

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from armscout import cli
from armscout.commands import learning as commands
from armscout.graphs.discovery import discovery_environment
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.tasks.registry import load_arm_task
from tests.helpers import STARTED

pytest_plugins = ["tests.screen"]
SLOW_FIXTURES = {"recorded", "undisturbed", "display", "relearned"}
os.environ.update(discovery_environment("LOCALHOST"))
threadpool_limits(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs the tests whose nodes have watchdogs. Lock-step has none."""
    for item in items:
        if item.path.parent.name in ("ros", "install") or not SLOW_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if item.path.parent.name == "ros" and not item.get_closest_marker("lockstep"):
            item.add_marker(pytest.mark.xdist_group("watchdogs"))


@pytest.fixture(autouse=True)
def _make_way_for_the_watchdogs(request):
    """Their group is the largest, so its worker starts with it, and gets here only afterwards."""
    if "PYTEST_XDIST_WORKER" in os.environ and not request.node.get_closest_marker("xdist_group"):
        os.nice(19)


@pytest.fixture(autouse=True)
def _end_what_was_started():
    yield
    while STARTED:
        with STARTED.pop() as process:
            process.kill()


@pytest.fixture(scope="session")
def task():
    return load_arm_task(TaskConfig())


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A run folder of the default agent on the default task. Copy it before changing it."""
    out = tmp_path_factory.mktemp("trained") / "run"
    commands.train(Settings(), out, resume=False)
    return out


@pytest.fixture(scope="session")
def relearned(tmp_path_factory):
    """Gives the run folder of `scout` on an arm with these faults."""

    @cache
    def folder(faults):
        out = tmp_path_factory.mktemp("relearned") / "run"
        settings = {"task": "jaco-recover", "sensing": "tracker", "practice_seconds": 30, "faults": faults}
        commands.train(Settings(settings), out, resume=False)
        return out

    return folder


@pytest.fixture
def armscout(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process. Returns its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["armscout", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return exit_.value.code, *capsys.readouterr()

    return run
