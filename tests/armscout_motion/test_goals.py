"""A calibrated arm at work behind the guard, judged by the simulator's truth."""

import numpy as np
import pytest
import yaml

from armscout.drafting.command import draft
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.faults import Fault
from rigs import work_trials as trials
from rigs.work import WorkCell
from tests.helpers import OFFSET_AND_WEAK, ROOT

SEIZED_BASE = "[{kind: seized, joint: 1, size: 0}]"
DOWN = np.array([0.0, 0, 1, 0])


def at(*position, orientation=None):
    return HandPose(np.array(position, float), orientation)


LEFT, RIGHT, BEHIND = at(0.35, -0.35, 0.15), at(-0.35, -0.35, 0.15), at(0.1, 0.5, 0.4)


@pytest.fixture
def cell(relearned):
    return WorkCell(OFFSET_AND_WEAK, checkpoint=str(relearned(OFFSET_AND_WEAK))).ready()


def travel(cell, seconds):
    """The most in rad that a joint turns meanwhile."""
    before = cell.plant.exact_state().position.copy()
    cell.run(seconds)
    return np.abs(cell.plant.exact_state().position - before).max()


def test_it_reaches_points_and_poses_far_from_its_practice_and_reports_its_true_error(cell):
    rng = np.random.default_rng(0)
    poses = [cell.truth.pose(cell.truth.draw_angles(rng)) for _ in range(2)]
    for goal in (BEHIND, *poses):
        tried = trials.attempt(cell, goal)
        errors = tried["result"].errors
        assert tried["foretold"] and tried["is_there"], tried
        assert tried["error"] <= errors.position + 4 * errors.expected + 0.001
        assert (errors.orientation is None) == (goal.orientation is None)
    [expected] = cell.controller.run.agent.calibrated_model.expected_errors(cell.state.position[None])
    assert cell.controller.hand_pose().distance_to(cell.true_pose()) < 2.5 * expected < 0.02
    assert not cell.contacts


@pytest.mark.release
def test_it_comes_down_to_three_centimetres_above_the_table_slowly(smooth):
    cell, heights = smooth(OFFSET_AND_WEAK), []
    cell.watch = lambda: heights.append(cell.true_pose().position[2])
    assert (tried := trials.attempt(cell, at(0, -0.5, 0.03)))["is_there"], tried
    sinking = -np.diff(heights) / cell.task.arm.period
    assert sinking[np.array(heights[1:]) < 0.04].max() < 0.1 < sinking.max()
    assert cell.controller.hand_pose().distance_to(cell.true_pose()) < 0.003
    assert not cell.contacts


def test_a_refusal_gives_the_reason_that_was_foretold_and_the_arm_holds(cell):
    before = cell.plant.exact_state().position.copy()
    for goal, words in [
        (at(0, -0.5, 3), "outside the box"),
        (at(0.7, 0.7, 0.9), "out of reach"),
        (at(0, 0, 0.1), "in collision: the arm would touch itself"),
        (
            at(0, -0.6, 0.02, orientation=np.array([1.0, 1, 0, 0])),
            "in collision: the arm would touch the table",
        ),
        (at(0, -0.5, 0.3, orientation=np.zeros(4)), "quaternion is zero"),
        (at(0, -0.5, 0.3, orientation=np.full(4, np.nan)), "quaternion is not finite"),
    ]:
        tried = trials.attempt(cell, goal)
        assert not tried["foretold"] and tried["result"].status == "refused"
        assert words in tried["result"].reason and "damage" not in tried["result"].reason
    assert cell.plant.exact_state().position == pytest.approx(before, abs=0.005)


@pytest.mark.release
def test_with_a_seized_joint_an_orientation_out_of_reach_is_refused_with_the_nearest(smooth):
    cell = smooth(SEIZED_BASE)
    here = cell.true_pose().position
    goal = at(*np.add(here, [0, 0, 0.1]), orientation=np.array([0.5, 0.5, 0.5, -0.5]))
    refusal = cell.reach(goal)
    assert refusal.status == "refused" and cell.true_pose().position == pytest.approx(here, abs=0.002)
    assert f"is {np.degrees(refusal.errors.orientation):.1f}° off" in refusal.reason
    nearest = HandPose(goal.position, np.roll(refusal.nearest_orientation, 1))
    assert nearest.angle_to(goal) == pytest.approx(refusal.errors.orientation)
    assert trials.attempt(cell, nearest)["is_there"]
    result, hand = cell.reach(goal, orientation_tolerance=refusal.errors.orientation + 0.1), cell.true_pose()
    assert result.status == "reached" and hand.distance_to(goal) < 0.01
    assert result.errors.orientation == pytest.approx(hand.angle_to(goal), abs=0.02)
    sideways = at(*(0.6 * np.array([-here[1], here[0]]) / np.hypot(*here[:2])), 0.4)
    assert cell.reach(sideways).reason == "it is out of reach through damage: j2n6s300_joint_1 cannot move"


