"""Goals that move on, for an ideal arm that is wherever its commands say."""

from dataclasses import replace

import numpy as np
import pytest

from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.joints import ArmState
from armscout_core.scheduler import finish
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Progress

pytestmark = pytest.mark.slow
TOLERANCE, SPEED = Tolerance(0.01), 0.05  # m and m/s


def follow(task, model, start, way, rest=0.0):
    """Moves a goal from `start` by `way`. Returns the server, the last goal and each miss in m."""
    state, misses = ArmState(0, task.home, 0 * task.home), []
    server = MotionServer.of(task, model, state)

    def step():
        server.step(state)
        return ArmState(state.stamp + task.arm.period_ns, *server._executor.controller.reference()[:2])

    server.execute(finish(server.plan(HandPose(np.array(start)), TOLERANCE)))
    while server.progress is Progress.UNDER_WAY:
        state = step()
    seconds = np.linalg.norm(way) / SPEED
    shares = np.minimum(np.arange(0, seconds + rest, task.arm.period) / seconds, 1)
    for goal in start + np.outer(shares, way):
        if server.progress is Progress.LOST:
            break
        server.follow(HandPose(goal))
        state = step()
        misses.append(np.linalg.norm(task.arm.kinematics.hand(state.position) - goal))
    return server, HandPose(goal), np.array(misses)


def test_the_first_goal_is_taken_on_a_branch_from_which_the_hand_can_go_on(task):
    """The quickest way there ends with the upper arm nearly against the base."""
    model = task.nominal_model().without(0)
    server, _, misses = follow(task, model, [0, 0.45, 0.4], [0, 0, -0.12])
    assert server.progress is Progress.ARRIVED and misses[25:].max() < TOLERANCE.position


def test_when_the_goal_stands_the_spare_joints_come_to_rest_too(task):
    server, _, misses = follow(task, task.nominal_model(), [0, -0.4, 0.5], [0.03, 0, 0], rest=1.5)
    assert misses[-1] < 0.001 and np.abs(server.reference()[1]).max() < 0.01


def test_where_the_arm_is_too_weak_it_gives_up_soon_and_the_goal_is_refused_with_the_reason(task):
    model = task.nominal_model()
    laden = replace(model, dynamics=replace(model.dynamics, per_lever=np.array([0, 12.0, 0, 0, 0, 0])))
    server, goal, misses = follow(task, laden, [0, -0.4, 0.5], [0.15, -0.2, 0])
    assert server.progress is Progress.LOST and "joint_2 is too weak" in server.hindrance
    assert (misses[25:] > TOLERANCE.position).sum() * task.arm.period < 1
    with pytest.raises(InputError, match="joint_2 is too weak to lift the arm"):
        finish(server.plan(goal, TOLERANCE))
