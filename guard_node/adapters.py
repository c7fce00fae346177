"""How torques reach each kind of driver, and the stop of each that needs no feedback."""

import time
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armscout_core import topics
from armscout_core.arrays import Array
from armscout_core.hardware import Driver, require_kinova_msgs
from armscout_core.ros import messages

SIMULATOR = Driver(adapter="effort_array", states=topics.JOINT_STATES, commands=topics.COMMANDS)
LAST_COMMAND_SECONDS = 0.5
KINOVA_PERIOD = 0.01  # s between commands, as its API asks
KINOVA_RETRY = 0.5  # s after which an unanswered change of mode is asked for again
KINOVA_JOINTS = 7


class EffortArray:
    """ros2_control's forward effort controller. It keeps its last torque for ever, so its stop is zero."""

    message_type: Any = Float64MultiArray

    def __init__(self, node: Node, driver: Driver, names: list[str]) -> None:
        self._node, self._driver, self._names = node, driver, names
        self._signs = np.array(driver.torque_signs or 1.0)
        self.publisher = node.create_publisher(self.message_type, driver.commands, messages.RELIABLE)

    @property
    def is_settled(self) -> bool:
        """Whether the driver has been told all that it must hear."""
        return True

    @property
    def lacks(self) -> str:
        """The name of a service that is needed and not there."""
        return ""

    def send(self, torque: Array) -> None:
        self.publisher.publish(self._message((self._signs * torque).tolist()))

    def start(self) -> None:
        """Comes before the first torque."""

    def stop(self) -> None:
        self.send(np.zeros(len(self._names)))

    def poll(self, now: float) -> None:
        """Does timed work."""

    def flush(self) -> None:
        self.publisher.wait_for_all_acked(Duration(seconds=LAST_COMMAND_SECONDS))

    def _message(self, torques: list[float]) -> Any:
        return Float64MultiArray(data=torques + [0.0] * self._driver.extra_values)


class NamedEfforts(EffortArray):
    """Commands as a `JointState`. Positions and velocities stay empty, or a driver would track them."""

    message_type = JointState

    def _message(self, torques: list[float]) -> Any:
        return messages.effort_message(
            self._node.get_clock().now().nanoseconds, self._names, np.array(torques)
        )


class Kinova(EffortArray):
    """kinova-ros2. Its stop is position mode, in which the arm holds itself."""

    def __init__(self, node: Node, driver: Driver, names: list[str]) -> None:
        require_kinova_msgs()
        from kinova_msgs.msg import JointTorque
        from kinova_msgs.srv import SetTorqueControlMode

        self.message_type, self._request_type = JointTorque, SetTorqueControlMode.Request
        super().__init__(node, driver, names)
        self._mode = node.create_client(SetTorqueControlMode, driver.mode_service)
        self._in_torque_mode = False  # as wanted; nothing reports it
        self._answer: Any = None
        self._asked = self._repeated = 0.0
        self._last = self._message([])

    @property
    def is_settled(self) -> bool:
        return self._answer is None or bool(self._answer.done())

    @property
    def lacks(self) -> str:
        return "" if self._mode.service_is_ready() else str(self._mode.srv_name)

    def send(self, torque: Array) -> None:
        self._last = self._message((self._signs * torque).tolist())
        self.publisher.publish(self._last)
        self._repeated = time.monotonic()

    def start(self) -> None:
        super().stop()  # so that torque mode does not begin with an old command
        self._ask_for_mode(True)

    def stop(self) -> None:
        super().stop()
        self._ask_for_mode(False)

    def poll(self, now: float) -> None:
        if self._in_torque_mode and now - self._repeated >= KINOVA_PERIOD:
            self.publisher.publish(self._last)
            self._repeated = max(self._repeated, now - KINOVA_PERIOD) + KINOVA_PERIOD
        if not self.is_settled and now - self._asked > KINOVA_RETRY:
            self._ask_for_mode(self._in_torque_mode)

    def _ask_for_mode(self, torque_mode: bool) -> None:
        if not self.is_settled:
            self._mode.remove_pending_request(self._answer)
        self._in_torque_mode, self._asked = torque_mode, time.monotonic()
        self._answer = self._mode.call_async(self._request_type(state=int(torque_mode)))

    def _message(self, torques: list[float]) -> Any:
        padded = torques + [0.0] * (KINOVA_JOINTS - len(torques))
        return self.message_type(**{f"joint{number}": torque for number, torque in enumerate(padded, 1)})


ADAPTERS = {"effort_array": EffortArray, "named_efforts": NamedEfforts, "kinova": Kinova}
