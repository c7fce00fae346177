"""Waiting for conditions, never for fixed times."""

import time

import psutil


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