def test_every_goal_gets_one_result(cell):
    replaced = cell.send(BEHIND, may_stream=False)
    cell.run(1)
    twice = cell.send(LEFT), cell.send(LEFT)
    cell.result_of(twice[1])
    again = cell.send(LEFT)
    cell.result_of(again, seconds=0.1)

    cancelled = cell.send(RIGHT, may_stream=False)
    cell.run(1)
    assert cell.controller.cancel() and not cell.controller.cancel()
    cell.run(1.5)
    assert travel(cell, 1) < 0.005 and cell.true_pose().distance_to(RIGHT) > 0.1

    stopped = cell.send(BEHIND, may_stream=False)
    cell.run(1)
    cell.guard.disable("disabled")
    cell.run(1)
    with pytest.raises(InputError, match="Send the goal again"):
        cell.send(LEFT)
    cell.guard.enable()
    cell.run(2)
    assert travel(cell, 1) < 0.005

    results = replaced, *twice, again, cancelled, stopped
    assert [[each.status for each in result] for result in results] == [
        ["replaced"], ["reached"], ["reached"], ["reached"], ["cancelled"], ["stopped"]
    ]  # fmt: skip
    assert trials.attempt(cell, RIGHT)["is_there"] and not cell.contacts


def test_a_noisy_stream_is_followed_as_one_motion_and_each_reading_is_answered(cell):
    errors, results = trials.circle_errors(cell, np.array([0, -0.45, 0.35]), [0, 0, 1], 0.4, noise=0.001)
    assert errors.max() < 0.01 and len(cell.seen("episode_start")) == 2  # to its start, and round
    assert cell.result_of(results[-1]).status == "reached"
    assert {len(result) for result in results} == {1}


@pytest.mark.release
def test_a_slowed_guard_makes_it_slower_and_no_less_exact(relearned, cell):
    slowed = WorkCell(OFFSET_AND_WEAK, speed_share=0.4, checkpoint=str(relearned(OFFSET_AND_WEAK))).ready()
    quick, slow = trials.attempt(cell, BEHIND), trials.attempt(slowed, BEHIND)
    assert slow["is_there"] and slow["seconds"] > 1.5 * quick["seconds"]


@pytest.mark.release
def test_after_a_new_fault_far_from_home_it_stops_the_goal_relearns_and_works_again(cell):
    cell.reach(BEHIND)
    results = cell.send(LEFT)
    cell.run(0.5)
    cell.plant.injector.strike(Fault(kind="seized", joint=4, size=0, at=cell.now))
    assert cell.result_of(results).status == "stopped"
    assert trials.attempt(cell, RIGHT)["is_there"], cell.events[-5:]
    assert len(cell.seen("changed")) == 1 and not cell.contacts


@pytest.mark.release
def test_it_goes_round_an_obstacle_of_the_profile_and_names_it(tmp_path):
    profile = yaml.safe_load((ROOT / "config/robots/jaco.yaml").read_text())
    profile["obstacles"] = {"wall": {"low": [0.3, -0.03, 0], "high": [0.8, 0.03, 0.45]}}
    (tmp_path / "arm.yaml").write_text(yaml.safe_dump(profile))
    cell = WorkCell(OFFSET_AND_WEAK, robot=str(tmp_path / "arm.yaml"), practice_seconds=20).ready()
    for side in (-0.2, 0.2):
        assert trials.attempt(cell, at(0.5, side, 0.15))["is_there"]
    assert "inside the obstacle 'wall'" in trials.attempt(cell, at(0.5, 0, 0.3))["result"].reason
    assert "would touch the obstacle 'wall'" in cell.reach(at(0.5, 0.031, 0.2, orientation=DOWN)).reason
    assert not cell.contacts


@pytest.mark.release
def test_another_arm_works_too_and_blames_the_end_of_a_range_truly(tmp_path):
    draft(str(ROOT / "docs/examples/desk_arm/urdf/desk_arm.urdf"), tmp_path / "desk.yaml", None, None)
    cell = WorkCell(task="recover", robot=str(tmp_path / "desk.yaml"), practice_seconds=20).ready()
    behind, folded = (
        HandPose(cell.truth.pose(np.array([2.5, 0.5, elbow])).position) for elbow in (0.1, 0.99)
    )
    assert trials.attempt(cell, behind)["is_there"]
    reason = "it is outside the guard's limits: elbow would come too near the end of its range"
    assert cell.reach(folded).reason == reason
