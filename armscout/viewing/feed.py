"""What a display hears of an arm, besides the events."""

import time
from collections import deque
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped
from std_msgs.msg import Float64

from armscout.viewing.watcher import Watcher
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import ArmState, TrackedObject
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode
from armscout_core.tasks.arm_task import ArmTask

KEPT_STATES = 100  # for a message that comes later than the state which it is about


class ArmFeed:
    """Keeps the latest joint state with the object, and tells a watcher of goals and the gripper."""

    def __init__(self, node: ArmNode, task: ArmTask, watcher: Watcher) -> None:
        self._node, self._watcher, self._frame = node, watcher, task.arm.base_frame
        self.states: deque[ArmState] = deque(maxlen=KEPT_STATES)
        self.heard = -np.inf  # s on the steady clock, of the last state
        self._object: TrackedObject | None = None
        any_rate = messages.state_qos(False)
        self._subscriptions = [
            node.listen_to_arm(StateAssembler(task.arm.profile, task.arm.driver), self._on_state),
            node.create_subscription(PoseStamped, topics.OBJECT_POSE, self._on_object, any_rate),
            node.create_subscription(PointStamped, topics.TRUE_BUTTON, self._on_button, messages.LATCHED),
        ]
        if task.practice:
            self._subscriptions += [
                node.create_subscription(PointStamped, topics.GOAL, self._on_goal, any_rate),
                node.create_subscription(PoseStamped, topics.GOAL_POSE, self._on_goal, any_rate),
                node.create_subscription(Float64, topics.CLOSURE, self._on_closure, messages.LATCHED),
            ]

    @property
    def state(self) -> ArmState | None:
        return replace(self.states[-1], tracked=self._object) if self.states else None

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _on_state(self, state: ArmState) -> None:
        self.states.append(state)
        self.heard = time.monotonic()

    def _on_object(self, message: PoseStamped) -> None:
        pose = messages.pose_of(message)
        if pose.orientation is not None and message.header.frame_id == self._frame:
            self._object = TrackedObject(pose.position, pose.orientation, np.zeros(3))

    def _on_goal(self, message: PointStamped | PoseStamped) -> None:
        is_point = isinstance(message, PointStamped)
        place = messages.point_of(message) if is_point else messages.pose_of(message).position
        if message.header.frame_id == self._frame and np.isfinite(place).all():
            self._watcher.take_reading(place)

    def _on_button(self, message: PointStamped) -> None:
        self._watcher.button = messages.point_of(message)

    def _on_closure(self, message: Float64) -> None:
        self._watcher.closure = message.data
