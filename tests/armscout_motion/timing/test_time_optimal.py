"""The timing of a path, against finite differences and a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog

from armscout_core.scheduler import finish
from armscout_motion.timing import paths
from armscout_motion.timing.dynamic_limits import GENTLE, PathLimits
from armscout_motion.timing.time_optimal import TimedPath, quickest_rates


def test_a_straight_motion_is_smooth_and_within_its_speeds_and_accelerations():
    speeds, accelerations, step = np.array([0.5, 0.3]), np.array([0.4, 2.0]), 1e-3
    path = paths.through(np.array([[0, 0], [1.0, -0.9]]))
    slopes = path.curve(path.places, 1)
    most = np.broadcast_to(accelerations, slopes.shape)
    limits = PathLimits((speeds / np.abs(slopes)).min(axis=1), slopes, 0 * slopes, -most, most)
    motion = TimedPath(path, finish(quickest_rates(path.places, limits)), GENTLE.ramp_seconds)
    times = np.arange(0, motion.duration + step, step)
    angles, velocities, pushes = np.stack([motion.at(seconds) for seconds in times], axis=1)
    assert angles[0] == pytest.approx([0, 0]) and angles[-1] == pytest.approx([1, -0.9])
    assert np.gradient(angles, step, axis=0) == pytest.approx(velocities, abs=1e-4)
    assert np.gradient(velocities, step, axis=0) == pytest.approx(pushes, abs=1e-2)
    assert (np.abs(velocities) <= speeds + 1e-9).all() and (np.abs(pushes) <= accelerations + 1e-9).all()
    # The second joint's speed and the first one's acceleration bind.
    assert motion.duration == pytest.approx(3 + (1 / 3) / 0.4 + GENTLE.ramp_seconds, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_rates_are_those_of_a_linear_program(seed):
    rng, count, joints = np.random.default_rng(seed), 30, 3
    places = np.cumsum(rng.uniform(0.02, 0.05, count))
    inertia = rng.uniform(0.5, 1.5, (count, joints)) * [1, -1, 0]  # the third joint only feels the bends
    bending, (least, most) = rng.uniform(-3, 3, (count, joints)), rng.uniform(0.2, 2, (2, count, joints))
    limits = PathLimits(rng.uniform(0.4, 1, count), inertia, bending, -least, most)

    squares = np.eye(count)  # the unknowns
    accelerations = np.diff(squares, axis=0) / (2 * np.diff(places)[:, None])
    torques = inertia[:-1, :, None] * accelerations[:, None] + bending[:-1, :, None] * squares[:-1, None]
    rows, room = np.vstack([*torques, *-torques]), np.append(most[:-1], least[:-1])
    bounds = [(0, 0), *((0, rate**2) for rate in limits.top_rates[1:-1]), (0, 0)]
    best = linprog(-np.ones(count), rows, room, bounds=bounds).x
    assert finish(quickest_rates(places, limits)) ** 2 == pytest.approx(best, abs=1e-6)
