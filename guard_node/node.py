"""`guard_node`: the only node that talks to a driver."""

import time

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool, Trigger

from armscout_core.arrays import Array
from armscout_core.joints import MalformedMessage
from armscout_core.ros import messages
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from guard_node.audience import UNDISCOVERED, is_only_simulator, strangers
from guard_node.guard import Guard, Mode

AUDIENCE_PERIOD = 0.1  # s between looks at who subscribes
DISCOVERY_SECONDS = 3.5  # a driver that is already running may stay unseen until its next DDS announcement
LAST_COMMAND_SECONDS = 0.5


class GuardNode(ArmNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.task = self.load_task()
        self.guard = Guard(self.task)
        self._self_enabling = True  # until a person decides through the services
        self._is_self_enabled = False
        self._next_look = time.monotonic() + DISCOVERY_SECONDS
        self._audience_size = 0
        self._is_audience_known = False
        self._answered: JointState | None = None
        self._announced: tuple[object, ...] = ()

        self._commands = self.create_publisher(Float64MultiArray, messages.COMMANDS, messages.RELIABLE)
        self._applied = self.create_publisher(JointState, messages.TORQUE_APPLIED, messages.RELIABLE)
        qos = messages.state_qos(self.options.lockstep)
        self.create_subscription(JointState, messages.JOINT_STATES, self._on_state, qos)
        self.create_subscription(JointState, messages.TORQUE_REQUEST, self._on_request, qos)
        self.create_service(SetBool, "guard/enable", self._on_enable)
        self.create_service(Trigger, "guard/stop", self._on_stop)
        self._announce()

    def state(self) -> tuple[str, bool]:
        return f"{self.guard.mode.value}: {self.guard.reason}", self.guard.mode is not Mode.PASSING

    def poll(self, now: float) -> float:
        self.require_progress(now, "answered joint state")
        if now >= self._next_look:
            self._look_at_audience(now)
        if not self.options.lockstep and self.guard.is_overdue(now):
            self._send()
        return LONGEST_WAIT / 2

    def finish(self) -> None:
        self._disable("the guard is shutting down")
        self._commands.wait_for_all_acked(Duration(seconds=LAST_COMMAND_SECONDS))

    def _now(self) -> float:
        """In lock-step no time passes between a state and its answer."""
        return 0.0 if self.options.lockstep else time.monotonic()

    def _on_state(self, message: JointState) -> None:
        arm = self.read_state(message)
        if arm is None:
            return
        was_answered = self.guard.has_answer()
        is_news = self.guard.take_state(arm, self._now())
        if self.options.lockstep:
            self._answer_lockstep()
        elif is_news and (self.guard.has_answer() or not was_answered or self.guard.mode is not Mode.PASSING):
            self._send()  # otherwise this state's answer is on its way

    def _on_request(self, message: JointState) -> None:
        try:
            torque = self.reader.values(message.name, message.effort, "effort")
            self.guard.take_request(messages.stamp_of(message), torque, self._now())
        except MalformedMessage as error:
            self.guard.refuse_request(f"malformed request: {error}")
        if self.options.lockstep:
            self._answer_lockstep()
        elif self.guard.has_answer() or self.guard.mode is Mode.PASSING:
            self._send()

    def _answer_lockstep(self) -> None:
        if self.guard.arm is None or not self.guard.has_answer():
            return
        if self._answered is not None and messages.stamp_of(self._answered) == self.guard.arm.stamp:
            self._applied.publish(self._answered)  # the simulator asks again until it hears
        else:
            self._send()

    def _send(self) -> None:
        if self._is_self_enabled and self._commands.get_subscription_count() != self._audience_size:
            self._look_at_audience(time.monotonic())
        torque = self.guard.command(self._now())
        if torque is not None:
            self._publish(torque)
            self.note_progress()
        self._announce()

    def _publish(self, torque: Array) -> None:
        # A subscriber with no name yet may be a driver, so it gets no torque.
        is_withheld = self._is_self_enabled and not self._is_audience_known
        command = np.zeros_like(torque) if is_withheld else torque
        self._commands.publish(Float64MultiArray(data=command.tolist()))
        if self.guard.arm is not None:
            applied = torque if self.options.lockstep else command
            self._answered = messages.effort_message(self.guard.arm.stamp, self.reader.names, applied)
            self._applied.publish(self._answered)

    def _look_at_audience(self, now: float) -> None:
        self._next_look = now + AUDIENCE_PERIOD
        if not self._self_enabling:
            return
        self._audience_size = self._commands.get_subscription_count()
        names = [info.node_name for info in self.get_subscriptions_info_by_topic(self._commands.topic_name)]
        self._is_audience_known = UNDISCOVERED not in names and len(names) >= self._audience_size
        others = strangers(name for name in names if name != UNDISCOVERED)
        if others:
            listeners = f"{', '.join(others)} subscribes to the commands and may be a real arm"
            self._disable(f"{listeners}; call guard/enable to drive it")
            self._self_enabling = False
        elif not self._is_self_enabled and is_only_simulator(names):
            self._is_self_enabled = True
            self._enable()

    def _enable(self) -> None:
        self.guard.enable()
        self._send_or_announce()

    def _disable(self, reason: str) -> None:
        if self.guard.mode is not Mode.DISABLED:
            self._publish(np.zeros_like(self.task.home))  # a driver may keep its last torque for ever
        self._is_self_enabled = False
        self.guard.disable(reason)
        self._announce()

    def _send_or_announce(self) -> None:
        if self.options.lockstep:
            self._announce()
        else:
            self._send()

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not self._is_self_enabled or not request.data:
            self._self_enabling = False
        if request.data:
            self._enable()
        else:
            self._disable("disabled through guard/enable")
        response.success, response.message = True, "enabled" if request.data else "disabled"
        return response

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._self_enabling = self._is_self_enabled  # a stop is never followed by enabling itself
        self.guard.stop("stopped through guard/stop; call guard/enable to go on")
        self._send_or_announce()
        response.success, response.message = True, "stopped until guard/enable is called"
        return response

    def _announce(self) -> None:
        guard = self.guard
        current = guard.mode, guard.reason, guard.passes_requests
        if current != self._announced:
            was_passing = self._announced[:1] == (Mode.PASSING,)
            self._announced = current
            self.report(
                "guard",
                self.state()[0],
                problem=guard.mode is Mode.BLIND or (was_passing and guard.mode is Mode.HOLDING),
                mode=guard.mode.value,
                enabled=guard.passes_requests,
                task=self.task.identity(),
            )


def main() -> None:
    run_node("guard_node", GuardNode)


if __name__ == "__main__":
    main()
