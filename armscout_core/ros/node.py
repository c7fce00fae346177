"""The base of every node, and the loop that runs one until a signal."""

import gc
import os
import signal
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from threadpoolctl import threadpool_limits

from armscout_core.config.node_config import CellNodeConfig, NodeConfig
from armscout_core.config.settings import Settings
from armscout_core.description.task_files import with_default_task
from armscout_core.errors import BAD_INPUT_EXIT, InputError, RunError
from armscout_core.robot.joint_messages import OTHER_JOINTS, StateAssembler
from armscout_core.robot.joints import ArmState, JointReader
from armscout_core.ros import messages, topics
from armscout_core.ros.parameters import declare, given_parameters
from armscout_core.ros.transport import prefer_udp
from armscout_core.safety.workcell import Workcell, load_workcell

try:  # several times quicker per message, but absent before Jazzy
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:
    Executor = SingleThreadedExecutor

DIAGNOSTICS_PERIOD = 1.0  # s
COMPLAINT_PERIOD = 2.0  # s between repeats of one kind of complaint
LONGEST_WAIT = 0.01  # s between polls
# Each would otherwise end the process at once.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)


class ArmNode(Node, ABC):
    """The base of every node.

    Timing goes through `poll` on the steady clock, so simulated time cannot stall a watchdog.
    """

    options: NodeConfig = NodeConfig()
    reader: JointReader
    further_stop_signals: tuple[signal.Signals, ...] = ()

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.is_done = False
        self.failure: Exception | None = None
        self._events = self.create_publisher(DiagnosticArray, topics.EVENTS, messages.EVENT_QOS)
        self._diagnostics = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, messages.RELIABLE)
        self._complaints: dict[str, tuple[float, str]] = {}
        self._state_stamp: int | None = None
        self._started = time.time_ns()
        self._last_diagnosed = 0.0
        self._last_progress = time.monotonic()

    def create_subscription(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any, **options: Any
    ) -> Any:
        """Keeps an error that is meant for the user from the executor, which would print its traceback."""

        def guarded(message: Any) -> None:
            try:
                if self.failure is None:
                    callback(message)
            except (InputError, RunError, OSError) as error:
                self.failure = error

        return super().create_subscription(kind, topic, guarded, qos, **options)

    def load_workcell(
        self, schema: type[CellNodeConfig], writable: tuple[str, ...] = (), **defaults: str
    ) -> Workcell:
        """For a node that is no controller."""
        given = Settings(defaults) | with_default_task(given_parameters(self))
        self.options = config = given.check(schema)
        with given.naming_sources():
            cell = load_workcell(config, config.driver)
        declare(self, config.model_copy(update=cell.resolved_config()), writable)
        self.reader = JointReader(cell.arm.profile)
        return cell

    def listen_to_arm(self, assembler: StateAssembler, on_state: Callable[[ArmState], None]) -> Any:
        """Returns the subscription."""

        def on_message(message: JointState) -> None:
            if state := assembler.read(messages.joint_message(message), self.refuse_state):
                self._state_stamp = state.stamp
                on_state(state)

        topic = assembler.driver.states if assembler.driver else topics.JOINT_STATES
        return self.create_subscription(
            JointState, topic, on_message, messages.state_qos(self.options.lockstep)
        )

    @abstractmethod
    def state(self) -> tuple[str, bool]:
        """For `/diagnostics`: what the node is doing, and whether that is a problem."""

    def new_executor(self) -> Any:
        return Executor()

    def poll(self, now: float) -> float:
        """Does timed work. Returns how many seconds may pass before the next call."""
        return LONGEST_WAIT

    def wind_down(self) -> None:
        """Runs on a signal, or when the process that started the node has ended.

        The node goes on until it sets `is_done`.
        """
        self.is_done = True

    def finish(self) -> None:
        """Runs last, while publishing still works."""

    def refuse_state(self, event: str, reason: str) -> None:
        self.complain(event, f"ignored a joint state: {reason}", once=event == OTHER_JOINTS)

    def report(self, event: str, message: str, *, problem: bool = False, **values: Any) -> None:
        """Logs an event and publishes it, with the stamp that places it among the joint states."""
        values |= {"state_stamp": self._state_stamp, "node_started": self._started}
        if problem:
            self.get_logger().warning(message)
        else:
            self.get_logger().info(message)
        self._events.publish(self._status(event, message, problem, values))

    def complain(self, event: str, message: str, *, once: bool = False) -> None:
        """Reports a problem that may come at the rate of a topic."""
        now = time.monotonic()
        if event not in self._complaints or (
            not once and now - self._complaints[event][0] > COMPLAINT_PERIOD
        ):
            self._complaints[event] = now, message
            self.report(event, message, problem=True)

    def note_progress(self) -> None:
        self._last_progress = time.monotonic()

    def require_progress(self, now: float, awaited: str) -> None:
        if self.options.lockstep and now - self._last_progress > self.options.lockstep_timeout:
            raise RunError(f"lock-step stalled: no {awaited} for {self.options.lockstep_timeout:g} s")

    def diagnose(self, now: float) -> None:
        if now - self._last_diagnosed >= DIAGNOSTICS_PERIOD:
            self._last_diagnosed = now
            recent = {
                event: text
                for event, (at, text) in self._complaints.items()
                if now - at < 2 * COMPLAINT_PERIOD
            }
            text, problem = self.state()
            self._diagnostics.publish(
                self._status(self.get_fully_qualified_name(), text, problem or bool(recent), recent)
            )

    def _status(self, name: str, text: str, problem: bool, values: dict[str, Any]) -> DiagnosticArray:
        stamp = self.get_clock().now().to_msg()
        return messages.status_message(stamp, name, self.get_name(), text, problem=problem, values=values)


