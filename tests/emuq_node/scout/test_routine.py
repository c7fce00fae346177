"""A controller, the guard and a stand-in on `jaco-recover`, in simulated time."""

import numpy as np
import pytest

from armscout_core.robot.faults import Fault
from rigs.cell import Cell
from tests.helpers import first_only

pytestmark = pytest.mark.slow
OFFSET = "[{kind: encoder_offset, joint: 2, size: 0.2}]"


def practising(faults=OFFSET, sensing="reward", seconds=25, **parameters):
    cell = Cell("ros2_control", None, task="jaco-recover", faults=faults, sensing=sensing).enabled()
    cell.control(task="jaco-recover", sensing=sensing, practice_seconds=seconds, **parameters)
    return cell


def diagnosis_of(cell, number=1):
    assert cell.run(90, until=lambda: len(cell.seen("diagnosis")) == number), cell.events[-3:]
    return cell.seen("diagnosis")[-1]


def named(diagnosis):
    return {(fault["kind"], fault.get("joint")): fault["size"] for fault in diagnosis["diagnosis"]}


def assert_finds_the_offset(cell, number=1):
    diagnosis = diagnosis_of(cell, number)
    # A tilt of the camera looks much the same, so a short practice leaves a degree of doubt.
    assert named(diagnosis) == {("encoder_offset", 2): pytest.approx(0.2, abs=0.02)}
    assert diagnosis["diagnosis_problem"] is None


def travel(cell, seconds):
    """The most in rad that a joint turns meanwhile."""
    before = cell.standin.plant.exact_state().position.copy()
    cell.run(seconds)
    return np.abs(cell.standin.plant.exact_state().position - before).max()


def stuck_at_first():
    first = []
    return lambda values: first.append(values) or first[0]


@pytest.mark.release
@pytest.mark.parametrize(
    ("sensing", "spoil", "words"),
    [
        *first_only(
            ("reward", lambda: lambda _: None, "at_goal is silent"),
            ("reward", lambda: lambda _: [0], "at_goal is stuck at 0"),
            ("reward", lambda: lambda _: [1], "at_goal is stuck: it is 1"),
            ("reward", lambda: lambda _: [7], "must be 0 or 1"),
        ),
        *first_only(
            ("tracker", lambda: lambda _: None, "tracked_hand is silent"),
            ("tracker", stuck_at_first, "tracked_hand is stuck"),
            ("tracker", lambda: lambda values: values * np.nan, "tracked_hand is not finite"),
            ("tracker", lambda: lambda values: values * 1000, "give it in metres"),
        ),
    ],
)
def test_a_bad_signal_holds_the_arm_and_is_named_and_practice_goes_on_when_it_is_back(sensing, spoil, words):
    cell = practising(sensing=sensing, seconds=40 if sensing == "reward" else 20)
    cell.run(6)
    cell.spoil, sound = spoil(), cell.spoil
    assert cell.run(25, until=lambda: cell.seen("hand_signal")), cell.events[-3:]
    assert words in cell.seen("hand_signal")[0]["message"]
    cell.run(1)
    assert travel(cell, 3) < 0.005
    cell.spoil = sound
    assert_finds_the_offset(cell)
    assert "is back" in cell.seen("hand_signal")[-1]["message"]


@pytest.mark.release
def test_a_hidden_marker_and_stray_readings_do_not_spoil_the_model():
    cell, rng = practising(sensing="tracker"), np.random.default_rng(0)

    def spoil(values):
        is_hidden = cell.now % 5 < 1.5
        return None if is_hidden else values + (rng.random() < 0.1) * rng.normal(0, 0.3, 3)

    cell.spoil = spoil
    assert_finds_the_offset(cell)


def test_without_any_reward_it_claims_neither_health_nor_success():
    cell = practising(seconds=15, eval_episodes=2)
    cell.spoil = lambda _: [0]
    diagnosis = diagnosis_of(cell)
    assert diagnosis["diagnosis"] is None and "no reward was found" in diagnosis["diagnosis_problem"]
    assert cell.run(60, until=lambda: cell.seen("ready"))
    assert cell.score() == 0


@pytest.mark.parametrize(
    "fault",
    [Fault(kind="seized", joint=1, size=0, at=1), Fault(kind="payload", size=0.5, at=1)],
    ids=lambda fault: fault.kind,
)
@pytest.mark.release
def test_a_new_fault_is_noticed_at_work_and_practised_for(fault):
    cell = practising("none", eval_episodes=100)
    assert diagnosis_of(cell)["diagnosis"] == []
    cell.run(10)
    assert not cell.seen("changed")
    cell.standin.plant.injector.strike(fault)
    assert cell.run(10, until=lambda: cell.seen("changed"))
    assert list(named(diagnosis_of(cell, 2))) == [(fault.kind, fault.joint)]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    out = tmp_path_factory.mktemp("stored") / "run"
    cell = practising(seconds=40, out=str(out))
    assert cell.run(60, until=lambda: cell.seen("ready"))
    return str(out)


@pytest.mark.release
@pytest.mark.parametrize(
    ("faults", "change"),
    [
        (OFFSET, None),
        ("none", "from where the model has it"),
        (OFFSET.replace("]", ", {kind: gain, joint: 3, size: 0.5}]"), "joint_3 no longer moves"),
    ],
    ids=["the same arm", "a mended encoder", "a weaker motor"],
)
def test_a_checkpoint_needs_no_practice_unless_the_arm_has_changed(stored, faults, change):
    cell = Cell("ros2_control", None, task="jaco-recover", faults=faults).enabled()
    cell.control(checkpoint=stored)
    assert cell.run(20, until=lambda: cell.seen("ready") or cell.seen("changed"))
    if change:
        assert change in cell.seen("changed")[0]["message"] and not cell.seen("ready")
    else:
        assert cell.seen("model_fits") and not cell.seen("episode_start")
        assert_finds_the_offset(cell)


def test_the_check_finds_a_wrong_velocity_scale_beside_a_reversed_joint():
    cell = Cell("ada", None, task="jaco-recover", faults="[{kind: gain, joint: 5, size: -1}]")
    assert sum("velocity_scale" in str(finding) for finding in cell.check()) == 6
    cell.gate.confirm_reversed()
    assert cell.relay.enable()  # its objection
