import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from armscout.graphs.processes import end_with_parent
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.learning.plan import open_run

ROOT = Path(__file__).parents[1]
ARMSCOUT = [sys.executable, "-m", "armscout"]
OFFSET_AND_WEAK = "[{kind: encoder_offset, joint: 2, size: 0.2}, {kind: gain, joint: 3, size: 0.5}]"
STARTED = []


def new_run(**settings):
    return open_run(AGENTS, load_task, Settings(settings))


def recover_task():
    return load_task(RunConfig(task="jaco-recover"))


def die_with_the_tests(signal_number=signal.SIGKILL):
    """For `preexec_fn`. An interrupted worker runs no teardown, and a stopped child takes only SIGKILL."""
    os.setpgrp()
    end_with_parent(signal_number)


def start_armscout(*arguments, **options):
    """In a process group of its own. It is killed after the test, if it still runs."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    STARTED.append(
        subprocess.Popen([*ARMSCOUT, *map(str, arguments)], preexec_fn=die_with_the_tests, **pipes, **options)
    )
    return STARTED[-1]


def assert_refused(outcome, *phrases):
    status, out, error = outcome
    assert (status, out, error.count("\n")) == (2, "", 1), error
    assert all(phrase in error for phrase in phrases), error


def contents(folder):
    return [
        (folder / name).read_bytes() for name in ("checkpoint.safetensors", "metrics.jsonl", "config.yaml")
    ]


def first_only(*cases):
    """Parameters of a slow test, of which all but the first are left to make test-release."""
    later = (each if isinstance(each, tuple) else (each,) for each in cases[1:])
    return [cases[0], *(pytest.param(*each, marks=pytest.mark.release) for each in later)]
