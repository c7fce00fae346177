"""The validity of configurations, against the simulator and the guard's own measurements."""

from dataclasses import replace

import numpy as np
import pytest

from armscout_core.kinematics.chain import Chain
from armscout_core.robot.calibrated_model import Uncertainty
from armscout_core.robot.faults import Fault
from armscout_motion.near_home import UNCALIBRATED
from armscout_motion.validity.checker import EXACT_SHAPES, Constraint, StateValidityChecker
from armscout_motion.validity.motion_validator import segment
from sim.plants.assembly import make_plant


def drawn(checker, count):
    home = checker.scene.task.home
    return np.random.default_rng(0).uniform(*checker.one_turn(home), (count, len(home)))


def test_the_true_arm_can_take_each_valid_configuration_and_few_others(checker, truth):
    configurations = drawn(checker, 200)
    is_valid = checker.clearances(configurations).is_valid
    can_take = np.array([truth.can_take(each) for each in configurations])
    assert can_take[is_valid].all() and not can_take.all()
    assert is_valid[can_take].mean() > 0.9


def test_along_a_path_each_small_gap_between_the_guards_shapes_is_exact(task, checker):
    shapes, small = task.cell.work_law.shapes, 0
    for start, end in drawn(checker, 40).reshape(-1, 2, 6):
        line = segment(start, end)
        exact = np.array([shapes.shapes.distances(each) for each in line]) - shapes.clearance
        gaps = checker.clearances(line).guard_shapes.near
        is_small = np.minimum(exact, gaps) < EXACT_SHAPES
        assert gaps[is_small] == pytest.approx(exact[is_small], abs=1e-6)
        small += is_small.sum()
    assert small > 20


def test_the_gaps_widen_with_the_models_expected_error(task, checker):
    certain = checker.model.uncertainty
    rough = replace(
        checker.model, uncertainty=Uncertainty(np.eye(len(certain.frames)) * 1e-3, certain.offsets)
    )
    slacks = [
        StateValidityChecker(checker.scene, model, task.law, UNCALIBRATED)
        .clearances(task.home[None])
        .slacks[0]
        for model in (checker.model, rough)
    ]
    assert slacks[0][Constraint.BOX] - slacks[1][Constraint.BOX] > 0.05


@pytest.mark.slow
def test_a_bend_that_brings_two_close_links_nearer_does_not_bar_home(checker):
    scene, task, within = checker.scene, checker.scene.task, np.array([0.03])
    bends = [
        Fault(kind="bent_link", joint=4, size=0.4, axis=axis)
        for axis in np.vstack([np.eye(3), -np.eye(3)]).tolist()
    ]
    nearest = np.inf
    for bend in bends:
        chain = Chain(task.links, make_plant(task, faults=[bend]).frame_corrections)
        assert scene.least_gaps(chain, task.home[None], within) == within
        nearest = min(nearest, scene._gaps_at_home(within[0])[scene._is_close].min())
    assert nearest < 0.7 * 0.033  # which is all that the wrist's straight links may lose
