"""What a controller makes of the goals that it is sent: it checks them, and queues or refuses them."""

from collections.abc import Callable

import numpy as np

from armscout_core.errors import InputError
from armscout_core.goals.queue import Goal, GoalQueue
from armscout_core.goals.results import Errors, GoalRequest, Reply
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose, Tolerance
from armscout_core.learning.run import Run
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.robot.trajectory import JointTrajectory, TrajectoryMessage

LATEST_START = 60.0  # s from now, beyond which a trajectory is stamped by another clock
POINTS_ONLY = (
    "this agent steers only the position, so it cannot keep to an orientation. Send a point, or an "
    "orientation_tolerance of at least π"
)


class GoalValidator:
    """Checks goals and queues them. Each method raises an `InputError` that says why one is refused."""

    def __init__(self, goals: GoalQueue, run: Callable[[], Run]) -> None:
        """`run` gives the present one."""
        self._goals, self._run = goals, run
        self.state: ArmState | None = None  # the latest

    def checked(self, order: GoalRequest) -> tuple[HandPose, Tolerance]:
        run, position, turn = self._run(), order.tolerance, order.orientation_tolerance
        run.arm_task.arm.require_point(order.pose.position, order.frame)
        for name, value, unit in (
            ("tolerance", position, "metres"),
            ("orientation_tolerance", turn, "radians"),
        ):
            if value is not None and not 0 < value < np.inf:
                raise InputError(f"its {name} is {value:g}, and must be a positive number of {unit}")
        pose = order.pose.normalised()
        tolerance = Tolerance(position or run.arm_task.tolerance, turn or TURN_TOLERANCE)
        if pose.orientation is not None and tolerance.orientation < np.pi and not run.agent.calibrated_model:
            raise InputError(POINTS_ONLY)
        return pose, tolerance

    def take(self, order: GoalRequest) -> bool:
        """Returns False for a repeat, or a stream's reading of a goal that is already there."""
        run, (pose, tolerance) = self._run(), self.checked(order)
        now = self.state.seconds_since(0) if self.state else 0.0
        repeated = self._goals.repeated_by(pose, tolerance, now if order.may_stream else None)
        if repeated is None or run.agent.calibrated_model:  # whose streams may go anywhere
            run.arm_task.require_reachable(pose.position)
        if repeated:
            self._goals.add_reading(repeated, pose, order.reply)
        else:
            self._goals.add(Goal(pose, tolerance, order.reply, self.errors))
        return repeated is None

    def checked_trajectory(self, message: TrajectoryMessage) -> JointTrajectory:
        run, state = self._run(), self.state
        if run.agent.calibrated_model is None:
            raise InputError(f"{run.config.agent} has no model of its arm to follow one by; only scout has")
        trajectory = JointTrajectory.read(message, run.arm_task.arm)
        if state and trajectory.stamp:
            trajectory.at(state.stamp)  # which refuses one that is over
            if (wait := (trajectory.stamp - state.stamp) / NANOSECONDS) > LATEST_START:
                raise InputError(
                    f"its stamp is {wait:.3g} s ahead of the joint states'. A stamp of zero starts it at once"
                )
        return trajectory

    def take_trajectory(self, message: TrajectoryMessage, reply: Reply) -> None:
        trajectory, run = self.checked_trajectory(message), self._run()
        model, task, last = run.agent.calibrated_model, run.arm_task, trajectory.angles[-1]
        assert model
        end = np.where(np.isnan(last), self.state.position if self.state else task.home, last)
        self._goals.add(Goal(model.hand_pose(end), Tolerance(task.tolerance), reply, self.errors, trajectory))

    def hand_pose(self) -> HandPose | None:
        """By the agent's own model, if it has one."""
        run = self._run()
        model = run.agent.calibrated_model or run.arm_task.actions.model
        return model.hand_pose(self.state.position) if self.state else None

    def errors(self, goal: HandPose) -> Errors:
        run, state, hand = self._run(), self.state, self.hand_pose()
        if state is None or hand is None:
            return Errors()
        if run.arm_task.scene:
            if state.tracked is None:
                return Errors()
            return Errors(HandPose(state.tracked.position).distance_to(goal), is_measured=True)
        if model := run.agent.calibrated_model:
            return Errors.by_model(model, state.position, goal)
        return Errors(hand.distance_to(goal), hand.angle_to(goal))