def answer_later(service: Any, keep: Callable[[Callable[[], None]], None]) -> None:
    """Hands each of the service's answers to `keep`, as a call that sends it.

    rclpy has no other way to keep a request waiting while the node goes on publishing.
    """
    send = service.send_response
    service.send_response = lambda response, header: keep(lambda: send(response, header))


class _Ending:
    """Notes a signal to end.

    rclpy's own signal handlers end the context first, and then no last safe command can be sent.
    """

    def __init__(self) -> None:
        self._parent, self._is_signalled = os.getppid(), False
        self.catch(STOP_SIGNALS)
        if launcher := os.environ.get("ARMSCOUT_LAUNCHER"):
            try:
                os.kill(int(launcher), 0)  # only asks whether it exists
            except ProcessLookupError:  # it ended while this node was still importing
                self._parent = int(launcher)

    def catch(self, signals: tuple[signal.Signals, ...]) -> None:
        for number in signals:
            signal.signal(number, self._on_signal)

    def take_signal(self) -> bool:
        if not self._is_signalled:
            return False
        self._is_signalled = False
        return True

    def take_orphaning(self) -> bool:
        """`ros2 launch` leaves its nodes running if it is killed, or even terminated."""
        parent, self._parent = self._parent, os.getppid()
        return parent != self._parent

    def _on_signal(self, *_: object) -> None:
        self._is_signalled = True


def run_node(name: str, create: Callable[[str], ArmNode]) -> None:
    """Runs a node until it is done or signalled. Exits 2 on bad input and 1 on a failed run."""
    ending = _Ending()
    prefer_udp()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with threadpool_limits(1):
            _spin(create(name), ending)
    except (InputError, RunError, OSError) as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT if isinstance(error, InputError) else 1)
    finally:
        rclpy.shutdown()
        gc.unfreeze()  # or OMPL's bindings report a leak as the process ends


def _spin(node: ArmNode, ending: _Ending) -> None:
    ending.catch(node.further_stop_signals)
    executor = node.new_executor()
    executor.add_node(node)
    # A full collection would otherwise walk all that was imported, for longer than a control period.
    gc.collect()
    gc.freeze()
    try:
        while not node.is_done:
            if ending.take_orphaning():
                node.report("orphaned", "the process that started this node has ended", problem=True)
                node.wind_down()
            if ending.take_signal():
                node.wind_down()
            now = time.monotonic()
            node.diagnose(now)
            executor.spin_once(timeout_sec=max(0.0, min(node.poll(now), LONGEST_WAIT)))
            if node.failure:
                raise node.failure
    finally:
        node.finish()
        executor.remove_node(node)
        node.destroy_node()
