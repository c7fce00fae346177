"""The graph as actions for `ros2 launch`. Only launch files import this.

An official `ros2` runs under the system's Python, which lacks our dependencies. So this module imports none
of them, and asks the `armscout` executable, which colcon built with the same Python as the nodes.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

_REBUILD = (
    "In armscout's folder, run: make setup && source .venv/bin/activate && cd ros2_ws && "
    "rm -rf build install && python -m colcon build"
)


def sim_launch(default_task: str) -> LaunchDescription:
    return _description("sim", default_task)


def hardware_launch() -> LaunchDescription:
    return _description("hardware")


def replay_launch() -> LaunchDescription:
    return _description("replay")


def _description(kind: str, default_task: str = "jaco-reach") -> LaunchDescription:
    known = _ask(kind=kind)
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in known.items()
    ]
    nodes = OpaqueFunction(function=_nodes, args=[kind, default_task, list(known)])
    return LaunchDescription([*arguments, nodes])


def _nodes(context: LaunchContext, kind: str, default_task: str, known: list[str]) -> list[Action]:
    given = {name: value for name, value in context.launch_configurations.items() if name in known}
    planned = _ask(kind=kind, default_task=default_task, configurations=given, command_line=context.argv)
    nodes = []
    for node in planned:
        on_exit = Shutdown() if node.pop("ends_launch") else None
        node["additional_env"]["ARMSCOUT_LAUNCHER"] = str(os.getpid())  # which a node must not outlive
        nodes.append(Node(**node, on_exit=on_exit))
    return nodes


def _ask(**question: Any) -> Any:
    """Exits if there is no answer, because `ros2 launch` would bury an exception's message."""
    command = _armscout()
    try:
        done = subprocess.run(
            [*command, "launch-plan"], input=json.dumps(question), capture_output=True, text=True
        )
    except OSError as error:  # its Python has gone
        sys.exit(f"armscout: error: {command[0]} does not start ({error.strerror}). {_REBUILD}")
    last_line = done.stderr.strip().rpartition("\n")[2]
    if done.returncode and last_line.startswith("ModuleNotFoundError"):
        sys.exit(f"armscout: error: {command[0]} lacks armscout's dependencies ({last_line}). {_REBUILD}")
    sys.stderr.write(done.stderr)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def _armscout() -> list[str]:
    """Before a build, this Python is the only one to try."""
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        executable = Path(prefix, "lib", "armscout", "armscout")
        if executable.exists():
            return [str(executable)]
    return [sys.executable, "-m", "armscout"]
