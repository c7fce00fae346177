"""Damage that nobody announced, on a stand-in in simulated time."""

import numpy as np
import pytest

from armscout.commands import learning as commands
from armscout_core.config.settings import Settings
from armscout_core.control.controller import State
from armscout_core.control.joint_test import JointTest
from armscout_core.control.stalls import Stall, StallWatch
from armscout_core.errors import RunError
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.registry import task_from_arguments
from guard_node.states import Mode
from rigs.cell import MOST_FRICTION, Cell

pytestmark = pytest.mark.slow


@pytest.mark.release
def test_it_finds_the_free_joints_and_learns_again_when_one_seizes(tmp_path):
    cell = Cell(locked="none", seized="4,5,6").enabled()
    cell.control(out=str(tmp_path / "run"), episodes=12, eval_episodes=10)
    assert cell.run(60, until=lambda: cell.seen("episode_end"))
    assert cell.run(60, until=lambda: abs(cell.standin.plant.data.qpos[2] - cell.law.home[2]) > 0.2)
    cell.standin.seize(["3", "4", "5", "6"])
    assert cell.run(600, until=lambda: cell.controller.is_ready)
    assert [event["joints"] for event in cell.seen("seized")] == [[4, 5, 6], [3]]
    assert cell.controller.run.config.locked_at == {
        3: pytest.approx(cell.standin.plant.data.qpos[2], abs=0.002)
    }
    assert cell.score() >= 0.8
    scored = commands.evaluate(Settings(), tmp_path / "run" / "locked-3-4-5-6", 10, None)
    assert scored["success_rate"] >= 0.8


@pytest.mark.parametrize("angle", [0.054, -0.054])
def test_a_joint_that_seizes_too_near_home_for_a_hard_push_is_found(tmp_path, angle):
    cell = Cell(locked="4,5,6").enabled()
    cell.standin.plant.data.qpos[2] = cell.law.home[2] + angle
    cell.standin.seize(["3"])
    cell.control(locked="4,5,6", out=str(tmp_path / "run"))
    assert cell.run(40, until=lambda: cell.seen("episode_end"))
    assert [event["joints"] for event in cell.seen("seized")] == [[3]]


def test_an_arm_whose_joints_all_move_but_never_get_home_is_not_tested_for_ever():
    cell = Cell().enabled()
    cell.control(locked="3,4,5,6")
    cell.controller.task.home_tolerance = 0
    assert cell.run(25, until=lambda: cell.controller.state is State.TESTING)
    with pytest.raises(RunError, match="did not get home"):
        cell.run(30)
    assert not cell.seen("seized")


@pytest.mark.release
def test_a_heavy_stiff_arm_is_never_taken_for_a_seized_one():
    cell = Cell(mass_scale=2, friction_scale=MOST_FRICTION).enabled()
    cell.control(locked="3,4,5,6", episodes=12)
    assert cell.run(400, until=lambda: cell.controller.is_ready)
    assert not cell.seen("episode_abandoned")


def test_an_arm_that_left_torque_mode_has_no_seized_joint():
    cell = Cell().enabled()
    cell.control(locked="3,4,5,6")
    cell.run(2)
    cell.standin.strike("leaves_torque_mode")
    cell.run(15)
    assert cell.guard.mode is Mode.HALTED and "not in torque mode" in cell.guard.reason
    cell.guard.enable()
    assert cell.run(30, until=lambda: cell.seen("episode_end"))
    assert not cell.seen("seized")


def test_a_policy_that_is_not_learning_names_the_joint_and_ends(trained):
    cell = Cell().enabled()
    cell.control(checkpoint=str(trained), eval_episodes=10)
    cell.run(1)
    cell.standin.seize(["2"])
    with pytest.raises(RunError, match="needs every free joint"):
        cell.run(60)
    assert cell.seen("seized")[0]["joints"] == [2]


def test_momentum_does_not_make_a_free_joint_look_blocked():
    cell = Cell(mass_scale=2, friction_scale=0.5).enabled()
    cell.policy = lambda arm: np.array([8.0, 8, 0, 0, 0, 0])
    cell.run(1)
    search, found = JointTest(cell.law, lambda: cell.guard.joint_state).find_seized(Stall(0, -1.0)), []

    def requests():
        found.append((yield from search))

    steps = (command.effort for command in requests())
    cell.policy = lambda arm: next(steps, None)
    assert cell.run(20, until=lambda: found) == [[]]


