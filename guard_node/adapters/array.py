"""Drivers that take one value for each joint on one topic, and keep the last."""

import math
import time
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.ros import messages
from guard_node.adapters.topic_check import command_topic_findings, state_topic_finding
from guard_node.check.findings import Finding
from guard_node.link import Backstop, DriverLink, Subscriber

STOP_PERIOD = 0.02  # s between repeats of a stop, since a driver may lose any one message
LAST_COMMAND_SECONDS = 0.5  # for which a stop is repeated at least


class ArrayLink(DriverLink):
    """The link to a forward controller of ros2_control. Its stop is zero, on top of gravity compensation."""

    message_type: Any = Float64MultiArray
    backstop = Backstop()  # which publishes on the same topic

    def __init__(self, node: Node, driver: Driver, names: list[str], states_topic: str) -> None:
        super().__init__(driver)
        self._states_topic = states_topic
        self._node, self._driver, self._names = node, driver, names
        self.publisher = node.create_publisher(self.message_type, driver.commands, messages.RELIABLE)
        self._stopped_at: float | None = None  # None while it drives, and before it ever has
        self._repeats_until = self._next_repeat = math.inf

    @property
    def is_settled(self) -> bool:
        """Whether the driver has been told all that it must hear."""
        return self._stopped_at is None or time.monotonic() - self._stopped_at > LAST_COMMAND_SECONDS

    @property
    def reaches_driver(self) -> bool:
        is_found = not all(each.is_observer for each in self.subscribers())  # a recorder may be found first
        return is_found and self.receiver_count() > 0 and not self._missing_service()

    def subscribers(self) -> list[Subscriber]:
        found = self._node.get_subscriptions_info_by_topic(self.publisher.topic_name)
        return [Subscriber(info.node_name, bytes(info.endpoint_gid)) for info in found]

    def receiver_count(self) -> int:
        return int(self.publisher.get_subscription_count())

    def has_second_commander(self) -> bool:
        topic, own = self.publisher.topic_name, self.backstop.names
        if self._node.count_publishers(topic) <= 1 + bool(own):
            return False
        names = [info.node_name for info in self._node.get_publishers_info_by_topic(topic)]
        # A lost backstop stays listed for a while, and a new one is found before its name.
        unnamed = bool(own) and own[-1] not in names
        return sum(name not in own for name in names) > 1 + unnamed

    def findings(self) -> list[Finding]:
        kind, is_alone = self.message_type.__name__, not self.has_second_commander()
        return [
            state_topic_finding(self._node, self._states_topic),
            *command_topic_findings(self._node, self.publisher, kind, self._missing_service(), is_alone),
            *self.backstop.findings(),
        ]

    def send(self, setpoint: Array) -> None:
        self.publisher.publish(self._command(setpoint))

    def start(self) -> None:
        self._stopped_at = None

    def stop(self) -> None:
        self._stopped_at, self._repeats_until = time.monotonic(), math.inf
        self._send_stop(self._stopped_at)

    def fall_silent(self, after: float = LAST_COMMAND_SECONDS) -> None:
        self._repeats_until = min(self._repeats_until, time.monotonic() + after)

    def poll(self, now: float) -> None:
        if self._stopped_at is not None and self._next_repeat <= now < self._repeats_until:
            self._send_stop(now)

    def flush(self) -> None:
        """Blocks until a stop has been repeated enough, even if the node ends on an error."""
        while self._stopped_at is not None and time.monotonic() - self._stopped_at < LAST_COMMAND_SECONDS:
            time.sleep(STOP_PERIOD)
            self._send_stop(time.monotonic())
        self.publisher.wait_for_all_acked(Duration(seconds=LAST_COMMAND_SECONDS))

    def _missing_service(self) -> str:
        """The name of one that is needed and not there."""
        return ""

    def _send_stop(self, now: float) -> None:
        self._next_repeat = now + STOP_PERIOD
        self.send(np.zeros(len(self._names)))

    def _command(self, setpoint: Array) -> Any:
        return self._message(self.for_driver(setpoint).tolist())

    def _message(self, values: list[float]) -> Any:
        return Float64MultiArray(data=values + [0.0] * self._driver.extra_values)


class NamedEfforts(ArrayLink):
    """A link that sends a `JointState`. Positions and velocities stay empty, or a driver would track them."""

    message_type = JointState

    def _message(self, values: list[float]) -> Any:
        return messages.field_message(self._node.get_clock().now().nanoseconds, self._names, np.array(values))
