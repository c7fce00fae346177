"""What the nodes do together, in one process. tests/ros/ keeps what only real processes can show."""

import re
import shutil

import numpy as np
import pytest

from armscout.training import rollouts
from armscout_core.goals.results import GoalRequest
from armscout_core.kinematics.poses import HandPose
from armscout_core.learning.checkpoint import load_checkpoint, shipped_policies
from armscout_core.learning.run_folder import RunFolder
from guard_node.states import Mode
from rigs.cell import Cell
from rigs.profiles import corrected_profile

pytestmark = pytest.mark.slow
NO_STATES, RIGID = "no valid joint state", "not in torque mode"


def speed(cell):
    return np.abs(cell.plant.exact_state().velocity).max()


def swinging(driver, folder):
    """Joints 1 and 2 turn back every other second."""
    cell = Cell(driver, robot=corrected_profile(folder, driver)).enabled()
    cell.policy = lambda state: np.array([7.0, 7, 0, 0, 0, 0]) * (1 if cell.now % 4 < 2 else -1)
    assert cell.run(3, until=lambda: speed(cell) > 0.1)
    return cell


@pytest.mark.parametrize(
    ("driver", "fault", "reason"),
    [
        ("ros2_control", "leaves_torque_mode", RIGID),
        ("joint_state", "slow_feedback", f"slowed to|{NO_STATES}"),
        ("gazebo", "silent", NO_STATES),
        ("kinova", "frozen", "frozen"),
        ("ros2_control", "jump", "joint_1 jumped"),
        ("ada", "time_back", "back in time"),
    ],
)
def test_a_fault_in_a_drivers_data_halts_the_arm(tmp_path, driver, fault, reason):
    cell = swinging(driver, tmp_path)
    cell.standin.strike(fault)
    assert cell.run(20, until=lambda: not cell.guard.passes_requests)
    assert cell.guard.mode is Mode.HALTED and re.search(reason, cell.guard.reason), cell.guard.reason
    assert driver == "gazebo" or not cell.standin.torque.any()  # there the guard carries the weight
    assert cell.run(3, until=lambda: speed(cell) < 0.005)


def test_an_arm_that_refuses_torque_mode_after_its_check_is_halted(tmp_path):
    cell = swinging("kinova", tmp_path)
    cell.relay.release("asked to")
    cell.run(2)
    cell.standin.strike("refuses_torque_mode")
    assert not cell.relay.enable()
    assert cell.run(20, until=lambda: not cell.guard.passes_requests)
    assert cell.guard.mode is Mode.HALTED and RIGID in cell.guard.reason


@pytest.mark.parametrize(("driver", "fault"), [("kinova", "whole_turn"), ("ros2_control", "shuffled")])
def test_a_harmless_change_in_a_drivers_data_stops_nothing(tmp_path, driver, fault):
    cell = swinging(driver, tmp_path)
    cell.standin.strike(fault)
    assert not cell.run(1.5, until=lambda: not cell.guard.passes_requests)
    assert cell.run(3, until=lambda: cell.guard.mode is Mode.PASSING and speed(cell) > 0.1)


@pytest.mark.parametrize(
    ("request_", "reason"), [(None, "stale request"), (np.full(6, 1e6), "beyond what .* can give")]
)
def test_the_guard_holds_the_arm_of_a_silent_or_a_wild_controller(tmp_path, request_, reason):
    cell = swinging("ros2_control", tmp_path)
    cell.policy = lambda state: request_
    assert cell.run(2, until=lambda: not cell.guard.passes_requests)
    assert cell.guard.mode is Mode.HOLDING and re.search(reason, cell.guard.reason)
    assert cell.run(3, until=lambda: speed(cell) < 0.005) and cell.standin.in_torque_mode


def test_the_guard_brakes_the_simulated_arm_when_its_controller_dies():
    cell = Cell(None).control()
    assert cell.run(20, until=lambda: speed(cell) > 0.3)
    cell.loop = None
    assert cell.run(1, until=lambda: "stale request" in cell.guard.reason)
    cell.run(1.5)
    assert speed(cell) < 0.01


