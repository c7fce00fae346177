import numpy as np
import pytest

from armscout.training.rollouts import evaluate, train
from armscout_core.learning.agent import EpisodePlan
from armscout_core.tasks.task import Transition, as_observation
from tests.helpers import new_run

STATES = [as_observation(row) for row in np.eye(5)]
LEFT, RIGHT = np.array(0), np.array(1)


def exploring(**settings):
    agent = new_run(**settings).agent
    agent.begin_episode(EpisodePlan(1, np.zeros(0), True, np.random.default_rng(0)))
    return agent


def test_doras_counter_counts_visits_and_it_tries_the_other_action():
    dora = exploring(agent="dora", task="chain", chain_length=5, eta=0)
    for _ in range(4):
        dora.learn(Transition(STATES[0], RIGHT, 0.0, STATES[1], False))
    counts = dora.counts(STATES[0])
    assert counts == pytest.approx([0, 4], abs=0.6) and dora.act(STATES[0]) == LEFT


def test_doras_counter_rises_more_slowly_where_the_next_state_is_unexplored():
    dora = exploring(agent="dora", task="chain", chain_length=5)
    for _ in range(100):
        for action in (LEFT, RIGHT):
            dora.learn(Transition(STATES[4], action, 0.0, STATES[4], True))
    before = dora.counts(STATES[0])
    for _ in range(10):
        dora.learn(Transition(STATES[0], LEFT, 0.0, STATES[4], False))
        dora.learn(Transition(STATES[0], RIGHT, 0.0, STATES[1], False))
    towards_known, towards_unknown = dora.counts(STATES[0]) - before
    assert towards_known > 3 * towards_unknown


def test_epsilon_greedy_acts_at_random_on_that_share_of_its_steps():
    agent = exploring(agent="rffq", task="chain", chain_length=5, epsilon=0.3, ties="first")
    assert np.mean([agent.act(STATES[0]) for _ in range(2000)]) == pytest.approx(0.15, abs=0.025)


def test_the_fourier_basis_is_equation_29():
    agent = exploring(agent="rffq", task="mountain-car", fourier_order=2, learning_rate=1)
    seen, other = (as_observation(np.array(state)) for state in ([-0.3, 0.0], [0.15, 0.035]))
    agent.learn(Transition(seen, np.array([1.0]), 1.0, seen, True))
    learned = np.array([0.5, 0.5, 1])  # in the unit cube
    orders = [np.array([i, j, k]) for i in range(3) for j in range(3) for k in range(3)]
    expected = [
        np.mean([np.cos(np.pi * c @ learned) * np.cos(np.pi * c @ [0.75, 0.75, action]) for c in orders])
        for action in (0, 1)
    ]
    assert agent.options(other) @ agent.q_weights == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_dull_failures_keep_the_cart_on_its_track():
    def steps(**settings):
        run = new_run(agent="emuq-paper", task="cartpole-swing-up", episodes=8, features=200, **settings)
        return np.mean([record.steps for record in train(run)][3:])

    assert steps(dull_failures=True, clip_targets=True) > 1.5 * steps(clip_targets=True)


def test_emuq_crosses_a_chain_that_epsilon_greedy_does_not():
    settings = {"task": "chain", "chain_length": 20, "episodes": 3, "until_goal": True}
    assert list(train(new_run(agent="emuq-paper", **settings)))[-1].success
    assert not any(record.success for record in train(new_run(agent="rffq", ties="first", **settings)))


def test_rffq_learns_from_the_classic_reward():
    run = new_run(agent="rffq", task="single-pendulum", reward="classic", episodes=30)
    list(train(run))
    chance = new_run(agent="random", task="single-pendulum", reward="classic")
    learned, random = (np.mean([r.total_reward for r in evaluate(each, 10, 0)]) for each in (run, chance))
    assert learned > random / 2  # both are negative
