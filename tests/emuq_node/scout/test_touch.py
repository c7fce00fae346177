"""`scout` with no camera, through the guard, judged by the simulator's truth."""

import numpy as np
import pytest

from armscout_core.robot.faults import Fault
from rigs.profiles import write_profile
from rigs.servo_arms import POSITION, draw_target, visit
from rigs.touch import BOOK, BOX, TouchCell

pytestmark = pytest.mark.release
OFFSET = "[{{kind: encoder_offset, joint: {}, size: {}}}]".format


def found(cell):
    return {(each.kind, each.joint): each.size for each in cell.scout.model.diagnosis.faults}


def visited(cell):
    """Whether a target is said to be reached, and the m by which the true hand misses it."""
    target = draw_target(cell, np.random.default_rng(0))[0]
    is_reached, hand = visit(cell, target, cell.task.tolerance)
    return is_reached, np.linalg.norm(hand - target.position)


def assert_gentle(cell):
    assert max(cell.forces) < 60 and not (cell.blows or cell.false_touches) and cell.guard.passes_requests


def test_the_table_shows_an_offset_but_no_goal_counts_on_joint_1():
    cell = TouchCell(OFFSET(3, 0.2), 1001, practice_seconds=90).practised()
    assert found(cell) == {("encoder_offset", 3): pytest.approx(0.2, abs=0.02)}
    assert "cannot show an offset of joint 1" in str(cell.scout.model.diagnosis.notes)
    is_reached, miss = visited(cell)
    assert miss < 0.01 and not is_reached
    assert_gentle(cell)


def test_a_box_shows_an_offset_of_joint_1_and_a_spot_check_finds_a_slip(tmp_path):
    cell = TouchCell(OFFSET(1, -0.2), 1000, robot=write_profile(tmp_path, obstacles={"box": BOX})).practised()
    assert found(cell) == {("encoder_offset", 1): pytest.approx(-0.2, abs=0.02)}
    assert visited(cell) == (True, pytest.approx(0, abs=0.01))
    assert cell.spot_check()["fits"] and visited(cell)[0]
    cell.plant.injector.strike(Fault(kind="encoder_offset", joint=3, size=np.radians(2)))
    assert cell.spot_check()["fits"] is False and cell.run(1, lambda: cell.seen("changed"))
    assert_gentle(cell)


@pytest.mark.parametrize(("slip", "event"), [("none", "model_fits"), (OFFSET(2, 0.2), "changed")])
def test_a_stored_model_is_checked_by_touch_before_it_is_used(trained_once, slip, event):
    run = trained_once(task="jaco-recover", sensing="touch", practice_seconds=90, seed=1000)
    cell = TouchCell(slip, 1000, checkpoint=str(run))
    assert cell.run(60, lambda: cell.seen("model_fits") or cell.seen("changed"))
    assert cell.seen(event) and 0 < len(cell.seen("touch")) <= 3
    assert_gentle(cell)


def test_an_arm_that_takes_angles_touches_gently_too():
    options = {"practice_seconds": 150, "feedback_rate": 50, "joint_1_zeroed": True}
    cell = TouchCell(OFFSET(3, 0.15), 1000, POSITION, **options).practised()
    assert visited(cell) == (True, pytest.approx(0, abs=0.01))
    assert_gentle(cell)


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        ("no table", "met no table"),
        ("a table 5 cm higher", "above table_height; set that to 0.05"),
        ("a box 3 cm aside", "from where the profile has it"),
    ],
)
def test_a_cell_that_is_not_as_its_profile_says_stops_with_the_cause(tmp_path, mishap, cause):
    robot = write_profile(tmp_path, obstacles={"box": BOX, "book": BOOK})
    cell = TouchCell("none", 1000, robot=robot).suffer(mishap).practised()
    assert cause in cell.scout.model.diagnosis.problem and not visited(cell)[0]
    assert not cell.false_touches


def test_a_joint_that_seizes_in_mid_descent_is_no_touch():
    cell = TouchCell("none", 1000)
    assert cell.run(60, lambda: cell.scout.sensor.is_pressing)
    cell.run(1)
    cell.plant.injector.strike(Fault(kind="seized", joint=2, size=0, at=cell.now))
    assert cell.run(5, lambda: not cell.scout.sensor.is_pressing) and not cell.seen("touch")
    assert cell.run(20, lambda: not cell.scout.model.is_movable[1]) and not cell.false_touches
