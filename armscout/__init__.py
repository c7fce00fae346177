"""armscout: a robot arm learns its task from a goal-only reward, even when damaged.

Importing it registers the Gymnasium environments. docs/reference/python.md describes its names.
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

from armscout_core.errors import InputError, RunError

# Without Client, so that `from armscout import *` needs no ROS.
__all__ = [
    "Agent",
    "InputError",
    "LibertyShaping",
    "Policy",
    "RunConfig",
    "RunError",
    "Score",
    "calibrate",
    "evaluate",
    "load",
    "train",
]

if _TYPE_CHECKING:
    from armscout.api import Policy, Score, evaluate, load, train
    from armscout.client import Client as Client
    from armscout.commands.calibrate import calibrate
    from armscout_core.config.run_config import RunConfig
    from armscout_core.learning.agent import Agent
    from liberty_node.shaping.wrapper import LibertyShaping
else:

    def __getattr__(name: str) -> object:
        """MuJoCo and torch wait until they are needed."""
        if name not in (*__all__, "Client"):
            raise AttributeError(f"module 'armscout' has no attribute {name!r}")
        if name == "Client" and not _find_spec("rclpy"):
            raise InputError("a Client needs rclpy: source ROS 2, or run: pip install '.[ros]'")
        modules = {
            "Agent": "armscout_core.learning.agent",
            "Client": "armscout.client",
            "RunConfig": "armscout_core.config.run_config",
            "calibrate": "armscout.commands.calibrate",
            "LibertyShaping": "liberty_node.shaping.wrapper",
        }
        return getattr(_import_module(modules.get(name, "armscout.api")), name)


# `ros2 launch` imports `armscout.launching` under the system's Python, which has no Gymnasium.
if _find_spec("gymnasium"):
    _import_module("armscout.environments")
