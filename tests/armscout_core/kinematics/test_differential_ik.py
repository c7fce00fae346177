"""Against the stated cost, minimised as one plain least-squares problem."""

import numpy as np
import pytest

from armscout_core.kinematics import differential_ik

RNG = np.random.default_rng(0)
JACOBIANS, TWISTS, PREFERRED = (RNG.normal(size=shape) for shape in [(4, 3, 6), (4, 3), (4, 6)])
ALL = np.ones(6, dtype=bool)


def minimum(jacobian, twist, damping, preferred, is_free):
    rows = np.vstack([jacobian[:, is_free], damping * np.eye(is_free.sum())])
    best = preferred.copy()
    best[is_free] += np.linalg.lstsq(rows, np.pad(twist - jacobian @ preferred, (0, is_free.sum())), None)[0]
    return best


def test_each_arm_of_a_batch_has_its_own_damping_and_free_joints():
    dampings, is_free = np.array([0.01, 0.1, 1, 3]), ~np.eye(4, 6, dtype=bool)
    expected = list(map(minimum, JACOBIANS, TWISTS, dampings, PREFERRED, is_free))
    found = differential_ik.solve(JACOBIANS, TWISTS, dampings, PREFERRED, is_free)
    assert found == pytest.approx(np.array(expected))


def test_a_singular_arm_gets_finite_velocities():
    jacobian = JACOBIANS[0] * [[1], [1], [0]]
    expected = minimum(jacobian, TWISTS[0], 0.05, np.zeros(6), ALL)
    assert differential_ik.solve(jacobian, TWISTS[0], 0.05) == pytest.approx(expected)


def test_the_other_joints_make_up_for_one_at_its_bound():
    problem = JACOBIANS[0], TWISTS[0], 0.001, PREFERRED[0]
    bounds = np.full(6, -100.0), np.full(6, 100.0)
    bounds[1][2] = differential_ik.solve(*problem)[2] - 0.5
    found = differential_ik.solve_saturating(*problem, ALL, bounds)
    assert found[2] == bounds[1][2] and JACOBIANS[0] @ found == pytest.approx(TWISTS[0], abs=1e-4)
    assert differential_ik.solve_bounded(*problem, bounds) == pytest.approx(found)


def test_scaling_keeps_the_direction_and_never_enlarges():
    scaled = differential_ik.scaled_within(np.array([[4.0, -3], [0.5, -1]]), np.array([1, 2]))
    assert scaled.tolist() == [[1, -0.75], [0.5, -1]]