@pytest.mark.release
def test_on_a_stand_in_it_pushes_and_holds_while_the_camera_is_at_fault():
    cell, goal = (
        Cell("ros2_control", None, task="jaco-push").control().enabled(),
        np.array([-0.02, -0.45, 0.025]),
    )
    assert cell.run(30, until=lambda: cell.seen("ready"))

    def send():
        cell.controller.set_goal(GoalRequest(HandPose(goal), cell.law.arm.base_frame))

    for fault, cause in ("object_lost", "stale"), ("object_jumps", "jumped"):
        send()
        assert cell.run(10, until=lambda: speed(cell) > 0.2)
        cell.standin.strike(fault)
        assert cell.run(2, until=lambda: cause in cell.loop.object_problem)  # noqa: B023
        assert cause in cell.seen("object_pose")[-1]["message"]
        stopped_at = cell.plant.exact_state().position.copy()
        cell.run(1.5)
        assert speed(cell) < 0.03 and np.abs(cell.plant.exact_state().position - stopped_at).max() < 0.1
        cell.standin.strike("none")
        assert cell.run(3, until=lambda: "fresh" in cell.seen("object_pose")[-1]["message"])
    send()
    assert np.linalg.norm(cell.plant.exact_state().tracked.position - goal) > 0.1
    assert cell.run(60, until=lambda: cell.seen("goal_reached"))
    assert np.linalg.norm(cell.plant.exact_state().tracked.position - goal) < 0.055


def test_the_fetch_plays_until_a_goal_comes_and_pushes_the_object_there():
    cell = Cell(None, None, task="fetch-push", autoplay=True).control()
    assert cell.run(30, until=lambda: cell.seen("episode_end"))
    cell.controller.set_goal(GoalRequest(HandPose(np.array([0.7, 0.1, 0.425])), "base_link"))
    assert cell.run(30, until=lambda: cell.seen("goal_reached"))
    cell.run(0.5)
    assert np.linalg.norm(cell.plant.state().tracked.position[:2] - [0.7, 0.1]) < 0.055


def test_a_shipped_policy_behind_the_guard_meets_the_scenes_that_eval_draws():
    cell = Cell(None, None, seed=4, task="fetch-pick-and-place", eval_episodes=8, lockstep=True).control()
    assert cell.run(120, until=lambda: cell.controller.is_ready) and cell.score() >= 7 / 8
    behind_guard, direct = cell.seen("episode_end"), list(rollouts.evaluate(cell.controller.run, 8, seed=4))
    assert [end["goal"] for end in behind_guard] == [record.goal for record in direct]
    gaps = [abs(a["total_reward"] - b.total_reward) for a, b in zip(behind_guard, direct, strict=True)]
    assert np.median(gaps) <= 1  # steps at the goal


def test_a_launch_resumes_a_run_that_train_began(tmp_path, trained):
    out = shutil.copytree(trained, tmp_path / "run")
    cell = Cell(None, out=str(out), resume=True, episodes=21, lockstep=True).control()
    assert cell.run(60, until=lambda: cell.controller.is_ready)
    assert [record.episode for record in RunFolder(out).records()] == list(range(1, 22))


def test_a_shipped_policy_goes_on_learning_behind_the_guard(tmp_path):
    out, budget = tmp_path / "run", {"episodes": 6, "live_steps": 10, "eval_episodes": 4}
    cell = Cell(
        None, None, checkpoint="jaco-reach", learn=True, out=str(out), lockstep=True, **budget
    ).control()
    assert cell.run(300, until=lambda: cell.controller.is_ready)
    records = RunFolder(out).records()
    assert [record.phase for record in records] == ["training"] * 6 + ["evaluation"] * 4
    assert any("value_loss" in record.agent for record in records)
    assert sum(record.success for record in records[6:]) >= 3
    before, after = (load_checkpoint(path).tensors for path in (shipped_policies()["jaco-reach"], out))
    assert 0 < np.abs(after["network.actor.0.weight"] - before["network.actor.0.weight"]).max() < 0.05
