import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from armscout.training import rollouts
from armscout_core.learning.agent import EpisodePlan
from armscout_core.tasks.parts.goal_test import GoalTest
from armscout_core.tasks.task import Observation, Task, Transition
from emuq_node.baselines.q_learning import Rffq
from emuq_node.config import EmuqConfig, RffqConfig
from emuq_node.emuq import Emuq
from rigs.plain_emuq import PlainEmuq, in_plain_order
from tests.helpers import new_run

NOTHING = np.empty(0)
PAPER = {"relabel": False, "pessimism": 0, "optimism": 0, "clip_targets": False}


def seen(*state):
    return Observation(np.array(state, dtype=float), NOTHING, NOTHING)


def plan(number=1, learning=True, goal=NOTHING):
    return EpisodePlan(number, goal, learning, np.random.default_rng(number))


def line_task(actions):
    return Task("line", Box(0, 1, (1,), np.float64), actions, GoalTest(), (-1.0, 1.0))


@pytest.mark.parametrize("actions", [Box(-1, 1, (2,)), Discrete(3, start=-1)])
def test_the_fast_path_equals_plain_algorithm_1(actions):
    config = EmuqConfig(features=80, action_levels=3, action_length_scale=1, beta=2, eta=0.8, **PAPER)
    agent = Emuq(Task("square", Box(0, 1, (2,), np.float64), actions, GoalTest(), (-1.0, 1.0)), config)
    encoding, rng = agent.encoding, np.random.default_rng(0)
    plain = PlainEmuq(
        encoding.features.frequencies, [encoding.action(a) for a in encoding.candidates], config
    )
    actions.seed(0)

    def assert_same():
        assert in_plain_order(agent.weights[0]) == pytest.approx(plain.m_q, abs=2e-3)
        assert in_plain_order(agent.weights[1]) == pytest.approx(plain.m_u, abs=2e-2)
        for state in rng.random((20, 2)):
            assert (agent.act(seen(*state)) == encoding.candidates[plain.act(state)]).all()

    for number in range(1, 4):
        agent.begin_episode(plan(number))
        before = seen(*rng.random(2))
        for step in range(40):
            after = seen(*rng.random(2))
            action, ends = agent.act(before) if step % 2 else actions.sample(), bool(after.state[0] > 0.8)
            agent.learn(Transition(before, action, float(ends), after, ends))
            plain.learn(before.state, encoding.action(action), float(ends), after.state, ends)
            before = seen(*rng.random(2)) if ends else after
        assert_same()
        agent.end_episode()
        plain.refit()
        assert_same()
    assert np.abs(plain.m_q).max() > 0.2 and np.abs(plain.m_u).max() > 2


def walk_chain(agent, length, episodes):
    """Action 1 moves right, 0 left. Returns the steps that each episode took to reach the right end."""
    taken = []
    for number in range(1, episodes + 1):
        agent.begin_episode(plan(number))
        at = steps = 0
        while at < length - 1 and steps < 300:
            action = agent.act(seen(at / length))
            to = max(0, at + 2 * int(action) - 1)
            ends = to == length - 1
            agent.learn(Transition(seen(at / length), action, float(ends), seen(to / length), ends))
            at, steps = to, steps + 1
        agent.end_episode()
        taken.append(steps)
    return taken


def values(agent, state):
    features = agent.encoding.features
    q_weights = agent.weights[0] if isinstance(agent, Emuq) else agent.q_weights
    return features.with_candidates(features.of_state(np.array([state]))) @ q_weights


@pytest.mark.parametrize(
    ("kind", "config", "episodes"),
    [
        (Emuq, EmuqConfig(state_length_scale=0.05, action_length_scale=0.3, beta=100, optimism=0), 10),
        (Rffq, RffqConfig(state_length_scale=0.05, action_length_scale=0.3, epsilon=0.5), 100),
    ],
)
def test_q_on_a_chain_is_the_discounted_reward(kind, config, episodes):
    agent = kind(line_task(Discrete(2)), config)
    walk_chain(agent, 6, episodes)
    assert [values(agent, at / 6)[1] for at in range(5)] == pytest.approx(
        0.9 ** np.arange(4, -1, -1), abs=0.02
    )


def test_pessimism_and_optimism_pull_opposite_ways_on_an_untried_action():
    agent = Emuq(line_task(Discrete(2)), EmuqConfig(action_length_scale=0.1, kappa=1e-6, optimism=1e6))
    agent.begin_episode(plan())
    for _ in range(20):
        agent.learn(Transition(seen(0.5), np.array(0), -0.5, seen(0.5), True))
    assert values(agent, 0.5).argmax() == 1
    assert agent.act(seen(0.5)) == 1
    agent.begin_episode(plan(learning=False))
    assert agent.act(seen(0.5)) == 0


@pytest.mark.slow
def test_kappa_follows_its_schedule_until_overridden_and_is_zero_when_scored():
    run = new_run(episodes=4, features=50, kappa=0.3, kappa_schedule="{2: 0, 4: 1}")
    assert [record.agent["kappa"] for record in rollouts.train(run)] == [0.3, 0, 0, 1]
    run.agent.set_live("kappa", 5)
    assert run.agent.kappa == 5
    list(rollouts.evaluate(run, 1, 0))
    assert run.agent.kappa == 0


@pytest.mark.slow
def test_a_goals_weights_depend_on_no_earlier_goal_and_scoring_stores_nothing():
    run = new_run(episodes=3)
    list(rollouts.train(run))
    agent, stored = run.agent, len(run.agent.memory)
    goal = agent.memory["achieved"][20]
    agent.begin_episode(plan(learning=False, goal=goal))
    first = agent.weights.copy()
    list(rollouts.evaluate(run, 2, 0))
    assert not np.array_equal(agent.weights, first)
    agent.begin_episode(plan(learning=False, goal=goal))
    assert np.array_equal(agent.weights, first)
    assert len(agent.memory) == stored


def test_many_action_dimensions_get_a_bounded_set_of_candidates():
    agent = Emuq(line_task(Box(-2, 2, (8,))), EmuqConfig(features=20))
    assert agent.encoding.candidates.shape == (64, 8)
    assert 1.9 < np.abs(agent.encoding.candidates).max() <= 2
