import subprocess
import sys
import time

import psutil
import yaml

from armscout.agents import AGENTS
from armscout.tasks import load_task
from armscout_core.files import shipped_config
from armscout_core.run import open_run
from armscout_core.settings import Settings

ARMSCOUT = [sys.executable, "-m", "armscout"]


def new_run(**settings):
    return open_run(AGENTS, load_task, Settings(settings))


def start_armscout(*arguments, **options):
    command = [*ARMSCOUT, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition, seconds=60, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        pause()
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def write_profile(folder, **changes):
    """The Jaco's profile with top-level values replaced, or merged where they are mappings."""
    profile = yaml.safe_load(shipped_config("robots", "jaco.yaml").read_text())
    for key, value in changes.items():
        profile[key] = profile[key] | value if isinstance(value, dict) else value
    path = folder / "robot.yaml"
    path.write_text(yaml.safe_dump(profile))
    return str(path)


def assert_refused(outcome, *phrases):
    status, out, error = outcome
    assert (status, out, error.count("\n")) == (2, "", 1), error
    assert all(phrase in error for phrase in phrases), error


def contents(folder):
    return [
        (folder / name).read_bytes() for name in ("checkpoint.safetensors", "metrics.jsonl", "config.yaml")
    ]
