"""Each kind of controller on an arm that takes angles or velocities, through the guard."""

import numpy as np
import pytest

from armscout.training.opening import open_quietly
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint
from benchmarks.arms import MODELS
from rigs.cell import Cell
from rigs.profiles import confirmed_draft
from rigs.servo_arms import (
    POSITION,
    TRAJECTORY,
    VELOCITY,
    draw_target,
    from_either_side,
    practised,
    pushes,
    visit,
)
from tests.helpers import assert_refused, first_only

pytestmark = pytest.mark.slow
OFFSET = "[{kind: encoder_offset, joint: 2, size: 0.15}]"


def found(cell):
    faults = cell.controller.run.agent.calibrated_model.diagnosis.faults
    return {(each.kind, each.joint): each.size for each in faults}


@pytest.mark.parametrize("driver", first_only("kinova_velocity", TRAJECTORY))
def test_scout_names_an_offset_and_then_reaches(driver, tmp_path):
    cell = practised(driver, None, OFFSET, 1000, practice_seconds=30, out=str(tmp_path / "run"))
    rng = np.random.default_rng(0)
    assert found(cell) == {("encoder_offset", 2): pytest.approx(0.15, abs=0.02)}
    target = draw_target(cell, rng)[0]
    assert np.linalg.norm(visit(cell, target, 0.01)[1] - target.position) < 0.01
    assert cell.guard.passes_requests and not cell.contacts
    by_torques = open_quietly(Settings({}), load_checkpoint(tmp_path / "run"))
    assert f"the driver {driver}, which takes no torques" in by_torques.warnings[-1]


@pytest.mark.release
def test_a_hobby_arm_with_offsets_lands_in_one_place_from_either_side(tmp_path):
    faults = "[{kind: encoder_offset, joint: 2, size: 0.12}, {kind: encoder_offset, joint: 3, size: -0.1}]"
    cell, rng = (
        practised("lerobot", confirmed_draft(MODELS["desk"], tmp_path), faults, 1000),
        np.random.default_rng(0),
    )
    assert (
        cell.controller.run.agent.calibrated_model.servos.play.min() > 0.02
    )  # which is over 1 cm at the hand
    target = draw_target(cell, rng)[0]
    (_, first), (_, second) = from_either_side(cell, target, 0.005, 0.04, rng)
    assert np.linalg.norm(first - second) < 0.004 and np.linalg.norm(first - target.position) < 0.01


@pytest.mark.release
def test_emuq_learns_to_reach():
    cell = Cell("kinova_velocity", seed=1000).enabled()
    cell.control(agent="emuq", locked="3,4,5,6", episodes=15, eval_episodes=10, seed=1000)
    assert cell.run(600, lambda: cell.controller.is_ready) and cell.score() >= 0.8


@pytest.mark.release
def test_by_torques_a_loaded_gear_that_sticks_is_not_taken_for_the_table():
    assert pushes("ros2_control", 1007, 1) == (1, "")


@pytest.mark.release
def test_the_shipped_policy_pushes():
    won, reason = pushes(VELOCITY, 1001, 3)
    assert won >= 2 and not reason


def test_eval_refuses_a_model_that_has_practised_without_torques(tmp_path, armscout):
    practised(POSITION, None, "none", 1000, practice_seconds=5, feedback_rate=30, out=str(tmp_path / "run"))
    assert_refused(armscout("eval", "run"), f"practised on the driver {POSITION}")


@pytest.mark.parametrize("policy", [{"checkpoint": "jaco-reach"}, {"agent": "emuq", "actions": "torque"}])
def test_a_policy_that_chooses_torques_is_refused_with_what_to_train(policy):
    with pytest.raises(InputError, match=r"chooses torques, but the driver takes a position.*hand_velocity"):
        Cell(POSITION, None, **policy)
