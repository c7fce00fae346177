"""The driver of kinova-ros2."""

import time
from typing import Any

import numpy as np
from rclpy.node import Node

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver, require_kinova_msgs
from guard_node.adapters.array import ArrayLink
from guard_node.check.findings import Finding, judged
from guard_node.check.remedies import KINOVA_INTERVAL
from guard_node.link import MODE_RETRY

KINOVA_PERIOD = 0.01  # s between commands, as its API asks
KINOVA_PENDING = 10  # retries whose answer still counts
KINOVA_JOINTS = 7
MODE_DELAY = 0.15  # s that the driver may take to change its mode


class Kinova(ArrayLink):
    """The link to a Kinova in torque mode. Its stop is position mode, in which the arm holds itself."""

    def __init__(self, node: Node, driver: Driver, names: list[str], states_topic: str) -> None:
        require_kinova_msgs()
        from kinova_msgs.msg import JointTorque
        from kinova_msgs.srv import SetTorqueControlMode

        self.message_type, self._request_type = JointTorque, SetTorqueControlMode.Request
        super().__init__(node, driver, names, states_topic)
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

    def mode_findings(self, now: float) -> list[Finding]:
        """The arm's stop goes through that service. Each look asks again, and judges the answer before."""
        if self._missing_service():
            return []
        delay = self._mode_delay(now)
        if not (self._pending or self._in_torque_mode):
            self._ask_for_mode(False)  # the mode that the driver should be in already
        if delay is None:
            return [Finding("mode service", "fix", "it has not answered yet. Ask again in a moment")]
        is_owed = self.unanswered_for(now) >= delay > MODE_DELAY
        seen = f"it {'has not answered for' if is_owed else 'answers in'} {1000 * delay:.0f} ms"
        remedy = (
            f"The stop goes through it, and needs {1000 * MODE_DELAY:.0f} ms or less. A driver that reads "
            f"its status too often has no time for it. {KINOVA_INTERVAL}"
        )
        return [judged("mode service", delay <= MODE_DELAY, seen, remedy)]

    def send(self, torque: Array) -> None:
        self._last = self._command(torque)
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
        elif self._pending and now - self._last_asked > MODE_RETRY:
            self._call()

    def _missing_service(self) -> str:
        return "" if self._mode.service_is_ready() else str(self._mode.srv_name)

    def _mode_delay(self, now: float) -> float | None:
        """The s that the last change of mode took, or has taken so far. None if that is not known yet."""
        owed = self.unanswered_for(now)
        if self._last_delay is None:
            return owed if owed > MODE_RETRY else None
        return max(owed, self._last_delay)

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
        return self.message_type(**_fields(torques))


class KinovaVelocity(ArrayLink):
    """The link to a Kinova in its ordinary mode.

    Each message is one step of 10 ms. Fewer would slow the arm, and more would queue up and run on.
    """

    def __init__(self, node: Node, driver: Driver, names: list[str], states_topic: str) -> None:
        require_kinova_msgs()
        from kinova_msgs.msg import JointVelocity

        self.message_type = JointVelocity
        super().__init__(node, driver, names, states_topic)
        self._last, self._due = None, 0.0

    def send(self, setpoint: Array) -> None:
        self._last = self._command(setpoint)

    def poll(self, now: float) -> None:
        super().poll(now)
        if self._last is not None and now >= self._due:
            self.publisher.publish(self._last)
            self._due = max(self._due, now - KINOVA_PERIOD) + KINOVA_PERIOD

    def _send_stop(self, now: float) -> None:
        self._last, self._next_repeat = None, now + KINOVA_PERIOD
        self.publisher.publish(self._message([]))

    def _message(self, velocities: list[float]) -> Any:
        return self.message_type(**_fields(np.degrees(velocities).tolist()))


def _fields(values: list[float]) -> dict[str, float]:
    padded = values + [0.0] * (KINOVA_JOINTS - len(values))
    return {f"joint{number}": value for number, value in enumerate(padded, 1)}
