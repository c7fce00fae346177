"""Runs a Python process, for its answer or for its time and memory."""

import json
import os
import subprocess
import sys
import time
from typing import Any


def armscout(*arguments: object) -> dict[str, Any]:
    """What the command prints with `--json`."""
    command = [sys.executable, "-m", "armscout", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def cost(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole process. Linux reports no peak under this process's own."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6
