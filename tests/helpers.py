import subprocess
import sys
from pathlib import Path

from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings
from armscout_core.learning.plan import open_run

ROOT = Path(__file__).parents[1]
ARMSCOUT = [sys.executable, "-m", "armscout"]


def new_run(**settings):
    return open_run(AGENTS, load_task, Settings(settings))


def start_armscout(*arguments, **options):
    command = [*ARMSCOUT, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def assert_refused(outcome, *phrases):
    status, out, error = outcome
    assert (status, out, error.count("\n")) == (2, "", 1), error
    assert all(phrase in error for phrase in phrases), error


def contents(folder):
    return [
        (folder / name).read_bytes() for name in ("checkpoint.safetensors", "metrics.jsonl", "config.yaml")
    ]
