"""The `goal` topic, thinned out so that no rate of goals can keep a controller from its arm."""

import time

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.qos import QoSProfile

from armscout_core.control.pilot import Pilot
from armscout_core.errors import InputError
from armscout_core.ros import messages, topics
from armscout_core.ros.node import COMPLAINT_PERIOD, ArmNode

LOOK_PERIOD = 0.05  # s between looks at the newest goal
SAME_REFUSAL = 0.02  # m within which a goal that is refused again needs no new answer


class GoalInbox:
    def __init__(self, node: ArmNode) -> None:
        self._node = node
        self._newest: PointStamped | None = None
        self._next_look = self._refused_until = 0.0
        self._refused = "", np.zeros(3)  # frame, goal
        node.create_subscription(PointStamped, topics.GOAL, self._on_goal, QoSProfile(depth=1))

    def deliver(self, pilot: Pilot, *, at_once: bool = False) -> None:
        """Hands over the newest goal, if there is one and it is time, and reports the answer."""
        now = time.monotonic()
        if self._newest is None or (now < self._next_look and not at_once):
            return
        message, self._newest, self._next_look = self._newest, None, now + LOOK_PERIOD
        goal, frame = messages.point_of(message), message.header.frame_id
        shown = f"({', '.join(f'{value:.3g}' for value in goal)})"
        try:
            is_new = pilot.set_goal(goal, frame)
        except InputError as error:
            is_repeat = frame == self._refused[0] and np.allclose(
                goal, self._refused[1], rtol=0, atol=SAME_REFUSAL, equal_nan=True
            )
            if not is_repeat or now > self._refused_until:
                self._refused, self._refused_until = (frame, goal), now + COMPLAINT_PERIOD
                self._node.report("goal_refused", f"refused the goal {shown}: {error}", problem=True)
            return
        self._refused_until = 0.0
        if is_new:
            when = "" if pilot.is_ready else "; it waits until the planned episodes are over"
            self._node.report("goal_accepted", f"accepted the goal {shown}{when}", goal=goal.tolist())

    def _on_goal(self, message: PointStamped) -> None:
        self._newest = message
