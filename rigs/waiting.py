"""Waiting for conditions, never for fixed times."""

import os
import time

import psutil

STARVED = 5  # times as long, for a process that makes way for the tests in real time


def wait_until(condition, seconds=60, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + seconds * (STARVED if os.nice(0) else 1)
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        pause()
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
