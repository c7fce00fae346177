"""Every way in which a goal comes, thinned out so that no rate of goals keeps a controller from its arm."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from armscout_core.control.interface import ControllerInterface
from armscout_core.errors import InputError
from armscout_core.goals.queue import NEWER_GOAL
from armscout_core.goals.results import GoalRequest, Reply, Result, ignore
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.trajectory import TrajectoryMessage
from armscout_core.ros import goal_messages, messages, topics
from armscout_core.ros.controller.frames import Frames
from armscout_core.ros.node import COMPLAINT_PERIOD, ArmNode

LOOK_PERIOD = 0.0125  # s between two goals that are handed over
BACKLOG = 4  # goals that wait for that; an older one is replaced unread
BURST = QoSProfile(depth=20)  # goals that may arrive at once without loss
CANCELLED = Result("cancelled", "it was cancelled")


@dataclass(frozen=True)
class _Pending:
    """A goal or a question that waits to be handed to the controller."""

    hand_over: Callable[[ControllerInterface], None]  # raises an `InputError` for a refusal
    reply: Reply


class GoalInbox:
    """The topics on which goals come and results go."""

    def __init__(self, node: ArmNode, frames: Frames) -> None:
        self._node, self._frames = node, frames
        self._goals: deque[_Pending] = deque()
        self._questions: deque[_Pending] = deque()
        self._controller: ControllerInterface | None = None  # as soon as it takes goals
        self._next_look = self._refused_until = 0.0
        self._last_refusal = ""
        self._results = node.create_publisher(DiagnosticArray, topics.GOAL_RESULT, messages.RESULTS)
        self._answers = node.create_publisher(DiagnosticArray, topics.CAN_REACH_RESULT, messages.RESULTS)
        node.create_subscription(PointStamped, topics.GOAL, self._on_point, BURST)
        node.create_subscription(PoseStamped, topics.GOAL_POSE, self._on_pose, BURST)
        node.create_subscription(JointTrajectory, topics.JOINT_TRAJECTORY, self._on_trajectory, BURST)
        node.create_subscription(DiagnosticArray, topics.GOAL_REQUEST, self._on_request, BURST)
        node.create_subscription(DiagnosticArray, topics.CAN_REACH_REQUEST, self._on_question, BURST)
        node.create_service(Trigger, topics.CANCEL, self._on_cancel)

    def deliver(self, controller: ControllerInterface, *, at_once: bool = False) -> None:
        """Hands over the next goal or question, if it is time. `at_once` hands over all of them."""
        self._controller, now = controller, time.monotonic()
        while (queue := self._goals or self._questions) and (at_once or now >= self._next_look):
            pending, self._next_look = queue.popleft(), now + LOOK_PERIOD
            try:
                pending.hand_over(controller)
            except InputError as error:
                pending.reply(Result("refused", str(error)))

    def cancel(self) -> bool:
        """Returns whether any goal was still to be answered."""
        was_open = bool(self._goals)
        self._answer_unread(self._goals, CANCELLED)
        return (self._controller.cancel() if self._controller else False) or was_open

    def close(self) -> None:
        for queue in (self._goals, self._questions):
            self._answer_unread(queue, Result("stopped", "the controller has ended"))

    def take_trajectory(self, read: Callable[[], TrajectoryMessage], reply: Reply) -> None:
        """`read` may raise an `InputError`."""
        reply = partial(self._announce, "the trajectory", reply)

        def hand_over(controller: ControllerInterface) -> None:
            controller.set_trajectory(read(), reply)
            self._node.report("trajectory_accepted", f"accepted the trajectory{_when(controller)}")

        self._post(_Pending(hand_over, reply))

    def admits_trajectory(self, read: Callable[[], TrajectoryMessage]) -> bool:
        """False for one that is malformed, or that cannot be taken now. An event then says why."""
        try:
            message = read()
            if self._controller:
                self._controller.check_trajectory(message)
        except InputError as error:
            self._announce("the trajectory", ignore, Result("refused", str(error)))
            return False
        return True

    def _on_point(self, message: PointStamped) -> None:
        self._take(
            GoalRequest(HandPose(messages.point_of(message)), message.header.frame_id),
            messages.stamp_of(message),
        )

    def _on_pose(self, message: PoseStamped) -> None:
        self._take(
            GoalRequest(messages.pose_of(message), message.header.frame_id), messages.stamp_of(message)
        )

    def _on_trajectory(self, message: JointTrajectory) -> None:
        reply = self._replier(self._results, messages.stamp_of(message))
        if message.points:
            self.take_trajectory(partial(goal_messages.trajectory_of, message), reply)
        else:
            self.cancel()
            reply(Result("cancelled", "a trajectory without points holds the arm"))

    def _on_request(self, message: DiagnosticArray) -> None:
        if order := self._read_request(message, self._results):
            self._take(order, messages.stamp_of(message), message.status[0].name)

    def _on_question(self, message: DiagnosticArray) -> None:
        if order := self._read_request(message, self._answers):
            stamp = messages.stamp_of(message)
            order = replace(
                order, reply=self._replier(self._answers, stamp, message.status[0].name, order.pose)
            )
            if len(self._questions) >= BURST.depth:
                return order.reply(Result("refused", f"{BURST.depth} questions are still waiting"))
            ask = _Pending(
                lambda controller: controller.preview(self._frames.in_base(order, stamp)), order.reply
            )
            self._questions.append(ask)

    def _on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        was_open = self.cancel()
        response.success, response.message = (
            True,
            "cancelled; holding" if was_open else "no goal was under way",
        )
        return response

    def _read_request(self, message: DiagnosticArray, results: Publisher) -> GoalRequest | None:
        try:
            return goal_messages.order_of(message)
        except InputError as error:
            name = message.status[0].name if message.status else ""
            self._replier(results, messages.stamp_of(message), name)(Result("refused", str(error)))
            return None

    def _take(self, order: GoalRequest, stamp: int, name: str = "") -> None:
        shown = f"the goal ({', '.join(f'{value:.3g}' for value in order.pose.position)})"
        reply = partial(self._announce, shown, self._replier(self._results, stamp, name, order.pose))

        def hand_over(controller: ControllerInterface) -> None:
            in_base = self._frames.in_base(replace(order, reply=reply), stamp)
            if controller.set_goal(in_base):
                goal = in_base.pose.position.tolist()
                self._node.report("goal_accepted", f"accepted {shown}{_when(controller)}", goal=goal)

        self._post(_Pending(hand_over, reply))

    def _post(self, pending: _Pending) -> None:
        self._goals.append(pending)
        if len(self._goals) > BACKLOG:
            self._goals.popleft().reply(Result("replaced", NEWER_GOAL))

    def _replier(self, results: Publisher, stamp: int, name: str = "", goal: HandPose | None = None) -> Reply:
        is_shown = goal is not None and np.isfinite(goal.position).all()
        about = {"id": name, "goal": goal.position.tolist() if goal and is_shown else None}
        source = self._node.get_name()
        return lambda result: results.publish(goal_messages.result_message(stamp, source, result, about))

    def _announce(self, shown: str, reply: Reply, result: Result) -> None:
        """A refusal is an event too, but not for each message of a stream."""
        reply(result)
        now, cause = time.monotonic(), "".join(filter(str.isalpha, result.reason))
        if result.status == "refused" and (cause != self._last_refusal or now > self._refused_until):
            self._last_refusal, self._refused_until = cause, now + COMPLAINT_PERIOD
            self._node.report("goal_refused", f"refused {shown}: {result.reason}", problem=True)

    def _answer_unread(self, queue: deque[_Pending], result: Result) -> None:
        while queue:
            queue.popleft().reply(result)


def _when(controller: ControllerInterface) -> str:
    return "" if controller.is_ready else "; it waits until the planned episodes are over"
