"""The validity of configurations, against the simulator and the guard's own measurements."""

from dataclasses import replace

import numpy as np
import pytest

from armscout_core.kinematics.chain import Chain
from armscout_core.robot.calibrated_model import Uncertainty
from armscout_core.robot.faults import Fault
from armscout_core.tasks.registry import task_from_arguments
from armscout_motion.near_home import UNCALIBRATED
from armscout_motion.validity.checker import EXACT_SHAPES, Constraint, StateValidityChecker
from armscout_motion.validity.motion_validator import segment
from armscout_motion.validity.scene import PlanningScene
from rigs.profiles import write_profile
from rigs.touch import BOX
from rigs.true_arm import TrueArm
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


@pytest.mark.slow
def test_an_unseen_offset_of_joint_1_is_allowed_for_beside_an_obstacle_but_not_above_the_table(tmp_path):
    task = task_from_arguments(task="jaco-recover", robot=write_profile(tmp_path, obstacles={"box": BOX}))
    model, scene, truth = task.nominal_model(), PlanningScene(task), TrueArm(make_plant(task))
    unsure = replace(model, uncertainty=replace(model.uncertainty, first_joint=0.26))
    sure, wary = (StateValidityChecker(scene, each, task.cell.work_law) for each in (model, unsure))
    swept = np.linspace([1.6, 4.0, 1.6, 4.3, 1.5, 1.3], [4.8, 4.0, 1.6, 4.3, 1.5, 1.3], 100)
    turned = np.linspace(-0.26, 0.26, 9)[:, None] * np.eye(6)[0]
    may_touch = np.array([any(map(truth.touches, each + turned)) for each in swept])
    assert (sure.clearances(swept).is_valid & may_touch).any()
    is_valid = wary.clearances(swept).is_valid
    assert is_valid[-1] and not (is_valid & may_touch).any()
