"""The inverse kinematics, judged by the simulator's arm."""

import numpy as np
import pytest

from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import finish
from armscout_motion.ik.seeds import IkSeedTable
from armscout_motion.ik.solutions import GoalSampler


@pytest.fixture(scope="module")
def solve(task, checker, limits):
    sampler, table = GoalSampler(checker, limits), IkSeedTable(checker, task.home)
    return lambda goal: finish(sampler.valid(goal, Tolerance(0.01), task.home, table.near(goal)))


def test_each_solution_meets_its_goal_and_the_first_is_no_slower_than_a_known_one(task, limits, truth, solve):
    rng = np.random.default_rng(0)
    for known in [truth.draw_angles(rng) for _ in range(6)]:
        pose = truth.pose(known)
        for goal in (pose, HandPose(pose.position)):
            found = solve(goal)
            assert limits.seconds(found[0] - task.home) <= limits.seconds(known - task.home) + 0.01
            for each in found:
                hand = truth.pose(each)
                assert hand.distance_to(goal) < 0.006 and (hand.angle_to(goal) or 0) < 0.03
                assert truth.can_take(each)


def test_spare_joints_keep_the_fingers_off_the_table(truth, solve):
    found = solve(HandPose(np.array([0.3, -0.6, 0.021])))
    assert found and all(truth.can_take(each) for each in found)
