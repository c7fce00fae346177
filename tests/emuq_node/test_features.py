import numpy as np
import pytest

from emuq_node.features import FourierFeatures, draw_frequencies
from emuq_node.posterior import Posterior
from rigs.plain_emuq import PlainEmuq, in_plain_order

SCALES = np.array([0.3, 0.5, 1.0])
ACTIONS = np.array([[0.0], [0.2], [0.4], [0.5], [0.9], [1.0]])


def phi(features, point):
    return features.with_action(features.of_state(point[:2]), point[2:])


def kernel_error(frequencies):
    features = FourierFeatures(frequencies, ACTIONS)
    pairs = np.random.default_rng(0).random((200, 2, 3))
    exact = np.exp(-0.5 * (((pairs[:, 0] - pairs[:, 1]) / SCALES) ** 2).sum(axis=1))
    return np.abs([phi(features, x) @ phi(features, y) for x, y in pairs] - exact).mean()


def test_features_approximate_the_gaussian_kernel_better_than_random_draws():
    quasi = np.mean([kernel_error(draw_frequencies(500, SCALES, seed)) for seed in range(5)])
    plain = np.mean([kernel_error(np.random.default_rng(s).normal(size=(250, 3)) / SCALES) for s in range(5)])
    assert quasi < 0.02
    assert quasi < 0.6 * plain


@pytest.fixture
def features():
    return FourierFeatures(draw_frequencies(60, SCALES, 0), ACTIONS)


def test_factored_features_equal_equation_19(features):
    plain = PlainEmuq.__new__(PlainEmuq)
    plain.frequencies, plain.actions = features.frequencies, ACTIONS
    state, weights = np.array([0.3, 0.8]), np.random.default_rng(0).normal(size=60)
    expected = plain.phi_of_all_actions(state)
    assert in_plain_order(features.with_candidates(features.of_state(state))) == pytest.approx(
        expected, abs=1e-6
    )
    assert features.fold(weights) @ features.of_state(state) == pytest.approx(
        expected @ in_plain_order(weights), abs=1e-5
    )


def test_rank_one_updates_equal_batch_regression(features):
    rng = np.random.default_rng(0)
    design, targets = (
        np.array([phi(features, point) for point in rng.random((200, 3))], float),
        rng.normal(size=200),
    )
    posterior, weights = Posterior(features, alpha=0.1, beta=2.0), np.zeros(60)
    for row, target in zip(design, targets, strict=True):
        weights += posterior.add(row) * (target - row @ weights)

    covariance = np.linalg.inv(0.1 * np.eye(60) + 2.0 * design.T @ design)
    exact_weights = 2.0 * covariance @ design.T @ targets
    assert weights == pytest.approx(exact_weights, abs=1e-4)

    states = np.array([features.of_state(state) for state in rng.random((1100, 2))])
    options = np.array([features.with_candidates(state) for state in states])
    variances = np.einsum("nki,ij,nkj->nk", options, covariance, options, optimize=True)
    single = states.astype(np.float32)
    assert np.square(posterior.whiten(options[0])).sum(axis=1) == pytest.approx(variances[0], abs=1e-4)
    posterior.settle()
    assert posterior.mean(design.T @ targets) == pytest.approx(exact_weights)
    assert posterior.stored_variances(single) == pytest.approx(variances.T, abs=1e-4)
    assert posterior.stored_average_variances(single) == pytest.approx(variances.mean(axis=1), abs=1e-4)
