"""A reward from a topic, in the cell of a launch."""

from collections import deque
from pathlib import Path

import numpy as np
import pytest

from armscout.training.agents import AGENTS
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.goals.results import GoalRequest
from armscout_core.kinematics.poses import HandPose
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.plan import plan_run
from armscout_core.tasks.registry import load_arm_task
from liberty_node.rollout import as_command
from rigs.cell import Cell
from tests.helpers import assert_refused

PLACE = np.array([0.33, -0.11, 0.55])  # m


def switched(late=0.0, driver=None, **settings):
    """A cell with a switch at `PLACE`, which is heard `late` s later. `cell.spoil` changes its readings."""
    cell = Cell(driver, reward_topic="switch", reward_topic_latency=late, **settings)
    cell = (cell.enabled() if driver else cell).control()
    on_the_way = deque()

    def send():
        hand = cell.law.arm.kinematics.hand(cell.state.position)
        on_the_way.append((cell.state.stamp, float(np.linalg.norm(hand - PLACE) < 0.05)))
        while on_the_way and cell.state.seconds_since(on_the_way[0][0]) >= late - 1e-9:
            if (reading := cell.spoil(on_the_way.popleft()[1])) is not None:
                cell.loop.reward.take(reading)

    cell.watch = send
    return cell


def learned_steps(cell):
    """Collects what its agent is taught from now on."""
    agent, steps = cell.controller.run.agent, []
    learn = agent.learn
    agent.learn = lambda step: (steps.append(step), learn(step))
    return steps


@pytest.mark.slow
def test_a_late_reward_goes_to_the_step_that_earned_it_and_nothing_has_a_target():
    cell = switched(late=0.6, episodes=10, until_goal=True)
    steps = learned_steps(cell)
    assert cell.run(200, until=lambda: cell.seen("trained"))
    *earlier, last = steps
    assert last.reward == 1 and last.terminated and not any(step.reward for step in earlier)
    assert min(np.linalg.norm(seen.achieved - PLACE) for seen in (last.before, last.after)) < 0.08
    assert all(np.linalg.norm(step.before.achieved - PLACE) >= 0.05 for step in earlier)
    assert not cell.controller.run.agent.relabels and last.before.goal.size == 0
    with pytest.raises(InputError, match="no other goal"):
        cell.controller.set_goal(GoalRequest(HandPose(PLACE), ""))
    assert cell.run(30, until=lambda: cell.seen("ready"))
    assert "goals" not in cell.seen("ready")[0]["message"]


@pytest.mark.release
@pytest.mark.parametrize("driver", [None, "kinova"])
def test_emuq_finds_the_switch_and_then_presses_it(driver):
    cell = switched(late=0.6, driver=driver, eval_episodes=3)
    assert cell.run(600, until=lambda: cell.controller.is_ready)
    assert cell.score() == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reading", "word"), [(None, "silent"), (np.nan, "not finite"), (7, "outside 0 to 1"), (1, "stuck")]
)
def test_a_faulty_reward_holds_the_arm_and_says_which_until_it_is_mended(reading, word):
    cell = switched(late=0.2, features=20)
    steps = learned_steps(cell)
    cell.run(1.5)
    cell.spoil, before = lambda _: reading, len(steps)
    assert cell.run(15, until=lambda: cell.seen("reward_topic", problem=True))
    assert word in cell.seen("reward_topic")[-1]["message"] and before > 0
    assert len(steps) - before <= 1 + 2 * (reading == 1)  # silence is not learned as a reward of 0

    cell.run(1.5)
    held, taught = cell.state.position, len(steps)
    cell.run(1.5)
    assert np.abs(cell.state.position - held).max() < 0.02 and len(steps) == taught
    cell.spoil = lambda value: value
    assert cell.run(15, until=lambda: len(steps) > taught) and cell.seen("reward_topic", problem=False)


def test_nothing_moves_before_the_first_reading():
    cell = Cell(None, reward_topic="switch", features=20).control()
    cell.run(1.2)
    assert "silent" in cell.seen("reward_topic")[0]["message"] and not cell.seen("episode_start")


@pytest.mark.slow
@pytest.mark.parametrize(
    "arm", [{}, pytest.param({"task": "jaco-push", "locked": "none"}, marks=pytest.mark.release)]
)
def test_liberty_learns_each_late_step_with_the_action_that_it_drew_there(arm):
    cell = switched(late=0.6, agent="liberty", learn=True, episodes=1, **arm)
    agent, steps = cell.controller.run.agent, learned_steps(cell)
    assert cell.run(20, until=lambda: len(steps) >= 5)
    for step, stored in zip(steps, agent._live, strict=True):
        np.testing.assert_array_equal(as_command(agent.task, stored.action[0]), step.action)
    before = agent.tensors()["network.critic.0.weight"].copy()
    assert cell.run(40, until=lambda: cell.seen("episode_end"))
    assert (agent.tensors()["network.critic.0.weight"] != before).any()


@pytest.mark.slow
def test_a_run_that_never_found_it_says_so_and_only_a_node_can_score_it(armscout):
    cell = switched(episodes=1, features=20, out="run")
    cell.spoil = lambda _: 0
    assert cell.run(30, until=lambda: cell.controller.is_ready)
    assert cell.seen("no_reward") and not cell.seen("trained")
    status, out, _ = armscout("report", "run")
    assert status == 0 and "No: no training episode reached the goal" in out
    assert "score it there" in Path("run/report.html").read_text()
    assert_refused(armscout("eval", "run"), "only a node can hear the reward on switch")

    again = Cell(None, checkpoint="run", reward_topic="other").control()
    assert again.loop.reward.topic == "other"
    with pytest.raises(InputError, match="learned from switch, and takes no targets"):
        plan_run(AGENTS, load_arm_task, Settings({"reward_topic": None}), load_checkpoint(Path("run")))


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"lockstep": True}, "real time"),
        ({"task": "jaco-recover"}, "not to jaco-recover"),
        ({"checkpoint": "jaco-reach"}, "trained to reach given targets"),
        ({"agent": "jacobian"}, "needs a task with targets"),
        ({"agent": "liberty", "learn": True, "hindsight_weight": 0.3}, "hindsight needs a task with targets"),
        ({"reward_topic": None, "reward_topic_latency": 1}, "needs reward_topic"),
    ],
)
def test_what_cannot_learn_from_a_topic_is_refused(settings, phrase):
    with pytest.raises(InputError, match=phrase):
        Cell(None, **{"reward_topic": "switch"} | settings)