def test_torque_mode_that_is_lost_between_two_trials_does_not_seize_the_second_joint():
    cell = Cell().enabled()
    search = JointTest(cell.law, lambda: cell.guard.joint_state).find_seized(None)

    def policy(_):
        request = next(search).effort
        if abs(request[1]) == cell.law.torque.most[1]:  # joint 1 has moved, and it is joint 2's turn
            cell.standin.strike("leaves_torque_mode")
        return request

    cell.policy = policy
    with pytest.raises(RunError, match="is the arm in torque mode"):
        cell.run(10)


def searched(cell, stall, meanwhile=lambda request: None):
    search, found = JointTest(cell.law, lambda: cell.guard.joint_state).find_seized(stall), []

    def requests():
        found.append((yield from search))

    def policy(_):
        if (request := next(steps, None)) is not None:
            meanwhile(request)
        return request

    steps, cell.policy = (command.effort for command in requests()), policy
    assert cell.run(30, until=lambda: found)
    return found[0]


def test_torque_mode_that_is_lost_for_one_joints_trial_does_not_seize_it():
    cell, pushed = Cell("ros2_control", locked="4,5,6").enabled(), set()

    def lose_it_for_joint_2(request):
        pushed.update(np.flatnonzero(np.abs(request[:3]) == 8))
        cell.standin.set_mode(pushed != {0, 1})

    assert searched(cell, None, lose_it_for_joint_2) == []


def test_a_joint_that_the_law_holds_back_is_not_called_blocked():
    cell = Cell().enabled()
    cell.policy = lambda arm: np.array([0.0, 8, 0, 0, 0, 0])
    cell.run(6)
    cell.standin.seize(["1"])
    assert searched(cell, Stall(1, 1.0)) == [0]


def test_when_the_last_free_joint_seizes_the_message_names_it():
    cell = Cell(locked="1,3,4,5,6").enabled()
    cell.guard.interface._motion = None  # which would halt the arm first
    cell.standin.seize(["2"])
    with pytest.raises(RunError, match=r"all have seized: j2n6s300_joint_2$"):
        searched(cell, Stall(1, 1.0))


def test_a_push_that_the_law_forbids_does_not_confirm_a_seizure():
    cell = Cell("ros2_control", locked="4,5,6").enabled()
    pushed = set()

    def lose_torque_mode_for_joint_2_and_then_forbid_its_way_home(request):
        pushed.update(np.flatnonzero(np.abs(request[:3]) == 8))
        cell.standin.set_mode(pushed != {0, 1})
        if 2 in pushed:
            cell.law.range.lower[1] = cell.law.home[1] = cell.standin.plant.data.qpos[1] - 0.004

    assert searched(cell, None, lose_torque_mode_for_joint_2_and_then_forbid_its_way_home) == []


@pytest.mark.parametrize("joint", [None, 4])
def test_a_fetch_policy_goes_on_without_a_joint_that_seizes_in_motion(tmp_path, joint):
    cell = Cell(None, None, seed=100, task="fetch-push", eval_episodes=8, lockstep=True).control()
    assert cell.run(10, until=lambda: cell.seen("episode_start"))
    cell.run(0.5)
    cell.plant.seize([joint - 1] if joint else [])
    assert cell.run(200, until=lambda: cell.controller.is_ready) and cell.score() >= 0.75
    assert [event["joints"] for event in cell.seen("seized")] == [[joint]] * bool(joint)
    assert len(cell.seen("episode_start")) == 8 + bool(joint) and not list(tmp_path.iterdir())
    task = cell.controller.task
    assert task.arm.kinematics.hand(task.home) == pytest.approx(cell.plant.task.start, abs=0.005)


def test_a_joint_that_ignores_its_velocity_gets_twice_as_long_after_each_suspicion():
    law = task_from_arguments(task="fetch-push").law
    watch, wanted, seconds = StallWatch(law, follows_velocities=True), np.eye(9)[2], []
    for _ in range(3):
        watch.reset()
        states = (ArmState(period * law.arm.period_ns, law.home, 0 * wanted) for period in range(500))
        stalled = next(
            each for each in states if watch.take(each, JointCommand(velocity=wanted, effort=wanted))
        )
        seconds.append(stalled.seconds_since(0))
    assert seconds == pytest.approx([0.28, 0.56, 1.12], abs=0.05)


def test_the_fetch_starts_with_its_hand_in_the_usual_place_after_a_locked_joint_has_crept():
    task = task_from_arguments(task="fetch-push", locked="2")
    start = task.draw_start(np.random.default_rng(0), crept := task.home + 0.02 * np.eye(9)[1])
    assert start[1] == crept[1] and task.arm.kinematics.hand(start) == pytest.approx(task.start, abs=0.001)
