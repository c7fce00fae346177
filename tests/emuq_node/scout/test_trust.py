"""`reached` is a promise: the hand's signal confirms it, and a model in doubt moves nothing."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.special import chndtr

from armscout.commands.learning import train
from armscout_core.config.settings import Settings
from armscout_core.goals.results import Errors
from armscout_core.kinematics.poses import Tolerance
from armscout_core.robot.faults import Fault
from rigs import work_trials as trials
from rigs.work import WorkCell
from tests.armscout_motion.test_goals import LEFT, RIGHT, at, travel
from tests.helpers import OFFSET_AND_WEAK, first_only

LOW = at(0.1, -0.5, 0.06)


def stored(relearned, signals, faults=OFFSET_AND_WEAK, **parameters):
    """An arm with these faults, under the checkpoint of one with `OFFSET_AND_WEAK`."""
    cell = WorkCell(faults, checkpoint=str(relearned(OFFSET_AND_WEAK)), **parameters)
    cell.signals = signals
    return cell


def slip(cell, size, joint=1):
    cell.plant.injector.strike(Fault(kind="encoder_offset", joint=joint, size=size, at=cell.now))


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        (Errors(0.0059, margin=0.004), ""),
        (Errors(0.0061, margin=0.004), "may be up to 10.1 mm off"),
        (Errors(0.0101), "no nearer than 10.1 mm"),
        (Errors(0.001, np.radians(3.1)), "turned by 3.1°"),
    ],
)
def test_a_result_allows_for_its_own_expected_error_and_for_the_orientation(errors, words):
    excess = errors.excess(Tolerance(0.01))
    assert words in excess and bool(excess) == bool(words)


@pytest.mark.parametrize(("miss", "doubtful"), [(0.0, 1), (0.0, 3), (0.004, 1), (0.004, 3)])
def test_the_margin_holds_the_true_hand_in_98_of_100_whatever_the_shape_of_its_error(miss, doubtful):
    """An error of 3 mm RMS lies along one direction, as from a camera's pose, or in all three."""
    axes, deviation = Rotation.from_rotvec([0.3, 1, -0.5]).as_matrix()[:, :doubtful], 0.003 / doubtful**0.5
    errors = Errors.of(at(*miss * axes[:, 0]), deviation**2 * axes @ axes.T, at(0, 0, 0))
    bound = (errors.position + errors.margin) / deviation
    assert chndtr(bound**2, doubtful, (miss / deviation) ** 2) == pytest.approx(0.98, abs=0.003)
    assert (errors.position, errors.expected) == pytest.approx((miss, 0.003))


@pytest.mark.parametrize("signal", ["tracker", "reward"])
def test_either_signal_confirms_a_goal_and_a_slip_under_way_stops_the_arm(relearned, signal):
    cell = stored(relearned, [signal]).ready()
    tried = trials.attempt(cell, LEFT)
    errors = tried["result"].errors
    assert tried["is_there"] and errors.is_measured and tried["result"].reason == ""
    assert errors.position == pytest.approx(tried["error"], abs=2.5 * errors.expected)

    results = cell.send(RIGHT)
    cell.run(1)
    slip(cell, 0.2)
    result = cell.result_of(results, seconds=1.5)
    assert result.status == "stopped" and "from where the model has it" in result.reason


@pytest.mark.parametrize("signal", ["tracker", "reward"])
def test_a_small_slip_at_rest_is_never_answered_as_reached(relearned, signal):
    cell = stored(relearned, [signal]).ready()
    assert cell.reach(LEFT).status == "reached"
    slip(cell, 0.04)  # 2 cm there
    assert cell.reach(LEFT).status == "stopped"


@pytest.mark.release
@pytest.mark.parametrize("joint", first_only(3, 1))
def test_after_a_slip_near_the_table_it_relearns_without_a_contact(relearned, joint):
    """A camera whose pose is only stated cannot show joint 1's new zero well enough for a promise."""
    cell = stored(relearned, ["tracker"]).ready()
    assert cell.reach(LOW).status == "reached"
    slip(cell, 0.15, joint)
    assert cell.run(1, lambda: cell.seen("changed"))
    tried = trials.attempt(cell, RIGHT)
    assert tried["is_there"] if joint > 1 else "may be up to" in tried["result"].reason, tried
    assert cell.reach(LEFT, tolerance=0.03).status == "reached" and cell.true_pose().distance_to(LEFT) < 0.02
    assert not cell.contacts


def test_a_marker_that_is_hidden_at_the_goal_leaves_the_result_unconfirmed(relearned):
    cell = stored(relearned, ["tracker"]).ready()
    cell.signals = []
    result = cell.reach(LEFT)
    assert (result.status, result.errors.is_measured) == ("reached", False) and "unconfirmed" in result.reason
    tight = cell.reach(RIGHT, tolerance=1.3 * result.errors.expected)  # its 95% bound is 1.6 times or more
    assert tight.status != "reached"


def test_without_a_signal_a_stored_geometry_moves_nothing_until_one_checks_it(relearned):
    cell = stored(relearned, [], faults="[{kind: gain, joint: 3, size: 0.5}]")  # another arm
    assert cell.run(10, lambda: cell.guard.passes_requests)
    cell.run(0.5)
    before = cell.plant.exact_state().position.copy()
    for result in cell.reach(LEFT), cell.preview(LEFT):
        assert result.status == "refused" and "same_arm:=true" in result.reason
    assert cell.plant.exact_state().position == pytest.approx(before, abs=0.005)
    cell.signals = ["tracker"]
    assert cell.run(2, lambda: cell.seen("changed")) and not cell.seen("model_fits")


def test_the_users_word_lets_it_work_without_a_signal_and_each_result_says_so(relearned):
    cell = stored(relearned, [], same_arm=True).ready()
    for result in cell.preview(LEFT), cell.reach(LEFT), cell.reach(LEFT):
        assert result.status == "reached" and "unconfirmed" in result.reason
        assert not result.errors.is_measured


@pytest.mark.slow
def test_an_untrusted_model_moves_nothing_now_or_when_it_is_stored(tmp_path):
    faults = "[{kind: encoder_offset, joint: 2, size: 0.9}]"
    settings = {"task": "jaco-recover", "faults": faults, "practice_seconds": 10}
    assert train(Settings(settings), tmp_path / "run", resume=False)["diagnosis_problem"]
    for parameters in {"sensing": "reward", "practice_seconds": 10}, {"checkpoint": str(tmp_path / "run")}:
        cell = WorkCell(faults, autoplay=True, **parameters).ready()
        cell.run(0.5)
        assert travel(cell, 3) < 0.005
        for result in cell.preview(LEFT), cell.reach(LEFT):
            assert result.status == "refused" and "not to be trusted" in result.reason
        assert travel(cell, 1) < 0.005 and not cell.contacts
