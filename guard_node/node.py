"""`guard_node`: the only node that talks to a driver."""

import signal
import time
from dataclasses import replace

import numpy as np
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

from armscout_core.arrays import Array
from armscout_core.config.node_config import GuardConfig
from armscout_core.robot.joints import NANOSECONDS, ArmState, MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from guard_node.adapters.effort import ADAPTERS, KINOVA_RETRY, SIMULATOR
from guard_node.gates.hardware import SECOND_COMMANDER, HardwareGate, SimGate
from guard_node.guard import RELEASE_SECONDS, SHUTTING_DOWN, Guard, Mode
from guard_node.watchdogs.punctuality import ADVICE

GRAPH_PERIOD = 0.1  # s between looks at who else publishes and subscribes
MODE_PATIENCE = 0.3  # s that a driver may owe an answer before that is reported
LAST_STOP_SECONDS = 2.0  # that an exit waits for the driver to take its stop


class GuardNode(ArmNode):
    options: GuardConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.task = task = self.load_task(GuardConfig, locked="none")
        self._identity = task.identity() | {"driver": self.options.driver}
        task.limits = replace(task.limits, speed=self.options.speed_share * task.limits.speed)
        self.guard = Guard(task)
        self.listen_to_arm(task, self._on_state)
        driver = task.driver or SIMULATOR
        self._adapter = adapter = ADAPTERS[driver.adapter](self, driver, self.assembler.names)
        self._gate = (
            HardwareGate(self, self.guard, adapter, task)
            if task.driver
            else SimGate(self, self.guard, adapter)
        )
        self._is_driving = False  # as the driver was last told
        self._next_look = 0.0
        self._exit_by: float | None = None
        self._answered: JointState | None = None
        self._announced: tuple[object, ...] = ()
        self._is_stop_in_doubt = False
        if task.driver:  # Ctrl-Z would freeze the guard, with the last torque on
            self.further_stop_signals = (signal.SIGTSTP,)

        self._applied = self.create_publisher(JointState, topics.TORQUE_APPLIED, messages.RECORDED)
        qos = messages.state_qos(self.options.lockstep)
        self._requests = self.create_subscription(JointState, topics.TORQUE_REQUEST, self._on_request, qos)
        self.create_service(SetBool, topics.ENABLE, self._on_enable)
        self.create_service(Trigger, topics.STOP, self._on_stop)
        self._announce()

    def state(self) -> tuple[str, bool]:
        guard = self.guard
        is_latched = guard.mode in (Mode.HOLDING, Mode.HALTED) and not guard.passes_requests
        advice = ". Stopped until guard/enable is called" if is_latched and not guard.is_releasing else ""
        return f"{guard.mode.value}: {guard.reason}{advice}", guard.mode is not Mode.PASSING

    def poll(self, now: float) -> float:
        self.require_progress(now, "answered joint state")
        if now >= self._next_look and self._exit_by is None:
            self._next_look = now + GRAPH_PERIOD
            self._look_at_graph()
        if not self.options.lockstep and self.guard.is_overdue(self._now()):
            self._send()
        if self._gate.is_among_strangers:
            self._adapter.fall_silent()
        self._adapter.poll(now)
        self._watch_mode_service(now)
        if self._exit_by is not None:
            self.is_done = now > self._exit_by or (not self._is_driving and self._adapter.is_settled)
        return LONGEST_WAIT / 2

    def wind_down(self) -> None:
        self._exit_by = self._exit_by or time.monotonic() + RELEASE_SECONDS + LAST_STOP_SECONDS
        self._release(SHUTTING_DOWN)

    def finish(self) -> None:
        self.guard.disable(SHUTTING_DOWN)
        self._announce()
        self._adapter.flush()
        if self._is_stop_in_doubt:
            self.report("unanswered_stop", self._doubt(time.monotonic()), problem=True)

    def refuse_state(self, event: str, reason: str) -> None:
        super().refuse_state(event, reason)
        if event == "bad_joint_state":
            self.guard.feed.refuse(reason)
        if isinstance(self._gate, HardwareGate):
            self._gate.listening.refuse(event, reason, time.monotonic())

    def _now(self) -> float:
        """In lock-step no time passes between a state and its answer."""
        if self.options.lockstep:
            return 0.0
        now = time.monotonic()
        if self.guard.note_running(now) and (self._is_driving or self.guard.drives):
            self.complain("guard_late", f"{self.guard.punctuality.confession(now, 0)}. {ADVICE}")
        return now

    def _watch_mode_service(self, now: float) -> None:
        owed = self._adapter.unanswered_for(now)
        if owed > 2 * KINOVA_RETRY and self._is_driving:  # one request may be lost while DDS matches
            self.guard.stop("the driver does not answer the request for torque mode", Mode.HALTED)
            self._act_on_change()
        elif owed > MODE_PATIENCE and self._adapter.has_stopped:
            self._is_stop_in_doubt = True
            self.complain("unanswered_stop", self._doubt(now))
        elif self._is_stop_in_doubt and not owed:
            self._is_stop_in_doubt = False
            self.report("answered_stop", "the driver has answered the stop, and the arm holds itself")

    def _doubt(self, now: float) -> str:
        return (
            f"the driver has not answered the stop for {self._adapter.unanswered_for(now):.1f} s, so the arm "
            "may still be in torque mode. Press its emergency stop"
        )

    def _on_state(self, arm: ArmState) -> None:
        guard, age = self.guard, 0.0
        if not guard.drives:
            self.assembler.forget_turns()
        if isinstance(self._gate, HardwareGate):
            age = (self.get_clock().now().nanoseconds - arm.stamp) / NANOSECONDS
            self._gate.listening.take(arm, self._now(), age)
        was_answered = guard.has_answer()
        is_news = guard.take_state(arm, self._now(), age)
        if self.options.lockstep:
            self._answer_lockstep()
        elif is_news and not (was_answered and self._is_passing() and not guard.has_answer()):
            self._send()  # otherwise this state's answer is on its way

    def _on_request(self, message: JointState) -> None:
        stamp, last = messages.stamp_of(message), self.guard.request
        try:
            torque = self.reader.values(message.name, message.effort, "effort")
            self.guard.take_request(stamp, torque, self._now())
        except MalformedMessage as error:
            self.guard.refuse_request(str(error))
        else:
            # A killed controller stays listed for a while, so only two answers to one state prove two.
            is_contested = last and last.stamp == stamp and not np.array_equal(last.torque, torque)
            if is_contested and self.count_publishers(self._requests.topic_name) > 1:
                self.guard.stop("a second controller publishes torque requests")
        if self.options.lockstep:
            self._answer_lockstep()
        elif self.guard.mode is Mode.PASSING or (self.guard.has_answer() and self.guard.passes_requests):
            self._send()

    def _is_passing(self) -> bool:
        return self.guard.mode is Mode.PASSING and self.guard.passes_requests

    def _answer_lockstep(self) -> None:
        if self.guard.arm is None or not self.guard.has_answer():
            return
        if self._answered is not None and messages.stamp_of(self._answered) == self.guard.arm.stamp:
            self._applied.publish(self._answered)  # the simulator asks again until it hears
        else:
            self._send()

    def _look_at_graph(self) -> None:
        before = self.guard.passes_requests
        self._gate.look()
        if self.guard.drives and self.count_publishers(self._adapter.publisher.topic_name) > 1:
            self.guard.stop(SECOND_COMMANDER, Mode.HALTED)
        if self.guard.passes_requests != before or self.guard.drives != self._is_driving:
            self._act_on_change()

    def _send(self) -> None:
        torque = self.guard.command(self._now())
        self._follow_mode()
        if torque is not None:
            command = torque
            if self._gate.is_withholding():  # asked last, because DDS can add a subscriber at any moment
                command, self._next_look = np.zeros_like(torque), 0.0
            if self._is_driving:
                self._adapter.send(command)
            self._report_applied(torque if self.options.lockstep else command)
            self.note_progress()
        self._announce()

    def _follow_mode(self) -> None:
        if self.guard.drives != self._is_driving:
            self._is_driving = self.guard.drives
            (self._adapter.start if self._is_driving else self._adapter.stop)()

    def _report_applied(self, torque: Array) -> None:
        if self.guard.arm is not None:
            self._answered = messages.effort_message(self.guard.arm.stamp, self.reader.names, torque)
            self._applied.publish(self._answered)

    def _act_on_change(self) -> None:
        (self._announce if self.options.lockstep else self._send)()

    def _release(self, reason: str) -> None:
        self._gate.note_stop()
        if self.options.lockstep:
            self.guard.disable(reason)
        else:
            self.guard.release(reason, self._now())
        self._act_on_change()

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            self._release("disabled through guard/enable")
            response.success, response.message = True, "disabled, once the arm is at rest"
        elif objection := SHUTTING_DOWN if self._exit_by else self._gate.objection():
            response.message = objection
        else:
            self.guard.enable()
            self._act_on_change()
            response.success, response.message = True, "enabled"
        return response

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._gate.note_stop()
        self.guard.stop("stopped through guard/stop")
        self._act_on_change()
        response.success, response.message = True, "stopped until guard/enable is called"
        return response

    def _announce(self) -> None:
        self._follow_mode()
        guard = self.guard
        current = guard.mode, guard.reason, guard.passes_requests, self._gate.is_starting
        if current != self._announced:
            was_passing = self._announced[:1] == (Mode.PASSING,)
            self._announced = current
            self.report(
                "guard",
                self.state()[0],
                problem=guard.mode is Mode.HALTED
                or (guard.mode is Mode.HOLDING and (was_passing or not current[2])),
                mode=guard.mode.value,
                enabled=guard.passes_requests,
                starting=self._gate.is_starting,
                task=self._identity,
            )


def main() -> None:
    run_node("guard_node", GuardNode)


if __name__ == "__main__":
    main()
