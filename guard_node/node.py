"""`guard_node`: the only node that talks to a driver. It is the ROS shell around a `Relay`."""

import json
import signal
import time

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import SetBool, Trigger

from armscout_core.arrays import Array
from armscout_core.config.node_config import GuardConfig
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import NANOSECONDS, ArmState, MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from guard_node.adapters.registry import SIMULATOR, make_adapter
from guard_node.backstop.process import BackstopProcess
from guard_node.check.findings import first_to_fix
from guard_node.gates.hardware import HardwareGate
from guard_node.guard import RELEASE_SECONDS
from guard_node.relay import Relay
from guard_node.states import Mode

LAST_STOP_SECONDS = 2.0  # that an exit waits for the driver to take its stop


class GuardNode(ArmNode):
    """Joins a `Relay` to the topics and the services, and starts its backstop."""

    options: GuardConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        cell = self.load_workcell(GuardConfig, locked="none")
        driver, assembler = cell.arm.driver, StateAssembler(cell.arm.profile, cell.arm.driver)
        states = self.listen_to_arm(assembler, self._on_state).topic_name
        self._adapter = adapter = make_adapter(self, driver or SIMULATOR, assembler.names, states)
        self._relay = relay = Relay(cell, self.options, assembler, adapter, self, time.monotonic)
        if isinstance(relay.gate, HardwareGate):
            self._serve_check(relay.gate)
        if not self.options.lockstep:  # in which no time passes without the guard
            relay.backstop = adapter.backstop = self._start_backstop(cell.arm.profile, driver, states)
        self._exit_by: float | None = None
        if driver:  # Ctrl-Z would freeze the guard, with the last torque on
            self.further_stop_signals = (signal.SIGTSTP,)

        self._field = field = cell.arm.request_field
        self._applied = self.create_publisher(JointState, topics.APPLIED[field][0], messages.RECORDED)
        qos = messages.state_qos(self.options.lockstep)
        self._requests = self.create_subscription(JointState, topics.REQUESTS[field], self._on_request, qos)
        if cell.arm.profile.gripper:
            self.create_subscription(
                Float64,
                topics.CLOSURE,
                lambda message: setattr(relay.guard, "closure", message.data),
                messages.LATCHED,
            )
        self.create_service(SetBool, topics.ENABLE, self._on_enable)
        self.create_service(Trigger, topics.STOP, self._on_stop)
        self._relay.announce()

    def state(self) -> tuple[str, bool]:
        return self._relay.description, self._relay.guard.mode is not Mode.PASSING

    def poll(self, now: float) -> float:
        self.require_progress(now, "answered joint state")
        self._relay.poll()
        if self._exit_by is not None:
            self.is_done = now > self._exit_by or (not self._relay.is_driving and self._adapter.is_settled)
        return LONGEST_WAIT / 2

    def wind_down(self) -> None:
        self._exit_by = self._exit_by or time.monotonic() + RELEASE_SECONDS + LAST_STOP_SECONDS
        self._relay.begin_exit()

    def finish(self) -> None:
        self._relay.finish(self._adapter.flush)

    def refuse_state(self, event: str, reason: str) -> None:
        super().refuse_state(event, reason)
        self._relay.refuse_state(event, reason)

    def publish_applied(self, stamp: int, applied: Array) -> None:
        field = topics.APPLIED[self._field][1]
        self._applied.publish(messages.field_message(stamp, self.reader.names, applied, field))

    def has_second_controller(self) -> bool:
        return bool(self.count_publishers(self._requests.topic_name) > 1)

    def _on_state(self, state: ArmState) -> None:
        # The simulator's stamps are on a clock of its own.
        age_ns = self.get_clock().now().nanoseconds - state.stamp if self.options.driver else 0
        self._relay.take_state(state, age_ns / NANOSECONDS)

    def _on_request(self, message: JointState) -> None:
        try:
            setpoint = self.reader.values(message.name, getattr(message, self._field), self._field)
        except MalformedMessage as error:
            self._relay.refuse_request(str(error))
        else:
            self._relay.take_request(messages.stamp_of(message), setpoint)

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if request.data:
            objection = self._relay.enable()
            response.success, response.message = not objection, objection or "enabled"
        else:
            self._relay.release("disabled through guard/enable")
            response.success, response.message = True, "disabled, once the arm is at rest"
        return response

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._relay.stop("stopped through guard/stop")
        response.success, response.message = True, "stopped until guard/enable is called"
        return response

    def _start_backstop(self, profile: RobotProfile, driver: Driver | None, states: str) -> BackstopProcess:
        remapped = {"states": states, "commands": self._adapter.publisher.topic_name}
        if driver and driver.mode_service:
            remapped["mode_service"] = self.resolve_service_name(driver.mode_service)
        orders = {
            "namespace": self.get_namespace(),
            "profile": profile.model_dump(mode="json"),
            "driver": (driver or SIMULATOR).model_dump(mode="json") | remapped,
            "is_simulated": driver is None,
            "events": self.resolve_topic_name(topics.EVENTS),
            "announcement": {
                "mode": Mode.HALTED.value,
                "enabled": False,
                "starting": False,
                "task": self._relay.identity,
                "speed_share": self.options.speed_share,
                "state_stamp": None,
            },
        }
        return BackstopProcess(orders, self._relay.guard.interface.weight)

    def _serve_check(self, gate: HardwareGate) -> None:
        """The services through which `armscout check` works the gate."""

        def on_check(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            findings = gate.findings(time.monotonic())
            response.success, response.message = not first_to_fix(findings), json.dumps(gate.report(findings))
            return response

        def on_pulse(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            objection = gate.start_pulses(time.monotonic())
            response.success, response.message = not objection, objection or "pulsing each joint"
            return response

        def on_confirm(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            names = ", ".join(gate.confirm_reversed())
            response.success = bool(names)
            response.message = f"confirmed as reversed: {names}" if names else "no joint awaits confirmation"
            return response

        self.create_service(Trigger, topics.CONFIRM_REVERSED, on_confirm)
        self.create_service(Trigger, topics.CHECK, on_check)
        self.create_service(Trigger, topics.PULSE, on_pulse)


def main() -> None:
    run_node("guard_node", GuardNode)


if __name__ == "__main__":
    main()
