"""The check against the stand-ins, in simulated time."""

import numpy as np
import pytest
import yaml

from armscout_core.config.files import shipped_config
from armscout_core.robot.faults import Fault
from armscout_core.safety.sign_test import SignTest
from guard_node.check.findings import first_to_fix
from guard_node.states import Mode
from rigs.cell import MOST_FRICTION, SLOWEST, Cell
from rigs.profiles import corrected_profile
from sim.plants.assembly import make_plant
from tests.guard_node.cells import WatchedCell
from tests.helpers import first_only, recover_task


@pytest.mark.parametrize(
    ("mass", "friction"),
    [
        (0.5, 0.5),
        (2, 2),
        pytest.param(0.5, 2, marks=pytest.mark.release),
        pytest.param(2, 0.5, marks=pytest.mark.release),
    ],
)
@pytest.mark.slow
def test_pulses_are_small_and_find_the_breakaway_torque(mass, friction):
    cell, furthest = Cell(mass_scale=mass, friction_scale=friction, rough=False, **SLOWEST), []
    cell.policy = lambda arm: furthest.append(np.abs(arm.position - cell.law.home).max())
    assert not first_to_fix(cell.check())
    assert cell.guard.pulses.breakaway == pytest.approx(friction * np.array([2, 2, 2, 1, 1, 1]), abs=0.35)
    assert max(furthest) < 0.1
    assert cell.guard.mode is Mode.DISABLED and not cell.standin.in_torque_mode


@pytest.mark.slow
@pytest.mark.parametrize(("mass", "friction"), first_only((2, MOST_FRICTION), (0.5, 0.5)))
def test_a_rough_arm_passes_though_it_takes_more_to_start_than_to_go_on(mass, friction):
    cell = WatchedCell("kinova", "none", seed=1002, mass_scale=mass, friction_scale=friction, rough=True)
    assert not first_to_fix(cell.check()) and cell.furthest < 6
    cell.plant.reset()
    cell.plant.seize([])
    unbalanced = np.abs(cell.plant.effort() - cell.plant.data.qfrc_bias)
    at_rest, pulses = cell.plant.model.dof_frictionloss + unbalanced, cell.guard.pulses
    assert pulses.breakaway == pytest.approx(at_rest, rel=0.2) and (pulses.friction < pulses.breakaway).all()


@pytest.mark.parametrize("speed", [-0.08, 0.05, 0.08])
def test_a_joint_that_coasts_to_rest_in_the_sign_test_does_not_seem_reversed(speed):
    task = recover_task()
    plant = make_plant(task, 0, [Fault(kind="gain", joint=2, size=-1)], 1000, rough=True)
    plant.data.qvel[:] = speed
    test = SignTest(task.law, plant.state())
    while not test.is_done:
        plant.step(test.torque(plant.state()))
    assert (test.reversed, test.seized) == ([1], [])


@pytest.mark.slow
def test_a_bias_that_only_stiction_holds_does_not_carry_its_joint_away():
    faults = "[{kind: torque_bias, joint: 1, size: -2.7}, {kind: friction, joint: 2, size: 1.9}]"
    cell = WatchedCell("ros2_control", None, seed=1018, task="jaco-recover", faults=faults, rough=True)
    assert not first_to_fix(cell.check()) and cell.furthest < 9
    assert (cell.guard.law.damage.locked, cell.guard.law.damage.reversed) == ([], [])


@pytest.mark.slow
def test_a_joint_that_cannot_lift_its_payload_is_locked_and_the_arm_goes_on():
    faults = "[{kind: payload, size: 1}, {kind: friction, joint: 4, size: 1.3}]"
    cell = Cell("ros2_control", None, task="jaco-recover", faults=faults, rough=True)
    findings = cell.check()
    assert not first_to_fix(findings) and cell.guard.law.damage.locked_numbers == [4]
    assert any("joint_4" in each.subject and "does not follow a slow servo" in each.text for each in findings)
    cell.run(2)
    assert cell.guard.mode is Mode.HOLDING and np.abs(cell.plant.data.qpos - cell.law.home).max() < 0.15


@pytest.mark.parametrize(
    ("standin", "phrase"),
    [
        ({"feedback_rate": 10}, "Set the driver's parameter status_interval_seconds"),
        ({"feedback_rate": 23}, "needs 25 Hz or more"),
        ({"feedback_delay": 0.03}, "needs 20 ms or less"),
        ({"feedback_delay": 1}, "rate: "),
        ({"fault": "silent"}, "no joint states arrive"),
        ({"fault": "degrees"}, "set velocity_unit: deg/s"),
        (
            {"fault": "jump", "locked": "1,4,5,6", "rough": False},
            "joint_1 is at 5.30 rad, outside 4.65 to 4.95",
        ),
    ],
)
def test_listening_alone_refuses_and_nothing_moves(standin, phrase):
    cell = Cell(**standin)
    assert phrase in first_to_fix(cell.check())
    assert cell.guard.pulses is None and not cell.standin.in_torque_mode


