"""What a controller makes of the goals that it is sent: it checks them, and queues or refuses them."""

from collections.abc import Callable

import numpy as np

from armscout_core.control.goals import Goal, GoalQueue
from armscout_core.control.results import Errors, Order, Reply
from armscout_core.errors import InputError
from armscout_core.learning.run import Run
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.robot.poses import HandPose
from armscout_core.robot.trajectory import JointTrajectory, TrajectoryMessage

LATEST_START = 60.0  # s from now, beyond which a trajectory is stamped by another clock
CLOCK_SLACK = 1.0  # s


class Intake:
    """Each method that takes a goal raises an `InputError` that says why it is refused."""

    def __init__(self, goals: GoalQueue, run: Callable[[], Run]) -> None:
        """`run` gives the present one."""
        self._goals, self._run = goals, run
        self.state: ArmState | None = None  # the latest

    def checked(self, order: Order) -> tuple[HandPose, float]:
        """Its pose, and its tolerance in m."""
        task = self._run().arm_task
        task.arm.require_point(order.pose.position, order.frame)
        if order.tolerance is not None and not 0 < order.tolerance < np.inf:
            raise InputError(f"its tolerance is {order.tolerance:g}, and must be a positive number of metres")
        return order.pose.normalised(), order.tolerance or task.tolerance

    def take(self, order: Order) -> bool:
        """Returns False for a repeat, or a stream's reading of a goal that is already there."""
        run, (pose, tolerance) = self._run(), self.checked(order)
        now = self.state.seconds_since(0) if self.state else 0.0
        repeated = self._goals.repeated_by(pose, tolerance, now if order.may_stream else None)
        if repeated is None or run.agent.self_model:  # whose streams may go anywhere
            run.arm_task.require_reachable(pose.position)
        if repeated:
            self._goals.add_reading(repeated, pose, order.reply)
        else:
            self._goals.add(Goal(pose, tolerance, order.reply, self.errors))
        return repeated is None

    def take_trajectory(self, message: TrajectoryMessage, reply: Reply) -> None:
        run, state = self._run(), self.state
        model, task = run.agent.self_model, run.arm_task
        if model is None:
            raise InputError(f"{run.config.agent} has no model of its arm to follow one by; only scout has")
        trajectory = JointTrajectory.read(message, task.arm)
        if state and trajectory.stamp:
            wait = (trajectory.stamp - state.stamp) / NANOSECONDS
            if not -trajectory.times[-1] - CLOCK_SLACK <= wait <= LATEST_START:
                side = f"{abs(wait):.3g} s {'ahead of' if wait > 0 else 'behind'}"
                raise InputError(f"its stamp is {side} the joint states'. A stamp of zero starts it at once")
        end = np.where(
            np.isnan(trajectory.angles[-1]), state.position if state else task.home, trajectory.angles[-1]
        )
        self._goals.add(Goal(model.hand_pose(end), task.tolerance, reply, self.errors, trajectory))

    def hand_pose(self) -> HandPose | None:
        """By the agent's own model, if it has one."""
        run = self._run()
        model = run.agent.self_model or run.arm_task.believed_model
        return model.hand_pose(self.state.position) if self.state else None

    def errors(self, goal: HandPose) -> Errors:
        run, state, hand = self._run(), self.state, self.hand_pose()
        if state is None or hand is None:
            return Errors()
        if run.arm_task.has_object:
            return Errors(HandPose(state.tracked.position).distance_to(goal) if state.tracked else None)
        model = run.agent.self_model
        expected = float(model.expected_errors(state.position[None])[0]) if model else None
        return Errors(hand.distance_to(goal), hand.angle_to(goal), expected)
