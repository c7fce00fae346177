"""A command's own node, through which it hears a running graph and calls its guard."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_namespace import validate_namespace
from std_srvs.srv import SetBool, Trigger

from armscout_core.errors import InputError, RunError
from armscout_core.ros import qos, topics
from armscout_core.ros.events import Event, events_of
from armscout_core.ros.transport import prefer_udp

T = TypeVar("T")
PATIENCE = 6.0  # s for a guard to be found, or to answer. DDS announces a node every 3 s at the latest.
POLL, SETTLE_SECONDS = 0.01, 0.3  # s


class Connection:
    """Collects the events of one namespace, and calls the guard there."""

    def __init__(self, context: rclpy.Context, namespace: str) -> None:
        try:
            validate_namespace(f"/{namespace.strip('/')}")  # a node that fails would also warn
        except InvalidNamespaceException as error:
            raise InputError(f"--namespace: {namespace!r} is no ROS namespace") from error
        node = rclpy.create_node(f"armscout_{os.getpid()}", namespace=namespace.strip("/"), context=context)
        self._node, self.namespace = node, str(node.get_namespace())
        self._heard: list[Event] = []
        node.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, qos.EVENT_QOS)
        self._stop, self._enable = (
            node.create_client(Trigger, topics.STOP),
            node.create_client(SetBool, topics.ENABLE),
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(node)

    def command(self, name: str) -> str:
        """What a person types to run `watch`, `stop` or `enable` in this namespace."""
        return f"armscout {name}" + ("" if self.namespace == "/sim" else f" --namespace {self.namespace}")

    def hear_progress(self) -> None:
        """The controller's `progress` then comes among the events."""
        self._node.create_subscription(DiagnosticArray, topics.PROGRESS, self._on_event, qos.RELIABLE)

    def events(self, seconds: float) -> list[Event]:
        """Those since the last call. Without any, it waits for one for up to `seconds`."""
        self._executor.spin_once(timeout_sec=0 if self._heard else seconds)
        heard, self._heard = self._heard, []
        return heard

    def guard_event(self, is_awaited: Callable[[Event], bool], seconds: float) -> Event | None:
        """The guard's latest, once that is the awaited one, or else after `seconds`."""

        def latest() -> Event | None:
            return next((each for each in reversed(self._heard) if each.name == "guard"), None)

        self._wait(lambda: (event := latest()) and is_awaited(event), seconds)
        self._wait(lambda: False, SETTLE_SECONDS)  # the first events that come are old ones
        return latest()

    def finds_guard(self, seconds: float) -> bool:
        return bool(self._wait(self._stop.service_is_ready, seconds))

    def require_guard(self) -> None:
        if not self.finds_guard(PATIENCE):
            others = " or ".join(self.other_guards())
            advice = (
                f"One runs elsewhere: give --namespace {others}"
                if others
                else "Start one with armscout up, or give its --namespace and its ROS_DOMAIN_ID"
            )
            raise InputError(f"no guard runs in the namespace {self.namespace}. {advice}")

    def other_guards(self) -> list[str]:
        """Their namespaces, as far as discovery has come."""
        found = self._node.get_node_names_and_namespaces()
        return sorted({space for name, space in found if name == "guard_node"} - {self.namespace})

    def stop(self) -> None:
        self._call(self._stop, Trigger.Request())

    def enable(self) -> None:
        answer = self._call(self._enable, SetBool.Request(data=True))
        if not answer.success:
            raise RunError(f"the guard in {self.namespace} was not enabled: {answer.message}")

    def _call(self, service: Any, request: Any) -> Any:
        self.require_guard()
        self._wait(service.service_is_ready, PATIENCE)
        answer = service.call_async(request)
        if not self._wait(answer.done, PATIENCE):
            advice = "If the arm moves, press its emergency stop"
            raise RunError(f"the guard in {self.namespace} did not answer {service.srv_name}. {advice}")
        return answer.result()

    def _wait(self, found: Callable[[], T], seconds: float) -> T:
        end = time.monotonic() + seconds
        while not (value := found()) and time.monotonic() < end:
            self._executor.spin_once(timeout_sec=POLL)
        return value

    def _on_event(self, message: DiagnosticArray) -> None:
        self._heard += events_of(message)


@contextmanager
def connected(
    namespace: str, environment: Mapping[str, str], domain: int | None = None
) -> Iterator[Connection]:
    """This process then looks for other nodes only as far as that `environment` says."""
    os.environ.update(environment)
    prefer_udp()
    context = rclpy.Context()
    rclpy.init(
        args=["--ros-args", "--disable-external-lib-logs"],
        context=context,
        domain_id=domain,
        signal_handler_options=SignalHandlerOptions.NO,  # a command stops its nodes in order on Ctrl-C
    )
    try:
        yield Connection(context, namespace)
    finally:
        rclpy.shutdown(context=context)
