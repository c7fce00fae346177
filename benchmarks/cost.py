"""The time and memory of a Python process."""

import os
import subprocess
import sys
import time


def cost(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole process. Linux reports no peak under this process's own."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6
