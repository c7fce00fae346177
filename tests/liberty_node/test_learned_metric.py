"""The trained metric against the minimum of its loss, which a small MDP lets us compute by enumeration.

The squared error of equation 5 is least where d(i, j) is the mean of its target over all pairs of steps
from states i and j. Those means obey the triangle inequality, and every metric on four points is an L1
distance, so the network can represent them exactly.
"""

from itertools import combinations, product

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from liberty_node.config import ShapingConfig
from liberty_node.shaping.bonus import Experience, Setup
from liberty_node.shaping.potential import Shaping

GAMMA = 0.6  # far from 1, so that a term that lacks it stands out
OBSERVATIONS = np.array([[0.0, 0], [3, 0], [0, 0.5], [3, 0.5]])  # of unequal scales
POLICY = np.array([[0.8, 0.2], [0.8, 0.2], [0.2, 0.8], [0.3, 0.7]])  # (s, a)
REWARDS = np.array([[0.0, 0.2], [0.1, 0], [1, 0.6], [0, 0.1]])  # (s, a)
# (s, a, s′). The steps from state 1 are the most widely spread, which only W₂'s term for spread can see.
MOVES = np.array(
    [
        [[0.91, 0.03, 0.03, 0.03], [0.7, 0.1, 0.1, 0.1]],
        [[0.4, 0.2, 0.2, 0.2], [0.25, 0.25, 0.25, 0.25]],
        [[0.1, 0.7, 0.1, 0.1], [0.05, 0.05, 0.05, 0.85]],
        [[0.1, 0.1, 0.1, 0.7], [0.7, 0.1, 0.1, 0.1]],
    ]
)
STEP_CHANCES = POLICY[..., None] * MOVES  # P(a, s′ | s)
STATES, ACTIONS = POLICY.shape
PAIRS = list(combinations(range(STATES), 2))


def best_distance(first, second, inverse_dynamics):
    """With the models at their own optima: the next state's moments, and Bayes' rule for the action."""
    standardised = (OBSERVATIONS - OBSERVATIONS.mean(axis=0)) / OBSERVATIONS.std(axis=0)
    means = MOVES @ standardised
    spreads = np.sqrt(MOVES @ standardised**2 - means**2)
    gaussians = np.concatenate([means, spreads], axis=-1)  # W₂ is the Euclidean distance between these
    action_beliefs = STEP_CHANCES / STEP_CHANCES.sum(axis=1, keepdims=True)  # P(a | s, s′)
    steps = list(product(range(ACTIONS), range(STATES)))
    total = 0.0
    for (a, after_first), (b, after_second) in product(steps, steps):
        target = abs(REWARDS[first, a] - REWARDS[second, b])
        target += GAMMA * np.linalg.norm(gaussians[first, a] - gaussians[second, b])
        if inverse_dynamics:
            gap = action_beliefs[first, :, after_first] - action_beliefs[second, :, after_second]
            target += GAMMA * np.abs(gap).sum()
        total += STEP_CHANCES[first, a, after_first] * STEP_CHANCES[second, b, after_second] * target
    return total


def exact_experience():
    """A thousand steps from each state, in exact proportions, so that they add no sampling error."""
    counts = np.rint(1000 * STEP_CHANCES).astype(int)
    kinds = np.indices(counts.shape).reshape(3, -1)
    state, action, after = np.repeat(kinds, counts.ravel(), axis=1)[..., None]
    never, origins = np.zeros(state.shape, bool), OBSERVATIONS[np.zeros_like(state)]
    one_hot, rewards = np.eye(ACTIONS)[action], REWARDS[state, action]
    return Experience(OBSERVATIONS[state], one_hot, rewards, OBSERVATIONS[after], origins, never, never)


def learned_distances(inverse_dynamics, seed=0):
    config = ShapingConfig(inverse_dynamics=inverse_dynamics)
    shaping = Shaping(Setup(OBSERVATIONS.shape[1], Discrete(ACTIONS), GAMMA, config, seed))
    steps, rng = exact_experience(), np.random.default_rng(seed)
    firsts, seconds = OBSERVATIONS[np.transpose(PAIRS)]
    history = []
    for _ in range(200):
        shaping.update(steps, rng)
        history.append(shaping.distance(firsts, seconds))
    return np.mean(history[-50:], axis=0)  # at a constant learning rate they jitter about the minimum


@pytest.mark.parametrize("inverse_dynamics", [True, pytest.param(False, marks=pytest.mark.release)])
@pytest.mark.slow
@pytest.mark.release
def test_the_learned_distances_are_those_that_minimise_the_loss(inverse_dynamics):
    expected = [best_distance(first, second, inverse_dynamics) for first, second in PAIRS]
    assert learned_distances(inverse_dynamics) == pytest.approx(expected, rel=0.03)
