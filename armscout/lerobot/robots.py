"""LeRobot's `Robot` for a type, built but not connected."""

import pkgutil
from contextlib import suppress
from dataclasses import fields
from difflib import SequenceMatcher
from importlib import import_module
from typing import Any

from armscout.lerobot.config import BridgeConfig
from armscout_core.errors import InputError, unknown_choice

POSITION = ".pos"  # ends the name of a motor's position
HOW_TO_INSTALL = "In armscout's folder, run make setup-lerobot, and start .lerobot/bin/lerobot_node"


def make_robot(config: BridgeConfig) -> Any:
    """It keeps its torque when it disconnects, which it also does when Python collects it."""
    try:
        from lerobot.robots import Robot, make_robot_from_config

        robot = make_robot_from_config(_robot_config(config))
    except ImportError as error:
        raise InputError(f"LeRobot cannot be loaded ({one_line(error)}). {HOW_TO_INSTALL}") from error
    except InputError:
        raise
    except Exception as error:  # each robot has checks of its own, and reads its calibration file
        raise InputError(f"LeRobot cannot set up this {config.type}: {one_line(error)}") from error
    if any(isinstance(part, Robot) for part in vars(robot).values()):
        raise InputError(f"{config.type} has two arms; start a bridge for each, in its own namespace", "type")
    if others := [key for key in robot.action_features if not key.endswith(POSITION)]:
        raise InputError(f"{config.type} is no arm that takes only angles: it also takes {others[0]}", "type")
    if hasattr(getattr(robot, "config", None), "disable_torque_on_disconnect"):
        robot.config.disable_torque_on_disconnect = False
    else:
        robot.disconnect = lambda: None  # the port closes with the process
    return robot


def one_line(error: BaseException) -> str:
    """LeRobot's messages run over many lines."""
    return " ".join(str(error).split()) or type(error).__name__


def _robot_config(config: BridgeConfig) -> Any:
    import draccus

    kind = _config_class(config.type)
    given = config.model_dump(include={"port", "id", "calibration_dir"}, exclude_none=True) | config.options
    keys = [field.name for field in fields(kind) if field.name != "cameras"]  # a camera would slow each read
    for key in (key for key in given if key not in keys):
        raise InputError(f"{config.type} has an {unknown_choice('option', key, keys)}", "options")
    if "port" in keys and "port" not in given:
        raise InputError("give the arm's port, as in -p port:=/dev/ttyACM0")
    return draccus.decode(kind, given)


def _config_class(name: str) -> Any:
    """A type is known once its module is imported. Some take long, so the likeliest comes first."""
    from lerobot import robots

    own = [f"lerobot.robots.{each.name}" for each in pkgutil.iter_modules(robots.__path__) if each.ispkg]
    plugins = [each.name for each in pkgutil.iter_modules() if each.name.startswith("lerobot_robot_")]
    for module in sorted(own + plugins, key=lambda each: -SequenceMatcher(None, name, each).ratio()):
        with suppress(ImportError):  # of another robot's libraries
            import_module(module)
        if name in robots.RobotConfig.get_known_choices():
            return robots.RobotConfig.get_choice_class(name)
    raise InputError(unknown_choice("type", name, sorted(robots.RobotConfig.get_known_choices())), "type")
