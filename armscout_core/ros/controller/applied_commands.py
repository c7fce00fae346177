"""What the guard has sent, for an agent that acts on every control period."""

import time
from collections.abc import Callable

from sensor_msgs.msg import JointState

from armscout_core.arrays import Array
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode

FIRST_TORQUE_WAIT = 2.0  # s, after which it is taken to have been sent before discovery, and so lost


class AppliedCommands:
    """Hears `torque_applied` or `position_applied`, and knows whether the next is still to come."""

    def __init__(self, node: ArmNode, arm: Arm, take: Callable[[int, Array], None]) -> None:
        self._node, self._take = node, take
        self._stamp: int | None = None  # of the state that the latest one answered
        self._first_due: float | None = None  # s on the steady clock
        qos = messages.state_qos(node.options.lockstep)
        self._topic, self._field = topics.APPLIED[arm.request_field]
        node.create_subscription(JointState, self._topic, self._on_applied, qos)

    def is_on_its_way(self, stamp: int) -> bool:
        """In lock-step, for the state with this stamp. Once one torque has come, no later one is lost."""
        if self._stamp is not None:
            return self._stamp < stamp
        self._first_due = self._first_due or time.monotonic() + FIRST_TORQUE_WAIT
        return time.monotonic() < self._first_due

    def _on_applied(self, message: JointState) -> None:
        try:
            applied = self._node.reader.values(message.name, getattr(message, self._field), self._field)
            self._stamp = messages.stamp_of(message)
            self._take(self._stamp, applied)
        except MalformedMessage as error:
            self._node.complain("bad_command", f"ignored a {self._topic}: {error}")
