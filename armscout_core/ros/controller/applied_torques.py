"""The guard's `torque_applied`, for an agent that acts on every control period."""

import time
from collections.abc import Callable

from sensor_msgs.msg import JointState

from armscout_core.arrays import Array
from armscout_core.robot.joints import MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode

FIRST_TORQUE_WAIT = 2.0  # s, after which it is taken to have been sent before discovery, and so lost


class AppliedTorques:
    """The subscription to `torque_applied`, which knows whether the next torque is still to come."""

    def __init__(self, node: ArmNode, take: Callable[[int, Array], None]) -> None:
        self._node, self._take = node, take
        self._stamp: int | None = None  # of the state that the latest one answered
        self._first_due: float | None = None  # s on the steady clock
        qos = messages.state_qos(node.options.lockstep)
        node.create_subscription(JointState, topics.TORQUE_APPLIED, self._on_torque, qos)

    def is_on_its_way(self, stamp: int) -> bool:
        """In lock-step, for the state with this stamp. Once one torque has come, no later one is lost."""
        if self._stamp is not None:
            return self._stamp < stamp
        self._first_due = self._first_due or time.monotonic() + FIRST_TORQUE_WAIT
        return time.monotonic() < self._first_due

    def _on_torque(self, message: JointState) -> None:
        try:
            torque = self._node.reader.values(message.name, message.effort, "effort")
            self._stamp = messages.stamp_of(message)
            self._take(self._stamp, torque)
        except MalformedMessage as error:
            self._node.complain("bad_command", f"ignored a torque_applied: {error}")
