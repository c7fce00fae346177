"""Our potential for late rewards: it keeps the best policy, and finds what each step earned."""

from itertools import product

import gymnasium
import numpy as np
import pytest

from armscout import LibertyShaping
from armscout.training import rollouts
from liberty_node.shaping.bonus import Experience
from liberty_node.shaping.potential import Shaping
from liberty_node.shaping.unpaid import UnpaidReward, unpaid_potentials
from sim.envs.rewards import DelayedReward
from tests.helpers import new_run

GAMMA = 0.8


def test_the_shaping_pays_each_step_and_takes_it_back_with_interest():
    earned, is_paid = np.array([[1.0, 2, 3, 4, 5]]).T, np.array([[0, 0, 1, 0, 0]], bool).T
    potentials = unpaid_potentials(earned, is_paid, np.array([7.0]), np.array([1]), GAMMA)[:, 0]
    shaping = GAMMA * potentials[1:] - potentials[:-1]
    assert shaping == pytest.approx([1, 2, -((7 + 1) / GAMMA**2 + 2 / GAMMA), 4, 5])


def test_it_grows_no_faster_than_its_sum_if_nothing_is_ever_paid():
    never = np.zeros((5000, 1), bool)
    assert unpaid_potentials(np.ones(never.shape), never, np.zeros(1), np.zeros(1), 0.99).max() < 5100


@pytest.mark.parametrize("seed", range(3))
def test_even_a_wrong_model_keeps_the_best_policy_of_a_tabular_mdp(seed):
    """Its rewards are paid every third step, so a policy may depend on the whole history."""
    rng, states, actions, delay, steps = np.random.default_rng(seed), 3, 2, 3, 5
    moves = rng.dirichlet(np.ones(states), (states, actions))
    rewards, guessed = rng.normal(size=(states, actions)), 5 * rng.normal(size=(states, actions))

    def potential(history):
        is_paid = [[(step + 1) % delay == 0 or step + 1 == steps] for step in range(len(history))]
        earned = np.reshape([guessed[each] for each in history], (-1, 1))
        return unpaid_potentials(earned, np.reshape(is_paid, (-1, 1)).astype(bool), *np.zeros((2, 1)), GAMMA)[
            -1, 0
        ]

    def best(history, state, shaping, policy):
        if len(history) == steps:
            return 0.0
        values = []
        for action in range(actions):
            after = (*history, (state, action))
            is_paid = len(after) % delay == 0 or len(after) == steps
            paid = is_paid * sum(rewards[each] for each in after[len(history) // delay * delay :])
            later = moves[state, action] @ [best(after, each, shaping, policy) for each in range(states)]
            values.append(paid + shaping(history, after) + GAMMA * later)
        policy[history, state] = np.argmax(values)
        return max(values)

    plain, shaped, careless = {}, {}, {}
    best((), 0, lambda *_: 0, plain)
    best((), 0, lambda before, after: GAMMA * potential(after) - potential(before), shaped)
    best((), 0, lambda _, after: guessed[after[-1]], careless)  # which never takes the advance back
    assert plain == shaped != careless


def test_it_learns_a_reward_that_is_not_linear_from_payments_at_odd_times():
    rng, model, owed = np.random.default_rng(0), UnpaidReward(3, 1, GAMMA, 0), np.zeros(8)
    never = np.zeros((100, 8), bool)
    for _ in range(25):
        states, actions = rng.normal(size=(101, 8, 3)), rng.uniform(-1, 1, (100, 8, 1))
        truth = np.cos(2 * states[:-1, :, 0]) - np.abs(states[:-1, :, 1]) - actions[..., 0] ** 2
        payments = np.zeros_like(truth)
        for step, is_paid in enumerate(rng.random(truth.shape) < 0.1):
            payments[step], owed = np.where(
                is_paid, [owed + truth[step], 0 * owed], [0 * owed, owed + truth[step]]
            )
        _, earned = model.shape(
            Experience(states[:-1], actions, payments, states[1:], states[1:], never, never)
        )
        model.update()
    assert np.mean((earned - truth) ** 2) < 0.15 * truth.var()


@pytest.mark.slow
def test_the_wrapper_pays_in_advance_and_keeps_each_episodes_discounted_return():
    late = DelayedReward(gymnasium.make("Pendulum-v1"), 10)
    env = LibertyShaping(late, gamma=0.99, update_every=1000, scale=0, unpaid_reward=True)
    env.action_space.seed(0)
    env.reset(seed=0)
    env.step(env.action_space.sample())  # an episode that is cut short
    for _ in range(20):
        env.reset()
        steps = [env.step(env.action_space.sample()) for _ in range(200)]
    shaped, paid = np.array([(step[1], step[4]["task_reward"]) for step in steps]).T
    discounts = 0.99 ** np.arange(200)
    assert shaped @ discounts == pytest.approx(paid @ discounts) and shaped.std() < paid.std() / 3


@pytest.mark.slow
def test_with_dense_rewards_it_changes_nothing():
    runs = [
        new_run(agent="liberty", task="Pendulum-v1", steps=4000, unpaid_reward=on) for on in (True, False)
    ]
    assert [*rollouts.train(runs[0])] == [*rollouts.train(runs[1])]


@pytest.mark.release
def test_it_learns_from_late_rewards_where_ppo_does_not():
    returns = {}
    for agent, seed in product(("liberty", "ppo"), [100]):
        run = new_run(agent=agent, task="Reacher-v5", steps=60_000, reward_delay=50, seed=seed)
        returns[agent] = [*rollouts.train(run)][-1].mean_return
    assert returns["liberty"] > 0.7 * returns["ppo"]


def experience_of_the_metric(monkeypatch, **settings):
    """What it learned from in a run's last update."""
    seen, update = [], Shaping.update
    monkeypatch.setattr(
        Shaping, "update", lambda self, steps, rng: seen.append(steps) or update(self, steps, rng)
    )
    run = new_run(task="Pendulum-v1", reward_delay=10, steps=8192, **settings)
    list(rollouts.train(run))
    return seen[-1]


@pytest.mark.slow
def test_the_metric_can_take_each_steps_earned_reward_for_the_payments(monkeypatch):
    paid = experience_of_the_metric(monkeypatch, agent="liberty-paper")
    earned = experience_of_the_metric(monkeypatch, agent="liberty-paper", earned_in_metric=True)
    cosine, sine, speed = np.moveaxis(earned.states, -1, 0)
    truth = -(np.arctan2(sine, cosine) ** 2 + 0.1 * speed**2)  # Pendulum's, but for a small cost of torque
    assert np.mean(paid.rewards != 0) == pytest.approx(0.1, abs=0.01)
    assert np.corrcoef(earned.rewards.ravel(), truth.ravel())[0, 1] > 0.95


def test_each_further_pass_gives_the_metric_as_many_steps_again():
    steps = []
    for passes in (1, 3):
        run = new_run(agent="liberty-paper", task="Pendulum-v1", steps=2048, epochs=1, metric_passes=passes)
        list(rollouts.train(run))
        steps.append(run.agent.tensors()["training.shaping.step"][0])
    assert steps == [2, 6]
