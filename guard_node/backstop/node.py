"""The backstop's own process. It runs no law and takes no request: all it can send is the driver's stop."""

import gc
import json
import math
import select
import socket
import sys
import time
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.ros import messages
from guard_node.adapters.registry import make_adapter
from guard_node.backstop.channel import BEAT_PERIOD, BEAT_TIMEOUT, STATUS_PERIOD, Channel, Heartbeat, Status
from guard_node.watchdogs.joint_states import is_moving
from guard_node.weight import Weight

LAST_SECONDS = 10.0  # for which it outlives the guard at most
REST_SECONDS = 1.0  # for which an arm that it carries must be still, before the last torque is left on


class BackstopNode(Node):
    """Sends the driver's stop when the guard's heartbeats end."""

    def __init__(
        self,
        name: str,
        namespace: str,
        profile: dict[str, Any],
        driver: dict[str, Any],
        is_simulated: bool,
        events: str,
        announcement: dict[str, Any],
    ) -> None:
        """`events` and the `driver`'s names are absolute, with the guard's remappings applied.

        `announcement` has the values of the `guard` event that it publishes for a guard that has died.
        """
        super().__init__(
            name,
            namespace=namespace,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        robot, self._driver = RobotProfile.model_validate(profile), Driver.model_validate(driver)
        self._assembler, self._is_simulated = StateAssembler(robot, self._driver), is_simulated
        self._adapter = make_adapter(self, self._driver, self._assembler.names, self._driver.states)
        gravity_at = None if self._driver.gravity_compensation else Kinematics.of(robot).gravity_torques
        self._adapter.weight = self._weight = Weight(robot, self._driver, gravity_at)
        self._events = self.create_publisher(DiagnosticArray, events, messages.EVENT_QOS)
        self._values = announcement
        self._channel = Channel(socket.socket(fileno=sys.stdin.fileno()))
        self._heartbeat, self._heard_at = Heartbeat(False, {}), time.monotonic()
        self._stops, self._next_status = 0, 0.0
        self._rests_at = 0.0  # when the arm will have been still for long enough to be left alone

    def watch(self) -> None:
        """Until the guard has ended."""
        while not self._channel.is_closed:
            due = self._heard_at + BEAT_TIMEOUT - time.monotonic()
            wait = max(due, 0) if self._heartbeat.is_armed else STATUS_PERIOD
            select.select([self._channel.connection], [], [], wait)
            self._talk()
            if self._is_needed():
                self._stop()

    def _talk(self) -> None:
        now = time.monotonic()
        if fields := self._channel.receive():
            self._heartbeat, self._heard_at = Heartbeat(*fields), now
        if now >= self._next_status:
            self._next_status = now + STATUS_PERIOD
            self._channel.send(Status(self._adapter.reaches_driver, self._stops))

    def _is_needed(self) -> bool:
        is_silent = self._channel.is_closed or time.monotonic() - self._heard_at >= BEAT_TIMEOUT
        return self._heartbeat.is_armed and is_silent

    def _stop(self) -> None:
        """Until the guard is back, or is dead and the driver has been told."""
        adapter = self._adapter
        self._weight.restore(self._heartbeat.weight)
        adapter.stop()
        if self._is_simulated:  # whoever else subscribes may be somebody's arm
            adapter.fall_silent()
        if self._weight.share:  # the weight's torques must follow an arm that coasts
            self._rests_at = time.monotonic() + REST_SECONDS
            states = self.create_subscription(
                JointState, self._driver.states, self._on_state, messages.state_qos(lockstep=False)
            )
        leave_at = math.inf
        while (now := time.monotonic()) < leave_at:
            rclpy.spin_once(self, timeout_sec=BEAT_PERIOD / 2)
            self._talk()
            if self._channel.is_closed and self._heartbeat.is_armed:
                if leave_at == math.inf:
                    leave_at = now + LAST_SECONDS
                    self._announce_death()
                if adapter.is_settled and now > self._rests_at:
                    break
            elif not self._is_needed():
                adapter.fall_silent(after=0)
                # A request for position mode that is still on its way would undo the guard's for torque mode.
                if self._channel.is_closed or not adapter.unanswered_for(now):
                    break
            adapter.poll(time.monotonic())
        if self._weight.share:
            self.destroy_subscription(states)
        self._stops, self._next_status = self._stops + 1, 0.0
        if self._channel.is_closed and adapter.unanswered_for(now):
            self.get_logger().error("the driver has not answered the stop. Press the arm's emergency stop")

    def _announce_death(self) -> None:
        """A controller would otherwise take the still arm for a seized one."""
        text, stamp = (
            "halted: the guard died, and its backstop stops the arm",
            self.get_clock().now().to_msg(),
        )
        self._events.publish(
            messages.status_message(stamp, "guard", self.get_name(), text, problem=True, values=self._values)
        )
        self.get_logger().warning(text)

    def _on_state(self, message: JointState) -> None:
        if state := self._assembler.read(messages.joint_message(message), lambda event, reason: None):
            self._weight.follow(state)
            if is_moving(state):
                self._rests_at = time.monotonic() + REST_SECONDS


def main() -> None:
    """Takes its orders as JSON and then the guard's own arguments. Its socket is the standard input."""
    rclpy.init(args=sys.argv[1:], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = BackstopNode(**json.loads(sys.argv[1]))
        gc.freeze()  # a full collection would delay the stop
        node.watch()
        node.destroy_node()
    finally:
        rclpy.shutdown()
