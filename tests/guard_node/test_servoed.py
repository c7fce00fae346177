"""The guard on arms that take angles or velocities."""

import numpy as np
import pytest

from benchmarks.arms import MODELS
from guard_node.check.findings import first_to_fix
from guard_node.states import Mode, State
from rigs.cell import Cell
from rigs.profiles import confirmed_draft, write_profile
from rigs.servo_arms import DRIVERS, POSITION, TRAJECTORY, VELOCITY
from tests.helpers import first_only

pytestmark = pytest.mark.slow
FEW_DEGREES = np.radians(6)


def enabled(driver, **arguments):
    return Cell(driver, "none", **arguments).enabled()


def moving(driver, velocity=(0.3, 0.1, 0, 0, 0, 0), **arguments):
    cell = enabled(driver, **arguments)
    cell.policy = lambda state: np.array(velocity)
    cell.run(0.5)
    assert cell.guard.mode is Mode.PASSING and speed(cell) > 0.05
    return cell


def angles(cell):
    return cell.plant.exact_state().position


def speed(cell):
    return np.abs(cell.plant.exact_state().velocity).max()


def furthest(cell):
    """Returns the list that then holds how far any joint has been from where it now is."""
    start, most = angles(cell), [0.0]
    cell.arm.watch = lambda: most.append(np.abs(angles(cell) - start).max())
    return most


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return confirmed_draft(MODELS["desk"], tmp_path_factory.mktemp("desk"))


@pytest.mark.parametrize("driver", [POSITION, TRAJECTORY])
def test_the_first_command_is_where_the_arm_stands_and_none_jumps(driver):
    cell, rng = Cell(driver, "none"), np.random.default_rng(0)
    reported = angles(cell) + 2 * np.pi * np.array(cell.standin.behaviour.turns)
    cell.listen()
    assert not cell.link.sent
    cell.enabled()
    assert cell.link.sent[0][1] == pytest.approx(reported, abs=0.002)
    cell.policy = lambda state: rng.choice([-5, 5], 6)
    for step in (
        lambda: cell.relay.stop("asked"),
        cell.relay.enable,
        lambda: cell.relay.release("asked"),
    ) * 2:
        cell.run(0.3)
        step()
    assert cell.run(1, lambda: not cell.relay.enable())
    cell.run(0.2)
    assert np.abs(np.diff([command for _, command in cell.link.sent], axis=0)).max() < 0.02


@pytest.mark.parametrize("driver", first_only(*DRIVERS))
@pytest.mark.parametrize("task", ["jaco-reach", "jaco-recover"])
def test_hostile_requests_stay_within_the_limits_and_cause_no_stop(driver, task):
    cell, rng, seen = enabled(driver, task=task), np.random.default_rng(1), []
    told, law = [], cell.guard.law
    cell.watch = lambda: (seen.append(cell.plant.exact_state()), told.append(cell.guard.interface._velocity))
    for seconds in [0.05] * 10 + [0.2] * 5 + [3, 3] * (task == "jaco-reach"):
        cell.policy = lambda state, request=rng.choice([-5, 5], 6): request  # noqa: B008
        cell.run(seconds)
    assert cell.guard.mode is Mode.PASSING, cell.guard.reason
    assert 0.9 < max(np.abs(each / law.speed.most).max() for each in told) <= 1
    # A weak joint falls behind, and its own servo then catches up.
    assert 0.5 < max(np.abs(each.velocity / law.speed.most).max() for each in seen) < 1.3
    assert max(law.range.excess(each.position).max() for each in seen) < 0.01
    assert max(law.box.excess(law.arm.watched_points(each.position)[0]) for each in seen) < 0.01


@pytest.mark.parametrize("driver", first_only(*DRIVERS))
def test_the_hand_stops_at_its_clearance_to_the_box(driver, tmp_path):
    cell = enabled(driver, robot=write_profile(tmp_path, safety={"box_low": [-0.8, -0.8, 0.15]}))
    kinematics, heights = cell.law.arm.kinematics, []
    cell.policy = lambda state: -5 * kinematics.watched_points(state.position)[1][0][2]
    cell.watch = lambda: heights.append(kinematics.hand(angles(cell))[2])
    cell.run(5)
    assert min(heights) == pytest.approx(0.23, abs=0.01) and cell.guard.mode is Mode.PASSING


@pytest.mark.parametrize("driver", first_only(VELOCITY, POSITION, TRAJECTORY, "kinova_velocity"))
@pytest.mark.parametrize("cause", ["requests", "silent", "frozen"])
def test_the_arm_stops_when_requests_or_states_do(driver, cause):
    cell = moving(driver)
    if cause == "requests":
        cell.policy = lambda state: None
    else:
        cell.standin.strike(cause)
    before = angles(cell)
    assert cell.run(0.3 if cause == "frozen" else 0.15, lambda: cell.guard.mode is not Mode.PASSING)
    cell.run(1)
    assert (
        speed(cell) < 0.003 and np.abs(angles(cell) - before).max() < 0.1 and not cell.guard.passes_requests
    )


