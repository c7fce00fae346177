"""EMU-Q when it chooses the hand's velocity."""

import json

import numpy as np
import pytest

import armscout as api
from armscout.analysis.regression import regression
from armscout.drafting.command import draft
from armscout.recordings.bag.reader import read_bag
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout_core.config.settings import Settings
from armscout_core.learning.agent import EpisodePlan
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.robot.joints import ArmState
from armscout_core.wiring.node_plan import plan_node
from benchmarks.arms import MODELS
from emuq_node.hand_encoding import COAST_SHARE, PUSH_SHARE, holds_hand_velocities
from rigs.bags import lock_step, write
from rigs.cell import Cell
from sim.plants.plant import Plant
from tests.benchmarks.floors import learning_floor
from tests.helpers import assert_refused, contents, new_run

SMALL = "--features", 40, "--locked", 3


def is_over_hand_velocities(path):
    return holds_hand_velocities(load_checkpoint(path).tensors)


@pytest.mark.parametrize(
    ("settings", "drives_hand"),
    [
        ({}, False),
        ({"locked": "4,5,6"}, False),
        ({"locked": "5,6"}, True),
        ({"locked": "none"}, True),
        ({"locked": "none", "actions": "torque"}, False),
        ({"locked": "none", "agent": "emuq-paper"}, False),
        ({"actions": "hand_velocity"}, True),
        ({"task": "mountain-car"}, False),
    ],
)
def test_auto_chooses_it_from_four_free_joints_up(settings, drives_hand):
    assert new_run(features=40, **settings).agent.drives_hand == drives_hand


def test_a_task_without_a_hand_to_drive_is_refused(armscout, tmp_path):
    outcome = armscout("train", "--task", "mountain-car", "--actions", "hand_velocity", "--out", "run")
    assert_refused(outcome, "--actions", "needs a reach task, not mountain-car")
    assert not (tmp_path / "run").exists()


def test_the_kernel_compares_where_two_steps_take_the_hand():
    agent = new_run(locked="none", features=2000).agent
    encoding, config, definition = agent.encoding, agent.config, agent.task.definition
    speed = config.hand_speed * definition.goal_radius * definition.decision_rate
    rng, places, features = np.random.default_rng(0), [], []
    for direction in encoding.candidates:
        position, velocity = agent.task.start + rng.uniform(-0.1, 0.1, 3), rng.uniform(-0.15, 0.15, 3)
        coast = COAST_SHARE * config.hand_response_time * velocity
        places.append(position + coast + PUSH_SHARE / definition.decision_rate * speed * direction)
        state = encoding.features.of_state((np.append(position, velocity) - encoding.low) / encoding.span)
        features.append(encoding.features.with_action(state, encoding.action(direction)))
    distances = np.linalg.norm(np.array(places)[:, None] - places, axis=-1)
    kernel = np.exp(-0.5 * (distances / (config.hand_length_scale * definition.goal_radius)) ** 2)
    assert np.array(features) @ np.transpose(features) == pytest.approx(kernel, abs=0.05)


@pytest.mark.parametrize(
    ("settings", "rewarded"),
    [
        ({"hand_nearest_steps": 0}, [0.04, 0.01]),
        ({"hand_nearest_steps": 1}, [0.04, 0.01]),
        ({"hand_nearest_steps": 3}, [0.04, 0.1, 0.01]),
        ({"hand_nearest_steps": 9}, [0.3, 0.04, 0.1, 0.01, 0.2]),
        ({"hand_nearest_steps": 9, "actions": "torque"}, [0.04, 0.01]),
        ({"nearest_steps": 3, "actions": "torque"}, [0.04, 0.1, 0.01]),
    ],
)
def test_relabelling_rewards_the_steps_in_the_goal_and_the_nearest(settings, rewarded):
    distances, goal = np.array([0.3, 0.04, 0.1, 0.01, 0.2]), np.array([0.2, -0.3, 0.5])
    encoding = new_run(locked="none", features=40, **settings).agent.encoding
    assert distances[encoding.relabelled(goal + np.outer(distances, [0, 1, 0]), goal)].tolist() == rewarded


@pytest.mark.parametrize(
    "flags",
    [
        (),
        pytest.param(("--relabel", "false"), marks=pytest.mark.release),
        pytest.param(("--exploration", "random"), marks=pytest.mark.release),
    ],
)
@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one(armscout, tmp_path, flags):
    assert armscout("train", *SMALL, *flags, "--episodes", 2, "--out", "whole")[0] == 0
    assert armscout("train", *SMALL, *flags, "--episodes", 1, "--out", "parts")[0] == 0
    assert armscout("train", "--resume", "--episodes", 2, "--out", "parts")[0] == 0
    assert is_over_hand_velocities(tmp_path / "whole")
    assert contents(tmp_path / "whole") == contents(tmp_path / "parts")


