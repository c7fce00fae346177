"""`FollowJointTrajectory`, where control_msgs is installed, over the same code as `joint_trajectory`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.goals.results import Result
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import ArmState
from armscout_core.robot.trajectory import TrajectoryMessage, angle_signs
from armscout_core.ros import goal_messages, messages, topics
from armscout_core.ros.controller.goal_inbox import GoalInbox
from armscout_core.ros.node import ArmNode

FEEDBACK_PERIOD = 50_000_000  # ns


class TrajectoryAction:
    """The `FollowJointTrajectory` server, which answers as ros2_control's trajectory controller does."""

    def __init__(self, node: ArmNode, inbox: GoalInbox, arm: Arm) -> None:
        self._inbox, self._arm = inbox, arm
        self._open: list[Any] = []  # goal handles
        self._fed_back = 0  # ns
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            topics.FOLLOW_JOINT_TRAJECTORY,
            execute_callback=lambda _: FollowJointTrajectory.Result(),  # each goal gets one of its own
            goal_callback=self._admit,
            handle_accepted_callback=self._on_goal,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def take_state(self, state: ArmState, reference: Callable[[], tuple[Array, Array] | None]) -> None:
        """`reference` gives the angles and the velocities that the arm should have."""
        # An older goal ends by itself, unless the newer one is refused.
        if self._open and self._open[-1].is_cancel_requested:
            self._inbox.cancel()
        if self._open and abs(state.stamp - self._fed_back) >= FEEDBACK_PERIOD:
            self._fed_back, arm = state.stamp, self._arm
            feedback = FollowJointTrajectory.Feedback(
                joint_names=(arm.driver and arm.driver.joint_names) or arm.joint_names
            )
            feedback.header.stamp = messages.as_time(state.stamp)
            actual = np.array([state.position, state.velocity])
            desired = np.array(reference() or (state.position, 0 * state.velocity))
            points = feedback.desired, feedback.actual, feedback.error
            for point, values in zip(points, (desired, actual, desired - actual), strict=True):
                point.positions, point.velocities = (angle_signs(arm) * values).tolist()
            self._open[0].publish_feedback(feedback)

    def _admit(self, goal: Any) -> Any:
        is_sound = self._inbox.admits_trajectory(partial(_trajectory_of, goal))
        return GoalResponse.ACCEPT if is_sound else GoalResponse.REJECT

    def _on_goal(self, handle: Any) -> None:
        self._open.append(handle)
        self._inbox.take_trajectory(partial(_trajectory_of, handle.request), partial(self._reply, handle))

    def _reply(self, handle: Any, result: Result) -> None:
        self._open = [each for each in self._open if each is not handle]
        handle.execute(partial(_finish, result))


def _trajectory_of(goal: Any) -> TrajectoryMessage:
    if goal.multi_dof_trajectory.points:
        raise InputError("it has a multi_dof_trajectory, and this arm has only hinges")
    return replace(
        goal_messages.trajectory_of(goal.trajectory),
        path_tolerances={each.name: each.position for each in goal.path_tolerance},
        goal_tolerances={each.name: each.position for each in goal.goal_tolerance},
        time_tolerance=max(goal_messages.seconds_of(goal.goal_time_tolerance), 0.0),
    )


def _finish(result: Result, handle: Any) -> Any:
    outcome = FollowJointTrajectory.Result
    if result.status == "reached":
        handle.succeed()
        return outcome(error_code=outcome.SUCCESSFUL, error_string=result.reason)
    text = f"{result.status}: {result.reason}"
    if handle.is_cancel_requested:
        handle.canceled()
        return outcome(error_code=outcome.SUCCESSFUL, error_string=text)
    handle.abort()
    if result.violates_goal_tolerance:
        return outcome(error_code=outcome.GOAL_TOLERANCE_VIOLATED, error_string=text)
    code = outcome.PATH_TOLERANCE_VIOLATED if result.status == "stopped" else outcome.INVALID_GOAL
    return outcome(error_code=code, error_string=text)
