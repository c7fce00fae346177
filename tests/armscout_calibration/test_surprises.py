"""Which windows of motion count as a change in a joint."""

import numpy as np
import pytest

from armscout_calibration.diagnosis.surprises import Surprises, TorqueWatch
from armscout_calibration.estimation.dynamics import WINDOW, DynamicsPosterior, TorqueMisfit
from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.torque_terms import DRY, PER_LOAD
from tests.helpers import recover_task

SCATTER, ELBOW, STROKE = 0.1, 2, 20  # N·m, a joint, and windows between two reversals


@pytest.mark.parametrize(
    ("scores", "changed"),
    [([3.6, -3.6] * 4, False), ([3.6] * 4, True), ([5, -5] * 2, True), ([50] * 3 + [0] * 5, False)],
)
def test_misfits_that_alternate_as_noise_does_are_no_change_unless_they_are_gross(scores, changed):
    surprises = Surprises(2)
    found = [surprises.take(np.array([score, score]), np.array([True, False])) for score in scores]
    assert np.any(found, axis=0).tolist() == [changed, False]


@pytest.fixture(scope="module")
def dynamics():
    """Quite sure of the profile's model, as after a practice."""
    dynamics = DynamicsPosterior(recover_task())
    mean, covariance = dynamics.belief
    dynamics.belief, dynamics.scatter = Gaussian(mean, 1e-4 * covariance), np.full(6, SCATTER)
    dynamics.windows[:] = 100
    return dynamics


def noticed(dynamics, seconds, further, load=lambda now: 0.0):
    """The time of the alarm, for an elbow that goes to and fro with so many N·m of `further` friction."""
    watch, rng, is_elbow = TorqueWatch(dynamics), np.random.default_rng(0), np.arange(6) == ELBOW
    for window, now in enumerate(np.arange(0, seconds, WINDOW)):
        ways = is_elbow * (-1) ** (window // STROKE)
        rows = dynamics.terms.by_joint({DRY: ways, PER_LOAD: ways * load(now)})
        torques, friction = ways * further(now) + rng.normal(0, SCATTER, 6), rows @ dynamics.belief.mean
        known = {"torques": torques, "scatter": dynamics.scatter, "friction": friction, "rows": rows}
        watch.take(TorqueMisfit(**dict.fromkeys(TorqueMisfit._fields) | known | {"is_sliding": is_elbow}))
        if watch.has_changed.any():
            assert watch.has_changed.tolist() == is_elbow.tolist()
            return now
    return None


def test_a_warming_joint_is_no_change_but_a_smaller_step_is(dynamics):
    """The elbow's friction is 2 N·m."""

    def warming(now):
        return -0.8 * min(now / 80, 1)

    assert noticed(dynamics, 100, warming) is None
    assert 90 < noticed(dynamics, 100, lambda now: warming(now) + 0.75 * (now > 90)) < 91


def test_neither_is_a_colder_day_or_a_load_that_the_practice_never_met(dynamics):
    assert noticed(dynamics, 10, lambda now: 0.5) is None
    assert noticed(dynamics, 20, lambda now: 1.5 * (now > 10), load=lambda now: 10.0 * (now > 10)) is None
    assert noticed(dynamics, 10, lambda now: 1.5) < 1


@pytest.mark.slow
def test_slow_wear_is_noticed_once_no_warming_could_explain_it(dynamics):
    assert 200 < noticed(dynamics, 400, lambda now: now / 200) < 300
