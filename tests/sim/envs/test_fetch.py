import gymnasium
import numpy as np
import pytest

from armscout.training import rollouts
from armscout_core.tasks import fetch
from sim.envs.arm_env import ArmEnv
from sim.envs.fetch_env import FetchVectorEnv
from tests.benchmarks.floors import fixed_policy_floor
from tests.helpers import new_run


@pytest.mark.parametrize(
    ("task", "episodes"),
    [
        ("fetch-reach", 20),
        ("fetch-push", 20),
        ("fetch-pick-and-place", 20),
        pytest.param("fetch-slide", 60, marks=pytest.mark.release),
    ],
)
@pytest.mark.slow
def test_the_scripted_controller_solves_it(task, episodes):
    records = rollouts.evaluate(new_run(agent="scripted", task=task), episodes, seed=0)
    floor = fixed_policy_floor("scripted", task, "scripted", episodes)
    assert np.mean([record.success for record in records]) >= floor


def test_objects_and_goals_are_drawn_as_in_gymnasium_robotics():
    envs = gymnasium.make_vec("armscout/FetchPickAndPlace-v0", 1000)
    seen, centre = envs.reset(seed=0)[0], envs.unwrapped.task.centre
    objects, goals = seen["achieved_goal"] - centre, seen["desired_goal"] - centre
    assert 0.1 <= np.hypot(*objects[:, :2].T).min() < 0.101
    assert 0.149 < np.abs(objects[:, :2]).max() <= 0.15 and 0.149 < np.abs(goals[:, :2]).max() <= 0.15
    lift = goals[:, 2] - objects[:, 2]
    assert np.mean(lift > 1e-9) == pytest.approx(0.5, abs=0.05) and 0.44 < lift.max() <= 0.45


def test_the_hand_follows_the_action_and_stays_in_its_box():
    env = ArmEnv("fetch-reach")
    env.reset(seed=0)
    for _ in range(4):
        seen = env.step(np.array([0.4, -0.4, 0.2]))[0]["observation"]
    assert seen[fetch.HAND_VELOCITY] == pytest.approx([0.3, -0.3, 0.15], abs=0.03)
    for _ in range(40):
        seen = env.step(np.array([-1, -1, -1]))[0]["observation"]
    assert seen[fetch.HAND] == pytest.approx(env.task.definition.hand_low, abs=0.01)


def test_each_cell_of_a_vector_environment_moves_as_it_would_alone():
    together, alone = FetchVectorEnv("fetch-push", 16, threads=2), FetchVectorEnv("fetch-push", 1)
    seen = together.reset(seed=0)[0]["observation"]
    start = seen[:, fetch.HAND] + seen[:, fetch.OBJECT]
    alone.reset(seed=0)
    alone.plants.batch.qpos[0] = together.plants.batch.qpos[5]
    for _ in range(12):
        actions = 10 * seen[:, fetch.OBJECT]
        outcome, single = together.step(actions)[0], alone.step(actions[5:6])[0]
        seen = outcome["observation"]
    assert np.linalg.norm(outcome["achieved_goal"][5] - start[5]) > 0.02
    assert single["observation"][0] == pytest.approx(seen[5], abs=1e-6)


def test_the_step_after_a_time_out_resets_as_gymnasium_does():
    envs = FetchVectorEnv("fetch-reach", 2)
    first = envs.reset(seed=0)[0]
    timed_out = [envs.step(np.ones((2, 3)))[3].all() for _ in range(50)]
    assert timed_out == [False] * 49 + [True]
    again = envs.step(np.ones((2, 3)))[0]
    assert (again["observation"] == first["observation"]).all()
    assert (again["desired_goal"] != first["desired_goal"]).all()


def test_a_locked_joint_stays_and_the_others_make_up_for_it():
    envs = FetchVectorEnv("fetch-reach", 1, locked="shoulder_pan_joint")
    start = envs.reset(seed=0)[0]["achieved_goal"][0]
    for _ in range(15):
        hand = envs.step(np.array([[0, 0.2, 0]]))[0]["achieved_goal"][0]
    assert envs.plants.state().position[0, 0] == pytest.approx(envs.task.home[0], abs=1e-3)
    assert hand[1] - start[1] > 0.03


def test_a_seized_joint_stays_where_it_is_until_it_is_freed():
    envs, sideways = FetchVectorEnv("fetch-reach"), np.array([[0, 1.0, 0]])
    for seized, has_moved in ([0], False), ([], True):
        envs.plants.seize(seized)
        envs.reset(seed=0)
        for _ in range(10):
            envs.step(sideways)
        assert (abs(envs.plants.state().position[0, 0] - envs.task.home[0]) > 0.02) == has_moved


def test_the_hand_keeps_its_start_with_a_joint_locked_away_from_home():
    usual, damaged = (
        gymnasium.make("armscout/FetchPush-v0", **arm).reset(seed=0)[0]["observation"][:3]
        for arm in ({}, {"locked": "4", "locked_at": {4: 1.2}})
    )
    assert damaged == pytest.approx(usual, abs=0.002)
