import gc
import os
import signal
import sys
import zlib

import pytest
from filelock import FileLock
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
SLOW_FIXTURES = {"recorded", "undisturbed", "display", "relearned", "trained"}
WATCHDOGS = pytest.mark.xdist_group("watchdogs")
os.environ.update(discovery_environment("LOCALHOST"))
threadpool_limits(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would hand out the largest group first


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs the tests whose nodes have watchdogs. Lock-step has none."""
    for item in items:
        is_ros = item.path.parent.name == "ros"
        if is_ros or item.get_closest_marker("release") or not SLOW_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if is_ros and not item.get_closest_marker("lockstep"):
            item.add_marker(WATCHDOGS)
    items.sort(key=_turn)
    gc.freeze()  # or each full collection walks all that the tests have imported


def _turn(item):
    """The watchdogs first, while their worker has its priority. Then long ones, so that none ends last."""
    is_long = item.get_closest_marker("xdist_group") or item.path.parent.name == "ros"
    return WATCHDOGS.mark not in item.own_markers, not is_long


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Makes way for the watchdogs. A process cannot take its priority back."""
    if "PYTEST_XDIST_WORKER" in os.environ and WATCHDOGS.mark not in item.own_markers:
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
def trained_once(tmp_path_factory):
    """Gives the run folder for these settings, which all workers share. Copy it before changing it."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared

    def folder(**settings):
        out = shared / f"trained-{zlib.crc32(repr(settings).encode())}" / "run"
        with FileLock(f"{out.parent}.lock"):
            if not (done := out.with_name("done")).exists():
                commands.train(Settings(settings), out, resume=False)
                done.touch()
        return out

    return folder


@pytest.fixture(scope="session")
def trained(trained_once):
    """A run folder of the default agent on the default task."""
    return trained_once()


@pytest.fixture(scope="session")
def relearned(trained_once):
    """Gives the run folder of `scout` on an arm with these faults."""
    return lambda faults: trained_once(
        task="jaco-recover", sensing="tracker", practice_seconds=30, faults=faults
    )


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
