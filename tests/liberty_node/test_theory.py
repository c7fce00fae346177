"""The paper's theorems on small random MDPs, with exact transport in place of the learned models."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from liberty_node.shaping.metric import metric_target
from liberty_node.shaping.potential import shaping_rewards

STATES, ACTIONS, GAMMA = 4, 3, 0.6


def wasserstein(cost, first, second):
    marginals = np.vstack([np.kron(np.eye(STATES), np.ones(STATES)), np.tile(np.eye(STATES), STATES)])
    return linprog(cost.ravel(), A_eq=marginals, b_eq=np.append(first, second)).fun


class Mdp:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.moves = rng.dirichlet(np.full(STATES, 0.4), (STATES, ACTIONS))  # (s, a, s′)
        self.rewards = rng.random((STATES, ACTIONS))
        self.policy = rng.dirichlet(np.ones(ACTIONS), STATES)
        self.policy_moves = np.einsum("sa,sat->st", self.policy, self.moves)
        self.policy_rewards = (self.policy * self.rewards).sum(axis=1)

    def backup(self, metric):
        """Equation 4. Averaged over next states, a perfect inverse model gives the policy itself."""
        result = np.zeros_like(metric)
        for i, j in combinations(range(STATES), 2):
            result[i, j] = result[j, i] = metric_target(
                abs(self.policy_rewards[i] - self.policy_rewards[j]),
                wasserstein(metric, self.policy_moves[i], self.policy_moves[j]),
                np.abs(self.policy[i] - self.policy[j]).sum(),
                GAMMA,
            )
        return result

    def fixed_point(self, start):
        metric = start * (1 - np.eye(STATES))
        for _ in range(25):
            metric = self.backup(metric)
        return metric

    def optimal_q(self, rewards):
        q = np.zeros((STATES, ACTIONS))
        for _ in range(100):
            q = rewards + GAMMA * self.moves @ q.max(axis=1)
        return q


@pytest.fixture(scope="module", params=range(3))
def solved(request):
    mdp = Mdp(request.param)
    return mdp, mdp.fixed_point(start=0)


@pytest.mark.slow
def test_the_metric_has_one_fixed_point_and_it_is_a_metric(solved):
    mdp, metric = solved
    assert mdp.backup(metric) == pytest.approx(metric, abs=1e-4)
    assert mdp.fixed_point(start=10) == pytest.approx(metric, abs=1e-4)
    assert (metric[:, None, :] <= metric[:, :, None] + metric[None] + 1e-9).all()


def test_two_states_that_each_stay_put_are_their_gaps_over_one_minus_gamma_apart():
    mdp = Mdp(0)
    mdp.policy_moves, mdp.policy_rewards[:2], mdp.policy[:2] = np.eye(STATES), (1, 0), np.eye(ACTIONS)[:2]
    assert mdp.fixed_point(start=0)[0, 1] == pytest.approx((1 + GAMMA * 2) / (1 - GAMMA), abs=1e-4)


def test_the_metric_bounds_value_differences(solved):
    mdp, metric = solved
    values = np.linalg.solve(np.eye(STATES) - GAMMA * mdp.policy_moves, mdp.policy_rewards)
    assert (np.abs(values[:, None] - values) <= metric + 1e-9).all()


def test_shaping_shifts_values_by_the_potential_and_keeps_the_optimal_policy(solved):
    mdp, metric = solved
    potential, never = 20 * metric[0], np.zeros((1, STATES**2), bool)
    pairs = np.repeat(potential, STATES)[None], np.tile(potential, STATES)[None]
    bonus = shaping_rewards(*pairs, never, never, GAMMA).reshape(STATES, 1, STATES)
    plain, shaped = (mdp.optimal_q(mdp.rewards + extra) for extra in (0, (mdp.moves * bonus).sum(axis=-1)))
    assert shaped == pytest.approx(plain - potential[:, None])
    assert (shaped.argmax(axis=1) == plain.argmax(axis=1)).all()
    naive = mdp.optimal_q(mdp.rewards + mdp.moves @ potential)  # the same distance as a plain bonus
    assert (naive.argmax(axis=1) != plain.argmax(axis=1)).any()
