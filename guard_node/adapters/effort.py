"""How torques reach each kind of driver, and the stop of each that needs no feedback."""

import math
import time
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armscout_core.arrays import Array
from armscout_core.robot.hardware import Driver, require_kinova_msgs
from armscout_core.ros import messages, topics

SIMULATOR = Driver(adapter="effort_array", states=topics.JOINT_STATES, commands=topics.COMMANDS)
STOP_PERIOD = 0.02  # s between repeats of a stop, since a driver may lose any one message
LAST_COMMAND_SECONDS = 0.5  # for which a stop is repeated at least
KINOVA_PERIOD = 0.01  # s between commands, as its API asks
KINOVA_RETRY = 0.5  # s after which an unanswered change of mode is asked for again
KINOVA_PENDING = 10  # retries whose answer still counts
KINOVA_JOINTS = 7


class EffortArray:
    """ros2_control's forward effort controller. It keeps its last torque for ever, so its stop is zero."""

    message_type: Any = Float64MultiArray

    def __init__(self, node: Node, driver: Driver, names: list[str]) -> None:
        self._node, self._driver, self._names = node, driver, names
        self._signs = np.array(driver.torque_signs or 1.0)
        self.publisher = node.create_publisher(self.message_type, driver.commands, messages.RELIABLE)
        self._stopped_at: float | None = None  # None while it drives, and before it ever has
        self._repeats_until = self._next_repeat = math.inf

    @property
    def is_settled(self) -> bool:
        """Whether the driver has been told all that it must hear."""
        return self._stopped_at is None or time.monotonic() - self._stopped_at > LAST_COMMAND_SECONDS

    @property
    def has_stopped(self) -> bool:
        return self._stopped_at is not None

    def unanswered_for(self, now: float) -> float:
        """The s that the driver has owed an answer to a change of mode."""
        return 0.0

    def time_mode_service(self) -> None:
        """Asks for the mode that the driver should be in already."""

    def mode_delay(self, now: float) -> float | None:
        """The s that the last change of mode took, or has taken so far. None if that is not known yet."""
        return None

    @property
    def lacks(self) -> str:
        """The name of a service that is needed and not there."""
        return ""

    def send(self, torque: Array) -> None:
        self.publisher.publish(self._message((self._signs * torque).tolist()))

    def start(self) -> None:
        """Comes before the first torque."""
        self._stopped_at = None

    def stop(self) -> None:
        """Is repeated until `start`."""
        self._stopped_at, self._repeats_until = time.monotonic(), math.inf
        self._send_zero(self._stopped_at)

    def fall_silent(self) -> None:
        """Repeats the stop only briefly, for a listener that may be somebody else's arm."""
        self._repeats_until = min(self._repeats_until, time.monotonic() + LAST_COMMAND_SECONDS)

    def poll(self, now: float) -> None:
        """Does timed work."""
        if self._stopped_at is not None and self._next_repeat <= now < self._repeats_until:
            self._send_zero(now)

    def flush(self) -> None:
        """Blocks until a stop has been repeated enough, even if the node ends on an error."""
        while self._stopped_at is not None and time.monotonic() - self._stopped_at < LAST_COMMAND_SECONDS:
            time.sleep(STOP_PERIOD)
            self._send_zero(time.monotonic())
        self.publisher.wait_for_all_acked(Duration(seconds=LAST_COMMAND_SECONDS))

    def _send_zero(self, now: float) -> None:
        self._next_repeat = now + STOP_PERIOD
        self.send(np.zeros(len(self._names)))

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
        self._pending: list[Any] = []  # futures of the request for that mode, and of its retries
        self._first_asked = self._last_asked = self._repeated = 0.0
        self._last_delay: float | None = None
        self._last = self._message([])

    @property
    def is_settled(self) -> bool:
        return super().is_settled and not self._pending

    def unanswered_for(self, now: float) -> float:
        return now - self._first_asked if self._pending else 0.0

    def time_mode_service(self) -> None:
        if not (self._pending or self._in_torque_mode or self.lacks):
            self._ask_for_mode(False)

    def mode_delay(self, now: float) -> float | None:
        owed = self.unanswered_for(now)
        if self._last_delay is None:
            return owed if owed > KINOVA_RETRY else None
        return max(owed, self._last_delay)

    @property
    def lacks(self) -> str:
        return "" if self._mode.service_is_ready() else str(self._mode.srv_name)

    def send(self, torque: Array) -> None:
        self._last = self._message((self._signs * torque).tolist())
        self.publisher.publish(self._last)
        self._repeated = time.monotonic()

    def start(self) -> None:
        super().start()
        self.send(np.zeros(len(self._names)))  # so that torque mode does not begin with an old command
        self._ask_for_mode(True)

    def stop(self) -> None:
        super().stop()
        self._ask_for_mode(False)

    def poll(self, now: float) -> None:
        super().poll(now)
        if self._in_torque_mode and now - self._repeated >= KINOVA_PERIOD:
            self.publisher.publish(self._last)
            self._repeated = max(self._repeated, now - KINOVA_PERIOD) + KINOVA_PERIOD
        if any(answer.done() for answer in self._pending):
            self._last_delay = now - self._first_asked
            self._forget_requests()
        elif self._pending and now - self._last_asked > KINOVA_RETRY:
            self._call()

    def _ask_for_mode(self, torque_mode: bool) -> None:
        if not self._pending:
            self._first_asked = time.monotonic()
        self._forget_requests()
        self._in_torque_mode = torque_mode
        self._call()

    def _call(self) -> None:
        self._forget_requests(keep=KINOVA_PENDING - 1)
        self._last_asked = time.monotonic()
        self._pending.append(self._mode.call_async(self._request_type(state=int(self._in_torque_mode))))

    def _forget_requests(self, keep: int = 0) -> None:
        while len(self._pending) > keep:
            self._mode.remove_pending_request(self._pending.pop(0))

    def _message(self, torques: list[float]) -> Any:
        padded = torques + [0.0] * (KINOVA_JOINTS - len(torques))
        return self.message_type(**{f"joint{number}": torque for number, torque in enumerate(padded, 1)})


ADAPTERS = {"effort_array": EffortArray, "named_efforts": NamedEfforts, "kinova": Kinova}
