"""Who carries the arm's weight, on stand-ins in simulated time."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from armscout_core.description.profile import load_profile
from armscout_core.robot.joints import ArmState
from guard_node.check.findings import first_to_fix
from guard_node.states import State
from guard_node.weight import Weight
from rigs.cell import SLOWEST
from rigs.profiles import corrected_profile
from sim.plants.plant import Plant
from tests.guard_node.cells import WatchedCell, desk_arm
from tests.helpers import ROOT

WRONG_ENTRIES = [
    ("gazebo", True, "set gravity_compensation: false"),
    ("ros2_control", False, "Set gravity_compensation: true"),
]


def assert_refused_and_safe(cell, phrase):
    assert phrase in first_to_fix(cell.check())
    cell.run(3)
    assert cell.furthest < 5 and np.abs(cell.velocities[-1]).max() < 0.01
    assert "run armscout check" in cell.relay.enable()


@pytest.mark.parametrize("friction", [0.1, 0.8, 1.1, 1.6])  # it falls fast, slowly, barely and not at all
@pytest.mark.parametrize(("driver", "entry", "phrase"), WRONG_ENTRIES)
def test_a_wrong_entry_is_named_before_the_arm_falls(tmp_path, driver, entry, phrase, friction):
    robot = corrected_profile(tmp_path, driver, gravity_compensation=entry)
    assert_refused_and_safe(WatchedCell(driver, robot=robot, friction_scale=friction, **SLOWEST), phrase)


@pytest.mark.slow
@pytest.mark.parametrize(("driver", "entry", "phrase"), WRONG_ENTRIES)
def test_a_wrong_entry_is_named_on_a_recover_task(tmp_path, driver, entry, phrase):
    robot = corrected_profile(tmp_path, driver, gravity_compensation=entry)
    assert_refused_and_safe(WatchedCell(driver, None, robot, task="jaco-recover"), phrase)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["reach", pytest.param("recover", marks=pytest.mark.release)])
@pytest.mark.parametrize(("driver", "entry", "phrase"), WRONG_ENTRIES)
def test_a_wrong_entry_is_named_on_a_drafted_arm(tmp_path, driver, entry, phrase, task):
    robot, _ = desk_arm(tmp_path, driver, gravity_compensation=entry)
    assert_refused_and_safe(WatchedCell(driver, "none", robot, task=task), phrase)


@pytest.mark.slow
@pytest.mark.parametrize("kilograms", [pytest.param(0.6, marks=pytest.mark.release), 1])
def test_a_payload_on_a_recover_task_is_not_taken_for_a_wrong_entry(kilograms):
    faults = f"[{{kind: payload, size: {kilograms}}}]"
    assert not first_to_fix(WatchedCell("ros2_control", None, task="jaco-recover", faults=faults).check())


@pytest.mark.parametrize(("mass", "friction"), [(1.6, 0.5), (1.5, 1.3), (0.5, 1.3)])
@pytest.mark.slow
def test_a_model_of_the_wrong_weight_is_refused_where_the_guard_would_carry_it(mass, friction):
    cell = WatchedCell("gazebo", mass_scale=mass, friction_scale=friction)
    assert_refused_and_safe(cell, "Correct the model's masses")
    assert cell.guard.interface.weight.share == pytest.approx(mass, abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["hold", "halt", "release", "silent", "jump"])
def test_the_guard_carries_the_arm_in_each_stop(stop):
    cell = WatchedCell("gazebo", "4,5,6", friction_scale=0.5).enabled()
    cell.policy = lambda state: np.array([0, 2.0, 2, 0, 0, 0])
    cell.run(0.6)
    assert cell.applied[:3] == pytest.approx([0, 2, 2])  # what others hear is on top of the weight
    if stop in ("silent", "jump"):
        cell.standin.strike(stop)
    else:
        {"hold": cell.relay.stop, "halt": cell.guard.halt, "release": cell.relay.release}[stop]("asked to")
    cell.run(3)
    assert cell.guard.state is not State.ENABLED and np.abs(cell.velocities[-1]).max() < 0.01
    # Of the model, by MuJoCo's own dynamics.
    weight = Plant(cell.plant.task).physics.weight_at(cell.plant.exact_state().position)
    assert cell.standin.torque == pytest.approx(weight, abs={"silent": 0.5, "hold": 1}.get(stop, 0.02))


@pytest.mark.slow
@pytest.mark.parametrize("direction", [1, pytest.param(-1, marks=pytest.mark.release)])
@pytest.mark.parametrize("is_drafted", [False, True])
def test_an_arm_at_speed_whose_states_stop_is_braked_and_does_not_fall(tmp_path, is_drafted, direction):
    robot = desk_arm(tmp_path, "gazebo", gravity_compensation=False)[0] if is_drafted else None
    cell = WatchedCell("gazebo", "none", robot).enabled()
    cell.policy = lambda state: direction * cell.law.torque.most
    cell.run(0.3)
    cell.standin.strike("silent")
    cell.angles = []
    cell.run(3)
    assert cell.furthest < 15 and np.abs(cell.velocities[-1]).max() < 0.01


@pytest.mark.slow
def test_an_arm_that_its_motors_could_not_carry_gets_no_command(tmp_path):
    robot = Path(desk_arm(tmp_path, "gazebo", gravity_compensation=False)[0])
    profile = yaml.safe_load(robot.read_text())
    profile["joints"][1]["max_torque"], profile["reach"]["max_torque"][1] = 3.0, 1.8
    robot.write_text(yaml.safe_dump(profile))
    cell = WatchedCell("gazebo", "none", str(robot))
    assert "Correct its max_torque" in first_to_fix(cell.check()) and not cell.standin.in_torque_mode


def test_a_jump_of_an_angle_does_not_change_the_weights_torque():
    profile = load_profile("jaco")
    weight, home = Weight(profile, profile.driver("gazebo"), np.sin), profile.per_joint("home")
    for number, change in enumerate([0, 0.01, 0.51, 0.52]):
        weight.follow(ArmState(number * 10**7, home + change, np.zeros(6)))
    assert weight.added_to(np.zeros(6)) == pytest.approx(np.sin(home + 0.02))
    assert (weight.added_to(np.full(6, 100.0)) == profile.per_joint("max_torque")).all()


def test_a_stored_profile_keeps_its_meaning():
    drivers = load_profile(str(ROOT / "tests" / "formats" / "v1" / "arm.yaml")).hardware.drivers
    assert all(driver.gravity_compensation for driver in drivers.values())
