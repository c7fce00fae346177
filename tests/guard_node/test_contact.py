import numpy as np
import pytest

from guard_node.states import Mode
from rigs.cell import Cell
from rigs.contacts import into_a_ball, onto_the_table, under_random_torques

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("task", "speed"),
    [
        ("jaco-reach", 0.1),
        pytest.param("jaco-reach", 0.03, marks=pytest.mark.release),
        pytest.param("jaco-recover", 0.03, marks=pytest.mark.release),
    ],
)
def test_an_arm_that_meets_something_unlisted_backs_away_and_stops(tmp_path, task, speed):
    cell, met = into_a_ball(task, speed, 1003, tmp_path)
    assert met["touches"] == 1 and met["force_n"] < 60 and met["seconds"] < 0.5
    assert cell.guard.mode is Mode.HOLDING and cell.guard.reason.startswith("contact: j2n6s300_joint_")


@pytest.mark.parametrize(("task", "noticer"), [("jaco-recover", "stopped"), ("jaco-push", "servo_noticed")])
def test_fingers_do_not_lean_on_the_table_under_a_wrong_model(tmp_path, task, noticer):
    met = onto_the_table(task, 1001, tmp_path)[1]
    assert met["touches"] and met["force_n"] < 60 and met["seconds"] < 0.5 and met[noticer]


def test_a_joint_that_seizes_at_speed_has_met_nothing():
    cell = Cell().enabled()
    cell.policy = lambda arm: np.array([8.0, 0, 0, 0, 0, 0])
    cell.run(0.6)
    cell.standin.seize(["1"])
    cell.run(2)
    assert cell.guard.mode is Mode.PASSING and cell.applied[0] == 8


@pytest.mark.parametrize("task", ["jaco-reach", pytest.param("jaco-recover", marks=pytest.mark.release)])
def test_random_torques_in_free_space_stop_nothing(tmp_path, task):
    assert under_random_torques(task, 15, 1001, tmp_path) == {"touched": 0, "stopped": 0}
