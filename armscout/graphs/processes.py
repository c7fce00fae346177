"""A graph's nodes as child processes that never outlive their parent."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import yaml

from armscout.graphs.discovery import REMOTE_DISCOVERY
from armscout.graphs.graph import MODULES, Graph

Process = subprocess.Popen[bytes]
STOP_SECONDS = 5.0
_PR_SET_PDEATHSIG = 1
# As `python -m`, but a user's own sim.py in this folder must not win. Python 3.10 has no switch for that.
_RUN_MODULE = "import sys; sys.path[:] = filter(None, sys.path); from {} import main; main()"


@contextmanager
def running_graph(graph: Graph, domain: int, logs: Path) -> Iterator[dict[str, Process]]:
    """Stops the controller first and the plant last, so that the guard has the last word."""
    environment = graph.environment | {"ROS_DOMAIN_ID": str(domain)}
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(running_node(name, parameters, graph.namespace, environment, logs))
            for name, parameters in graph.parameters.items()
        }


@contextmanager
def running_node(
    name: str,
    parameters: Mapping[str, Any],
    namespace: str,
    environment: Mapping[str, str],
    logs: Path,
    remap: Mapping[str, str] | None = None,
    python: str = sys.executable,
) -> Iterator[Process]:
    """Leaves the node's parameters in `logs/NAME.yaml`, and its output in `logs/NAME.log`."""
    parameter_file = logs / f"{name}.yaml"
    parameter_file.write_text(yaml.safe_dump({"/**": {"ros__parameters": dict(parameters)}}))
    command = [python, "-c", _RUN_MODULE.format(MODULES[name]), "--ros-args", "--disable-external-lib-logs"]
    command += ["--params-file", str(parameter_file)]
    for old, new in {"__node": name, "__ns": f"/{namespace}", **(remap or {})}.items():
        command += ["-r", f"{old}:={new}"]
    inherited = {key: value for key, value in os.environ.items() if key not in REMOTE_DISCOVERY}
    with (logs / f"{name}.log").open("wb") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={**inherited, **environment},
            preexec_fn=_detach_from_terminal,
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            process.kill()
            process.wait()


def end_with_parent(signal_number: int = signal.SIGTERM) -> None:
    """For a child, before it runs its program. Only Linux can do it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal_number)


def _detach_from_terminal() -> None:
    # Ctrl-C then reaches only the parent, which stops nodes in order. `setsid` would also undo its `nice`.
    os.setpgrp()
    end_with_parent()
