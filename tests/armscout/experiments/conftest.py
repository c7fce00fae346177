import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from rigs.waiting import wait_until
from tests.helpers import die_with_the_tests


@pytest.fixture
def ray_address(monkeypatch):
    """A real Ray with two workers, which reaches nothing beyond loopback."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on Linux too, this keeps it on 127.0.0.1
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:  # short, because Unix sockets go in it
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks the clouds' metadata servers
        flags = (
            f"--head --block --node-ip-address 127.0.0.1 --port {port} --num-cpus 2 --include-dashboard false"
        )
        command = [Path(sys.executable).with_name("ray"), "start", *flags.split(), "--temp-dir", home]
        command += ["--object-store-memory", "100000000"]
        ending = partial(die_with_the_tests, signal.SIGTERM)  # on which it ends its own children
        head = psutil.Popen(
            command, env=os.environ | {"HOME": home}, stdout=subprocess.DEVNULL, preexec_fn=ending
        )
        try:
            wait_until(Path(home, "ray_current_cluster").exists)
            yield f"127.0.0.1:{port}"
            sockets = [each for child in head.children(True) for each in child.net_connections()]
            assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}
        finally:
            for process in [head, *head.children(True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            head.wait()
