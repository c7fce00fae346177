"""Paths between configurations, judged by the simulator's arm."""

import numpy as np
import pytest

from armscout_core.errors import InputError
from armscout_core.scheduler import finish
from armscout_motion.planning.planner import MotionPlanner
from armscout_motion.planning.rrt_connect import rrt_connect
from armscout_motion.validity.motion_validator import MotionValidator, segment


@pytest.fixture(scope="module")
def blocked(task, checker, truth):
    """Two configurations, between which the straight line leads the true arm into a contact."""
    rng = np.random.default_rng(0)
    while True:
        ends = rng.uniform(*checker.one_turn(task.home), (2, 6))
        if checker.clearances(ends).is_valid.all() and any(
            truth.touches(each) for each in segment(*ends, 0.2)
        ):
            return ends


@pytest.mark.parametrize("search", [None, rrt_connect])
def test_it_goes_round_a_contact_the_same_way_each_time(checker, limits, truth, blocked, search):
    planner = MotionPlanner(checker, limits, search)
    first, second = (finish(planner.plan(blocked[0], [blocked[1]])).path for _ in range(2))
    assert np.array_equal(first.curve.c, second.curve.c)
    finer = first.curve(np.linspace(0, first.places[-1], 300))
    assert finer[[0, -1]] == pytest.approx(blocked)
    assert not any(truth.touches(each) for each in finer)


def test_the_search_alone_finds_a_way_round_too(checker, truth, blocked):
    validator = MotionValidator(checker, blocked, checker.clearances(blocked).slacks, padding=1.0)
    waypoints = finish(rrt_connect(blocked, validator, checker, seed=1))
    assert waypoints[[0, -1]] == pytest.approx(blocked)
    assert not any(truth.touches(each) for each in np.vstack([*map(segment, waypoints, waypoints[1:])]))


def test_whatever_a_search_gives_is_checked_again(checker, limits, blocked, monkeypatch):
    def straight_through(ends, *_):
        yield
        return ends[:2]

    monkeypatch.setattr("armscout_motion.planning.planner.VIAS_TRIED", 0)
    with pytest.raises(InputError, match="every path that was tried"):
        finish(MotionPlanner(checker, limits, straight_through).plan(blocked[0], [blocked[1]]))
