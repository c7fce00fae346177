"""Short versions of benchmarks/learning.py, on seeds that it does not use."""

import numpy as np
import pytest

from armscout.training import rollouts
from tests.benchmarks.floors import fixed_policy_floor, learning_floor
from tests.helpers import new_run


def trained_run(**settings):
    run = new_run(**settings)
    list(rollouts.train(run))
    return run


def rate(records):
    return np.mean([record.success for record in records])


@pytest.mark.parametrize(
    ("locked", "free"), [("3,4,5,6", "1+2"), pytest.param("1,3,4,6", "2+5", marks=pytest.mark.release)]
)
@pytest.mark.slow
def test_emuq_reaches_unseen_targets_far_above_chance(locked, free):
    run = trained_run(seed=200, locked=locked)
    assert rate(rollouts.evaluate(run, 40, 200)) >= learning_floor(
        "reach", f"free {free}, 20 episodes", "emuq", 40
    )
    assert rate(rollouts.evaluate_chance(run, 40, 200)) < 0.6


@pytest.mark.release
def test_emuq_explores_more_than_random_torques_with_weak_motors():
    def coverage(agent):
        runs = [
            trained_run(agent=agent, task="jaco-reach-weak", episodes=10, seed=s) for s in (200, 201, 202)
        ]
        return np.mean([len(run.progress.visited_cells) for run in runs])

    assert coverage("emuq") > 2 * coverage("random")


@pytest.mark.parametrize("agent", ["emuq", "emuq-paper"])
@pytest.mark.slow
def test_the_mountain_car_finds_its_goal(agent):
    assert trained_run(agent=agent, task="mountain-car", episodes=15, seed=200).progress.first_goal_episode


@pytest.mark.parametrize("knows_damage", [False, True])
@pytest.mark.slow
def test_the_jacobian_baseline_is_a_real_competitor(knows_damage):
    method = "jacobian, told of the damage" if knows_damage else "jacobian, believing the arm healthy"
    floor = fixed_policy_floor("reach", "free 1+2, 20 episodes", method, 20)
    assert rate(rollouts.evaluate(new_run(agent="jacobian", knows_damage=knows_damage), 20, 200)) >= floor


@pytest.mark.slow
def test_evaluation_never_draws_a_training_target():
    run = new_run(agent="random", episodes=5)
    goals = [tuple(record.goal) for record in (*rollouts.train(run), *rollouts.evaluate(run, 5, 0))]
    assert len(set(goals)) == 10
