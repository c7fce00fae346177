"""What a controller publishes only for people to look at, and only while somebody subscribes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseArray, PoseWithCovarianceStamped
from rclpy.publisher import Publisher

from armscout_core.control.controller import Controller, State
from armscout_core.control.routine import NO_PATH
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode

MOTION_PERIOD, PROGRESS_PERIOD = 0.1, 0.5  # s


@dataclass
class _Topic:
    """A publisher, and when it next has its turn."""

    publisher: Publisher
    message: Callable[[int], object]  # for a joint state's stamp; None if there is nothing new
    period: float  # s
    due: float = 0.0


class Onlookers:
    """Publishes one message at a time, so that the node can fit each between two joint states."""

    def __init__(self, node: ArmNode, controller: Controller) -> None:
        self._node, self._controller, self._frame = node, controller, controller.task.arm.base_frame
        self._path: object = None  # as last published
        hands = node.create_publisher(PoseWithCovarianceStamped, topics.HAND_ESTIMATE, messages.RELIABLE)
        paths = node.create_publisher(PoseArray, topics.PLANNED_PATH, messages.LATCHED)
        progress = node.create_publisher(DiagnosticArray, topics.PROGRESS, messages.RELIABLE)
        self._topics = [
            _Topic(hands, self._hand, MOTION_PERIOD),
            _Topic(paths, self._new_path, MOTION_PERIOD),
            _Topic(progress, self._progress, PROGRESS_PERIOD),
        ]

    def is_due(self, now: float) -> bool:
        return any(now >= each.due and each.publisher.get_subscription_count() for each in self._topics)

    def publish_next(self, now: float, stamp: int) -> None:
        """`stamp` is that of the last joint state that was answered."""
        wanted = [each for each in self._topics if each.publisher.get_subscription_count()]
        if topic := min(wanted, key=lambda each: each.due, default=None):
            topic.due = now + topic.period
            if (message := topic.message(stamp)) is not None:
                topic.publisher.publish(message)

    def _hand(self, stamp: int) -> PoseWithCovarianceStamped | None:
        """A covariance that is not known is all zeros, as is usual in ROS."""
        if (hand := self._controller.hand_pose()) is None:
            return None
        posed, covariance = messages.pose_message(stamp, self._frame, hand), np.zeros((6, 6))
        if (known := self._controller.hand_covariance()) is not None:
            covariance[:3, :3] = np.nan_to_num(known)
        message = PoseWithCovarianceStamped(header=posed.header)
        message.pose.pose, message.pose.covariance = posed.pose, covariance.ravel()
        return message

    def _new_path(self, stamp: int) -> PoseArray | None:
        is_working = self._controller.state is State.WORKING
        if (path := self._controller.insight.planned_path() if is_working else NO_PATH) is self._path:
            return None
        self._path = path
        message = PoseArray(poses=[Pose(position=Point(x=x, y=y, z=z)) for x, y, z in path.tolist()])
        message.header.stamp, message.header.frame_id = messages.as_time(stamp), self._frame
        return message

    def _progress(self, stamp: int) -> DiagnosticArray:
        insight, (text, is_problem) = self._controller.insight, self._node.state()
        suspects, diagnosis = insight.suspects(), insight.diagnosis()
        values = {
            "share_done": insight.share_done(),
            "suspects": None if suspects is None else [each._asdict() for each in suspects],
            "diagnosis": diagnosis and diagnosis.model_dump(mode="json"),
        }
        return messages.status_message(
            messages.as_time(stamp),
            "progress",
            self._node.get_name(),
            text,
            problem=is_problem,
            values=values,
        )