@pytest.mark.parametrize(("age", "phrase"), [(-0.5, "0.500 s ahead of"), (86400, "86400.000 s behind")])
def test_another_clock_is_named(age, phrase):
    cell = Cell(feedback_delay=0.0025, feedback_jitter=0)
    cell.clock_error = age - 0.0025
    assert phrase in first_to_fix(cell.listen())


@pytest.mark.parametrize(
    ("standin", "phrase"),
    [
        ({"fault": "refuses_torque_mode"}, "torque mode: no joint moves"),
        ({"fault": "sticky_joint"}, "joint_1: does not move under 8 N·m. If it has seized, add it to locked"),
        ({"friction_scale": 3.4, "rough": False}, "too near the task's 8"),
        ({"friction_scale": 2.3, "rough": True}, "too near the task's 8"),
    ],
)
@pytest.mark.slow
def test_pulses_refuse(standin, phrase):
    cell = Cell(**standin)
    assert any(phrase in first_to_fix([finding]) for finding in cell.check())
    assert not cell.guard.pulses.passed


@pytest.mark.parametrize(
    ("driver", "fault", "phrase", "remedy"),
    [
        ("kinova", "reversed_joint", "Flip its entry of torque_signs", {"torque_signs": [-1, 1, 1, 1, 1, 1]}),
        ("kinova", "degrees", "velocity_unit: deg/s", {"velocity_unit": "deg/s"}),
        ("ada", "none", "Multiply velocity_scale in the profile by 2", {"velocity_scale": 2}),
    ],
)
@pytest.mark.slow
def test_following_the_advice_passes(tmp_path, driver, fault, phrase, remedy):
    assert phrase in first_to_fix(Cell(driver, fault=fault).check())
    assert not first_to_fix(
        Cell(driver, fault=fault, robot=corrected_profile(tmp_path, driver, **remedy)).check()
    )


def test_an_undeclared_payload_breaks_the_pulses_off():
    cell = Cell()
    cell.standin.plant.data.qfrc_applied[1] = 4
    assert "broken off: j2n6s300_joint_2" in first_to_fix(cell.check())
    assert not cell.standin.in_torque_mode


@pytest.mark.parametrize("cause", ["silent", "stop"])
def test_a_fault_or_a_stop_breaks_the_pulses_off(cause):
    cell = Cell()
    cell.listen()
    assert not cell.gate.start_pulses(cell.now)
    assert cell.run(5, until=lambda: cell.standin.torque.any())
    cell.guard.hold("asked to") if cause == "stop" else cell.standin.strike(cause)
    cell.run(0.15)
    assert not cell.standin.in_torque_mode and not cell.guard.pulses.passed


@pytest.mark.slow
def test_locked_joints_of_a_healthy_arm_are_held_against_a_push():
    cell = Cell("ros2_control", mass_scale=0.5, friction_scale=0.5, **SLOWEST).enabled()
    cell.policy = lambda arm: np.zeros(6)
    cell.standin.plant.data.qfrc_applied[2:] = [4, 2, 2, 2]
    cell.run(5)
    assert cell.guard.mode is Mode.PASSING
    assert cell.standin.plant.data.qpos[2:] == pytest.approx(cell.law.home[2:], abs=0.035)


@pytest.mark.slow
def test_states_that_freeze_at_rest_halt_the_arm_before_it_is_pushed_far():
    cell = Cell("ros2_control", mass_scale=0.5).enabled()
    cell.standin.strike("frozen")
    cell.policy = lambda arm: np.array([8.0, 8, 0, 0, 0, 0])
    cell.run(0.15)
    assert cell.guard.mode is Mode.HALTED and "frozen" in cell.guard.reason


def test_a_gap_that_the_guard_caused_is_not_blamed_on_the_driver():
    cell = Cell()
    cell.listen()
    cell.now += 0.3
    cell.run(0.2)
    assert first_to_fix(cell.gate.findings(cell.now)).startswith("guard: the guard itself was late")


@pytest.mark.parametrize(
    ("driver", "phrase"), [("kinova", "in/set_torque_control_parameters"), ("ada", "ada has no setting")]
)
@pytest.mark.slow
def test_the_remedy_for_a_payload_is_one_that_the_driver_has(driver, phrase):
    cell = Cell(driver, fault="refuses_torque_mode")
    assert phrase in cell.check()[-1].text


@pytest.mark.slow
def test_the_kinova_drivers_parameter_file_gives_a_rate_that_passes_and_leaves_time_for_torques():
    parameters = yaml.safe_load(shipped_config("drivers", "kinova.yaml").read_text())["/**"][
        "ros__parameters"
    ]
    assert parameters["torque_parameters/use_estimated_COM_parameters"] is False
    assert not first_to_fix(Cell(feedback_rate=1 / parameters["status_interval_seconds"]).check())
    assert "no joint moves" in Cell(feedback_rate=1 / 0.02).check()[-1].text
