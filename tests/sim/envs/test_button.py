"""`jaco-button`, as an environment and in the cell of a launch."""

import json

import gymnasium
import numpy as np
import pytest

from armscout.environments import env_id
from rigs.cell import Cell


def button_env(seed):
    return gymnasium.make(env_id("jaco-button"), arm_seed=seed).unwrapped


def test_only_the_reward_shows_the_button_and_no_start_is_on_it():
    env, other = button_env(0), button_env(1)
    starts = [env.reset(seed=seed)[0] for seed in range(40)]
    hands = np.array([each["achieved_goal"] for each in starts])
    assert np.linalg.norm(hands - env.button.place, axis=1).min() > 0.05 and np.ptp(hands, axis=0).min() > 0.2
    assert np.linalg.norm(env.button.place - other.button.place) > 0.05
    elsewhere = other.reset(seed=0)[0]
    assert all(np.array_equal(starts[0][key], elsewhere[key]) for key in elsewhere)

    seen, _ = env.reset(seed=0)
    env.button.place[:] = seen["achieved_goal"] + [0.03, 0, 0]
    assert env.step(np.zeros(3))[1:3] == (1, True)
    env.button.place[:] = seen["achieved_goal"] + [0.07, 0, 0]
    assert env.step(np.zeros(3))[1:3] == (0, False)


@pytest.mark.parametrize("driver", [None, "ros2_control_position"])
@pytest.mark.slow
def test_a_launch_has_the_environments_button_and_tells_no_controller(driver):
    cell = Cell(driver, "4,5,6", seed=3, task="jaco-button", features=20)
    assert cell.button.place == pytest.approx(button_env(3).button.place)
    assert "button" not in cell._graph.parameters["emuq_node"]


@pytest.mark.slow
def test_a_start_on_the_button_is_left_for_home():
    first, second = (Cell(None, "4,5,6", task="jaco-button", features=20).control() for _ in range(2))
    assert first.run(20, until=lambda: first.seen("episode_start"))
    assert np.abs(first.state.position - first.law.home).max() > 0.2
    second.button.place[:] = first.plant.true_hand()
    assert second.run(30, until=lambda: second.seen("episode_start"))
    assert np.abs(second.state.position - second.law.home).max() < 0.05 and not second.seen("reward_topic")


@pytest.mark.slow
def test_an_episode_begins_where_the_arm_stops_short_of_its_start():
    cell = Cell(None, "4,5,6", task="jaco-button", features=20).control()
    cell.controller.task.home_tolerance = 0.0
    assert cell.run(12, until=lambda: cell.seen("episode_start"))


@pytest.mark.slow
def test_a_run_is_scored_and_reported_by_its_starts(armscout):
    armscout("train", "--task", "jaco-button", "--episodes", 1, "--features", 20, "--out", "a")
    assert "of 2 new starts" in armscout("eval", "a", "--episodes", 2)[1]
    assert "of 2 new starts" in armscout("report", "a", "--targets", 2)[1]


@pytest.mark.release
def test_emuq_finds_the_button_and_presses_it_from_new_starts(armscout):
    assert armscout("train", "--task", "jaco-button", "--seed", 100, "--out", "a")[0] == 0
    result = json.loads(armscout("eval", "a", "--episodes", 10, "--seed", 1, "--json")[1])
    assert result["success_rate"] >= 0.8 and result["chance_rate"] <= 0.5