def test_no_candidate_pushes_a_joint_past_the_end_of_its_range():
    agent = new_run(locked="none", features=40).agent
    seen = agent.task.observe(
        ArmState(0, agent.task.joint_space.configuration(np.full(6, 1.1)), np.zeros(6)), np.zeros(3)
    )
    actions = np.array([agent.encoding.task_action(each, seen) for each in range(26)])
    assert (np.abs(actions) <= 1).all() and (actions < 0.05).all()  # only the coupling pushes outwards


@pytest.mark.release
def test_a_healthy_jaco_reaches_unseen_targets():
    run = new_run(locked="none", episodes=50, seed=1100)
    list(rollouts.train(run))
    floor = learning_floor("many-joints", "none locked", "emuq", 40)
    assert np.mean([each.success for each in rollouts.evaluate(run, 40, 1100)]) >= max(floor, 0.85)


@pytest.mark.release
def test_an_arm_of_seven_joints_learns_from_its_draft(tmp_path):
    draft(MODELS["panda"], tmp_path / "arm.yaml", None, None)
    policy = api.train(robot=tmp_path / "arm.yaml", locked="none", episodes=50, seed=1100)
    score = api.evaluate(policy, episodes=20)
    assert score.success_rate >= score.chance_rate + 0.5


@pytest.mark.release
def test_its_bag_replays_exactly_and_teaches_a_new_agent(armscout, tmp_path):
    messages, live = lock_step(actions="hand_velocity", episodes=12, eval_episodes=5, seed=1100)
    bag = write(tmp_path / "bag", messages)
    assert regression(read_bag(bag, None, None), live, 0, None).figures["agreement"] == 1
    assert armscout("train", "--from-bag", bag, "--out", "run")[0] == 0
    assert is_over_hand_velocities(tmp_path / "run")
    assert json.loads(armscout("eval", "run", "--episodes", 30, "--json")[1])["success_rate"] >= 0.85


@pytest.mark.slow
def test_its_gentle_torques_still_reveal_a_joint_that_seizes(tmp_path):
    cell = Cell(locked="none").enabled()
    cell.control(locked="none", out=str(tmp_path / "run"), features=100)
    cell.run(15)
    assert not cell.seen("seized") and not cell.seen("episode_abandoned")
    cell.standin.seize(["2"])
    assert cell.run(30, until=lambda: cell.seen("seized", joints=[2]))
    assert cell.run(30, until=lambda: cell.controller.task.damage.locked == [1])
    assert cell.controller.run.agent.drives_hand and cell.guard.passes_requests


@pytest.mark.slow
def test_a_new_run_on_a_driver_is_gentle_and_a_stored_one_keeps_its_torques(trained):
    def agent(**settings):
        return plan_node(AGENTS, Settings(settings)).open().agent

    new = {"locked": "3,4,5,6", "features": 40}
    on_driver = agent(**new, driver="ros2_control")
    assert on_driver.drives_hand and on_driver.config.actions == "hand_velocity"  # as it will be stored
    for settings in (
        new,
        new | {"driver": "ros2_control", "actions": "torque"},
        new | {"driver": "ros2_control", "agent": "emuq-paper"},
        {"driver": "ros2_control", "checkpoint": str(trained)},
        {"driver": "ros2_control", "checkpoint": str(trained), "learn": True},
    ):
        assert not agent(**settings).drives_hand


@pytest.mark.parametrize("settings", [{"features": 40}, {"agent": "jacobian"}])
def test_a_command_has_the_joint_velocities_that_its_torques_reach(settings):
    run = new_run(locked="3", **settings)
    agent, task, rng = run.agent, run.arm_task, np.random.default_rng(0)
    plant, goal = Plant(task), task.start + np.array([0.004, 0, 0.004])  # so near that no torque saturates
    plant.place(state := ArmState(0, task.home, 0.1 * task.law.is_free))
    agent.begin_episode(EpisodePlan(1, goal, False, rng))
    command = agent.command(task.actions.command(agent.act(task.observe(state, goal)), state), state)
    for _ in range(task.periods_per_step):
        plant.step(command.effort)
    assert command.velocity[2] == 0
    assert plant.state().velocity == pytest.approx(command.velocity, abs=0.07)
