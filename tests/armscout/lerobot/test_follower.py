"""An arm whose motors tell neither their torque nor their unit, and the bridge's parameters."""

import sys
from unittest.mock import Mock

import numpy as np
import pytest

from armscout.lerobot.config import BridgeConfig
from armscout.lerobot.follower import Follower
from armscout.lerobot.robots import make_robot
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError


@pytest.fixture
def robot():
    positions = {"a.pos": 90.0, "b.pos": -45.0, "gripper.pos": 3.0}
    return Mock(action_features=positions, get_observation=lambda: positions)


@pytest.mark.parametrize(
    ("given", "phrase"), [({"unit": "deg"}, "at_rest:=true"), ({"at_rest": True}, "unit:=")]
)
def test_it_connects_only_once_a_person_has_declared_the_rest_and_the_unit(robot, given, phrase):
    with pytest.raises(InputError, match=phrase):
        Follower(robot, BridgeConfig(**given)).connect()
    robot.connect.assert_not_called()


def test_it_maps_names_and_units_both_ways(robot):
    arm = Follower(robot, BridgeConfig(unit="deg", at_rest=True, joints="elbow,base", motors="b,a"))
    arm.connect()
    robot.connect.assert_called_once_with(calibrate=False)
    assert arm.joints == ["elbow", "base"]
    np.testing.assert_allclose(arm.read(), [-np.pi / 4, np.pi / 2])
    arm.command([np.pi, 0])
    robot.send_action.assert_called_once_with({"b.pos": 180, "a.pos": 0})


@pytest.mark.parametrize(
    ("given", "phrase"),
    [
        ({"joints": ["a", "a"]}, "a is listed twice"),
        ({"joints": ["a"], "motors": ["a", "b"]}, "motors has 2 names"),
        ({"joints": ["elbow"]}, "give LeRobot's in motors"),
        ({"rate": 10}, "rate cannot be 10"),
        ({"options": "{a: "}, "key: value"),
    ],
)
def test_bad_parameters_are_refused(robot, given, phrase):
    with pytest.raises(InputError, match=phrase):
        Follower(robot, Settings(given).check(BridgeConfig))


def test_without_lerobot_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "lerobot.robots", None)
    with pytest.raises(InputError, match="make setup-lerobot"):
        make_robot(BridgeConfig())
