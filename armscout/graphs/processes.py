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
def running_graph(graph: Graph, domain: int | None, logs: Path) -> Iterator[dict[str, Process]]:
    """Stops the controller first and the plant last, so that the guard has the last word.

    Without a `domain` it runs in this process's.
    """
    environment = graph.environment | ({} if domain is None else {"ROS_DOMAIN_ID": str(domain)})
    with ExitStack() as stack:
        nodes = {}
        if graph.rviz_arguments:
            command = [
                "rviz2",
                *graph.rviz_arguments,
                "--ros-args",
                "-r",
                f"__ns:=/{graph.namespace.strip('/')}",
            ]
            nodes["rviz2"] = stack.enter_context(_running(command, environment, logs / "rviz2.log"))
        yield nodes | {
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
    for old, new in {"__node": name, "__ns": f"/{namespace.strip('/')}", **(remap or {})}.items():
        command += ["-r", f"{old}:={new}"]
    with _running(command, environment, logs / f"{name}.log") as process:
        yield process


def ending_of(name: str, process: Process, logs: Path) -> str:
    """Why a node has ended, as far as its log says."""
    log = logs / f"{name}.log"
    last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
    return f"{name} ended with status {process.returncode}. {log} ends: {last_line}"


@contextmanager
def _running(command: list[str], environment: Mapping[str, str], log_file: Path) -> Iterator[Process]:
    merged = {**os.environ, **environment}  # where a local graph has emptied the remote ways of discovery
    with log_file.open("wb") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={key: value for key, value in merged.items() if value or key not in REMOTE_DISCOVERY},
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