@pytest.mark.parametrize("driver", first_only(*DRIVERS))
def test_it_stops_for_something_in_the_way_and_does_not_press_on_it(driver):
    cell = moving(driver)
    cell.standin.strike("tight_limit")
    assert cell.run(2, lambda: cell.guard.state is State.HELD)
    assert "joint_1 does not follow its command" in cell.guard.reason
    cell.run(1)
    assert not cell.plant.data.efc_force[cell.plant.data.efc_type == 3].any() and speed(cell) < 0.003
    assert not cell.relay.enable()
    cell.policy, before = lambda state: np.array([-0.3, 0, 0, 0, 0, 0]), angles(cell)
    cell.run(1)
    assert angles(cell)[0] < before[0] - 0.1 and cell.guard.mode is Mode.PASSING


@pytest.mark.parametrize("driver", first_only(*DRIVERS))
def test_it_stops_for_a_seizure_and_then_spares_that_joint(driver):
    cell = moving(driver, (0.3, 0, 0, 0.3, 0, 0))
    cell.standin.seize(["1"])
    assert cell.run(0.6, lambda: cell.guard.state is State.HELD)
    cell.run(1.5)
    assert not cell.relay.enable()
    before = angles(cell)
    cell.run(1)
    assert cell.guard.mode is Mode.PASSING and angles(cell)[3] > before[3] + 0.1
    assert np.ptp([command[0] for _, command in list(cell.link.sent)[-50:]]) == 0
    assert "velocity" in driver or abs(cell.standin.torque[0]) < 0.3 * cell.law.arm.peak_torque[0]


def test_a_hobby_arm_sinks_neither_in_a_hold_nor_when_it_is_enabled_again(desk):
    cell = Cell("lerobot", "none", desk).enabled()
    cell.run(0.5)
    before, command = angles(cell), cell.link.sent[-1][1]
    assert np.abs(command - before).max() > 0.03  # it sags
    for _ in range(3):
        cell.relay.release("asked")
        cell.run(0.5)
        assert not cell.relay.enable()
        cell.run(0.5)
    assert (cell.link.sent[-1][1] == command).all() and angles(cell) == pytest.approx(before, abs=0.015)


def test_it_lets_go_of_an_arm_that_something_else_moves_while_it_holds():
    cell = enabled(POSITION)
    cell.standin.command(cell.link.sent[-1][1] + [0.4, 0, 0, 0, 0, 0], cell.now)
    cell.standin.strike("inactive")
    assert cell.run(1, lambda: cell.guard.mode is Mode.HALTED) and "something moved it" in cell.guard.reason
    cell.run(0.5)
    cell.standin.strike("best_effort")  # any harmless one
    most = furthest(cell)
    assert not cell.relay.enable()
    cell.run(0.5)
    assert max(most) < 0.005


@pytest.mark.parametrize(
    ("driver", "fault", "cause", "angle"),
    [
        (VELOCITY, "wrong_order", "joint_3 turns when j2n6s300_joint_1 is told to", FEW_DEGREES),
        (
            POSITION,
            "wrong_order",
            "joints as j2n6s300_joint_3, j2n6s300_joint_2, j2n6s300_joint_1,",
            FEW_DEGREES,
        ),
        (POSITION, "takes_degrees", "takes degrees", FEW_DEGREES),
        (VELOCITY, "takes_degrees", "or it takes degrees", FEW_DEGREES),
        (POSITION, "all_in_degrees", "looks like degrees", 0.001),
        (TRAJECTORY, "inactive", "Activate the controller", 0.001),
        (VELOCITY, "inactive", "ignores velocity commands", 0.001),
        (VELOCITY, "reversed_joint", "joint_1 turns against its command", FEW_DEGREES),
    ],
)
def test_a_wrong_driver_fails_the_check_with_the_cause_though_it_lists_no_joints(driver, fault, cause, angle):
    cell = Cell(driver, "none", fault=fault)
    most = furthest(cell)
    assert cause in first_to_fix(cell.check())
    cell.run(1)
    assert max(most) < angle and speed(cell) < 0.003 and cell.relay.enable()


def test_a_driver_that_takes_degrees_is_caught_though_its_order_is_right():
    cell = Cell(TRAJECTORY, "none", fault="takes_degrees")
    cell.link.knows_order, most = True, furthest(cell)
    assert "takes degrees" in first_to_fix(cell.check())
    cell.run(1)
    assert max(most) < FEW_DEGREES and speed(cell) < 0.003


def test_the_check_finds_a_seized_joint_and_measures_the_response():
    cell = Cell(POSITION, None, task="jaco-recover", faults="[{kind: seized, joint: 4, size: 0.1}]").enabled()
    event = cell.seen("guard")[-1]
    assert event["held"] == [4] and event["response"] == {"delay": pytest.approx(0.085, abs=0.02), "pace": 1}
