import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.registry import load_arm_task
from guard_node.gates.simulator import is_only_simulator
from guard_node.guard import Guard
from guard_node.link import Subscriber
from guard_node.states import Mode
from rigs.profiles import write_profile
from sim.plants.plant import Plant

PUSH = np.array([5.0, 0, 0, 0, 0, 0])


class Cell:
    def __init__(self, task):
        self.guard, self.plant, self.now = Guard(task.law), Plant(task), 0.0
        self.guard.enable()

    def tick(self, count, request=None):
        for _ in range(count):
            arm = self.plant.state()
            self.guard.take_state(arm, self.now)
            if request is not None:
                self.guard.take_request(arm.stamp, request, self.now)
            torque = self.guard.command(self.now)
            self.plant.step(torque)
            self.now += 0.02
        return torque


@pytest.fixture
def moving(task):
    cell = Cell(task)
    assert cell.tick(20, PUSH) == pytest.approx(PUSH, abs=1e-4)
    assert cell.guard.mode is Mode.PASSING
    return cell


def test_a_disabled_guard_sends_nothing(task):
    guard = Guard(task.law)
    guard.take_state(ArmState(1, task.home, np.zeros(6)), 0)
    guard.take_request(1, PUSH, 0)
    assert guard.command(0) is None


def test_a_stale_request_is_cut_and_the_arm_brakes_then_holds(moving):
    assert moving.tick(4)[0] < 0
    assert moving.guard.mode is Mode.HOLDING and "stale request" in moving.guard.reason
    moving.tick(50)
    held = moving.plant.state().position
    moving.plant.data.qfrc_applied[0] = 5  # someone leans on it
    moving.tick(100)
    assert moving.plant.state().position == pytest.approx(held, abs=0.03)


def test_a_request_that_answers_an_old_state_is_stale_however_new(moving):
    moving.guard.take_request(0, PUSH, moving.now)
    assert moving.guard.command(moving.now)[0] < 0


def test_the_watchdog_fires_without_any_message(moving):
    assert not moving.guard.is_overdue(moving.now)
    assert moving.guard.is_overdue(moving.now + 0.06)


def test_stale_states_get_zero_torque_even_with_fresh_requests(moving):
    later = moving.now + 0.2
    moving.guard.take_state(moving.guard.joint_state, later)  # the same stamp again
    moving.guard.take_request(moving.guard.joint_state.stamp, PUSH, later)
    assert not moving.guard.command(later).any()
    assert moving.guard.mode is Mode.HALTED


def test_a_malformed_request_cancels_the_last_good_one(moving):
    moving.guard.refuse_request("NaN")
    assert moving.tick(1)[0] < 0
    moving.tick(5, PUSH)
    assert (moving.guard.mode, moving.guard.reason) == (Mode.HOLDING, "malformed request: NaN")


def test_a_late_request_only_brakes_but_a_lasting_silence_latches(moving):
    moving.tick(10)
    assert moving.guard.mode is Mode.HOLDING
    assert moving.tick(3, PUSH) == pytest.approx(PUSH, abs=1e-4)
    moving.tick(35)
    moving.tick(3, PUSH)
    assert "stale request" in moving.guard.reason and not moving.guard.passes_requests


def test_the_first_reason_stays_unless_a_halt_follows(moving):
    moving.guard.hold("first")
    moving.guard.hold("second")
    moving.tick(1, PUSH)
    assert moving.guard.reason == "first"
    moving.guard.halt("third")
    assert not moving.tick(1, PUSH).any() and moving.guard.reason == "third"


def test_a_stop_lasts_until_enabled_again(moving):
    moving.guard.hold("asked to")
    moving.tick(50, PUSH)
    assert moving.guard.reason == "asked to" and not moving.guard.passes_requests
    assert abs(moving.plant.state().velocity[0]) < 0.01
    moving.guard.enable()
    assert moving.tick(2, PUSH) == pytest.approx(PUSH, abs=1e-4)


def test_a_burst_of_requests_does_not_beat_the_rate_limit(moving):
    for _ in range(5):
        moving.guard.take_request(moving.guard.joint_state.stamp, -6 * PUSH, moving.now)
        assert moving.guard.command(moving.now)[0] == pytest.approx(5 - 400 * 0.02)


@pytest.mark.parametrize(
    ("subscribers", "expected"),
    [
        (["sim_node"], True),
        (["sim_node", "rosbag2_recorder", "_ros2cli_412"], True),
        (["sim_node", "effort_controller"], False),
        (["sim_node", "_NODE_NAME_UNKNOWN_"], False),
        (["rosbag2_recorder"], False),
        ([], False),
    ],
)
def test_it_enables_itself_only_for_the_simulator(subscribers, expected):
    assert is_only_simulator([Subscriber(name, b"") for name in subscribers]) == expected


def found_at(task, offsets):
    cell = Cell(task)
    cell.plant = Plant(load_arm_task(TaskConfig(locked="none")))
    cell.plant.data.qpos[:] += offsets
    return cell, cell.plant.state().position


@pytest.mark.parametrize("request_", [None, np.zeros(6)])
@pytest.mark.parametrize(
    ("safety", "offsets"),
    [
        ({}, [1.5, 0, 0, 0, 0, 0]),
        ({}, [0, -0.63, 0, 0, 0, 0]),
        ({}, [0, 0, 0, 0.8, 0, 0]),  # a locked joint
        ({"table_height": 0.4}, [0, 0.5, 0, 0, 0, 0]),
    ],
)
def test_an_arm_that_is_found_beyond_a_limit_is_not_driven_back(tmp_path, safety, offsets, request_):
    cell, found = found_at(load_arm_task(TaskConfig(robot=write_profile(tmp_path, safety=safety))), offsets)
    cell.tick(100, request_)
    assert cell.plant.state().position == pytest.approx(found, abs=1e-4)


def test_an_arm_beyond_its_range_goes_no_further_but_may_be_asked_back(task):
    cell, found = found_at(task, [1.5, 0, 0, 0, 0, 0])
    cell.tick(100, PUSH)
    assert cell.plant.state().position[0] == pytest.approx(found[0], abs=1e-3)
    cell.tick(150, -PUSH)
    assert cell.plant.state().position[0] < task.home[0] + 0.9
    cell.tick(300, PUSH)
    assert cell.plant.state().position[0] == pytest.approx(task.home[0] + 1, abs=0.015)


def pause(cell, seconds):
    cell.guard.note_running(cell.now)
    cell.now += seconds
    cell.guard.note_running(cell.now)


def test_a_guard_that_was_late_reads_the_waiting_states_before_it_judges(moving):
    pause(moving, 0.2)
    moving.guard.command(moving.now)
    assert moving.guard.mode is Mode.HOLDING
    assert moving.guard.reason.startswith("the guard itself was late by 200 ms")
    moving.tick(3, PUSH)
    assert moving.guard.mode is Mode.PASSING


def test_being_late_again_and_again_does_not_hide_a_silent_driver(moving):
    for _ in range(4):
        pause(moving, 0.045)
    assert not moving.guard.command(moving.now).any() and moving.guard.mode is Mode.HALTED


def test_a_guard_that_was_away_for_long_stops_the_arm_and_says_why(moving):
    pause(moving, 0.6)
    moving.tick(3, PUSH)
    assert not moving.guard.passes_requests and "guard itself was late by 600 ms" in moving.guard.reason
