"""The guard node's own wiring, on a stand-in in simulated time."""

import numpy as np
import pytest

from guard_node.link import Subscriber
from guard_node.states import TRANSITIONS, State, Trigger
from rigs.cell import Cell
from tests.helpers import ROOT

pytestmark = pytest.mark.slow  # each runs the whole check first


@pytest.fixture
def moving():
    cell = Cell().enabled()
    cell.policy = lambda state: np.array([6.0, 0, 0, 0, 0, 0])
    cell.run(0.5)
    assert cell.standin.plant.data.qvel[0] > 0.1
    return cell


def last_message(cell):
    return cell.seen("guard")[-1]["message"]


def test_the_manuals_table_of_transitions_is_the_guards():
    lines = (ROOT / "docs" / "safety.md").read_text().split("| State | `check` |")[1].split("\n\n")[0]
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines.splitlines()[2:]]
    documented = {
        State(state): {trigger: State(new) for trigger, new in zip(Trigger, cells, strict=True) if new}
        for state, *cells in rows
    }
    assert documented == TRANSITIONS


def test_it_brakes_before_it_lets_go(moving):
    moving.relay.release("asked to")
    assert moving.guard.state is State.RELEASING and moving.standin.in_torque_mode
    assert moving.run(1, until=lambda: moving.guard.state is State.DISABLED)
    assert abs(moving.standin.plant.data.qvel[0]) < 0.03 and not moving.standin.in_torque_mode
    assert last_message(moving) == "disabled: asked to"


def test_it_lets_go_at_once_if_the_feedback_fails_while_it_brakes(moving):
    moving.relay.release("asked to")
    moving.standin.strike("jump")
    moving.run(0.06)
    assert last_message(moving) == "disabled: asked to" and not moving.standin.in_torque_mode


def test_an_exiting_guard_cannot_be_enabled(moving):
    moving.relay.begin_exit()
    assert moving.relay.enable() == "the guard is shutting down"


def test_a_second_commander_halts_it(moving):
    moving.link.commanders = 2
    moving.run(0.15)
    assert last_message(moving).startswith("halted: a second node") and not moving.standin.in_torque_mode


def test_a_restarted_driver_needs_a_new_check_but_a_recorder_does_not(moving):
    moving.link.drivers.append(Subscriber("rosbag2_recorder", b"2"))
    moving.run(0.15)
    assert moving.guard.passes_requests
    moving.link.drivers[0] = Subscriber("standin_node", b"3")
    moving.run(0.15)
    assert moving.guard.state is State.HALTED and "run armscout check" in moving.relay.enable()


def test_an_unanswered_request_for_torque_mode_halts_it_and_an_unanswered_stop_is_reported(moving):
    moving.link.unanswered_for = lambda now: 1.1
    moving.run(0.02)
    assert last_message(moving).startswith("halted: the driver does not answer the request for torque mode")
    assert "Press its emergency stop" in moving.seen("unanswered_stop")[0]["message"]
    moving.link.unanswered_for = lambda now: 0
    moving.run(0.02)
    assert len(moving.seen("answered_stop")) == 1


def test_a_joint_that_turns_the_other_way_halts_it_and_needs_a_new_check(moving):
    moving.standin.strike("reversed_joint")
    assert moving.run(10, until=lambda: moving.guard.state is State.HALTED)
    assert "joint_1 ran away" in last_message(moving) and "run armscout check" in moving.relay.enable()


def test_a_limit_that_is_tighter_than_the_models_is_named():
    cell = Cell().enabled()
    cell.control(locked="3,4,5,6")
    cell.standin.strike("tight_limit")
    assert cell.run(60, until=lambda: not cell.guard.passes_requests)
    assert "joint_1 met something" in cell.guard.reason and cell.guard.drives


def test_the_backstop_is_armed_only_while_a_torque_may_be_on():
    cell, armed = Cell(), []
    cell.backstop.beat = lambda now, is_armed: armed.append(is_armed)
    cell.listen()
    assert not any(armed)
    cell.enabled().run(0.1)
    assert armed[-1]
    cell.guard.halt("asked to")
    cell.run(0.06)
    assert armed[-1] and not cell.standin.in_torque_mode  # the first stops may be lost
    cell.run(0.15)
    assert not armed[-1]


def test_a_guard_that_was_late_takes_the_arm_back_from_its_backstop(moving):
    moving.link.stop()
    moving.now += 0.15
    stops = iter([True])
    moving.backstop.take_stop = lambda now: next(stops, False)
    moving.run(0.5)
    assert moving.seen("backstop") and moving.guard.passes_requests
    assert moving.standin.plant.data.qvel[0] > 0.1
