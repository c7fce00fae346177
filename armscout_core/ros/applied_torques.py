"""The guard's `torque_applied`, for an agent that acts on every control period."""

import time
from dataclasses import replace

from sensor_msgs.msg import JointState

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState, MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode

FIRST_TORQUE_WAIT = 2.0  # s, after which it is taken to have been sent before discovery, and so lost


class AppliedTorques:
    def __init__(self, node: ArmNode) -> None:
        self._node = node
        self._stamp: int | None = None  # of the state that the latest one answered
        self._torque: Array | None = None
        self._first_due: float | None = None  # s on the steady clock
        qos = messages.state_qos(node.options.lockstep)
        node.create_subscription(JointState, topics.TORQUE_APPLIED, self._on_torque, qos)

    def is_on_its_way(self, stamp: int) -> bool:
        """In lock-step, for the state with this stamp. Once one torque has come, no later one is lost."""
        if self._stamp is not None:
            return self._stamp < stamp
        self._first_due = self._first_due or time.monotonic() + FIRST_TORQUE_WAIT
        return time.monotonic() < self._first_due

    def added_to(self, state: ArmState, timeout: float) -> ArmState:
        """Leaves the torque out if it is over `timeout` s older than the state."""
        is_fresh = self._stamp is not None and abs(state.seconds_since(self._stamp)) <= timeout
        return replace(state, applied=self._torque) if is_fresh else state

    def _on_torque(self, message: JointState) -> None:
        try:
            self._torque = self._node.reader.values(message.name, message.effort, "effort")
            self._stamp = messages.stamp_of(message)
        except MalformedMessage as error:
            self._node.complain("bad_command", f"ignored a torque_applied: {error}")
