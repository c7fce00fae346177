"""What the page can ask of a graph, all through the topics and services that any program may use."""

import time
import uuid
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from armscout.client import Result
from armscout.live.menu import Breakage
from armscout.live.situation import Situation, Tone
from armscout_core.arrays import Array
from armscout_core.ros import goal_messages, messages, topics
from armscout_core.ros.node import ArmNode
from guard_node.gates.simulator import is_only_simulator
from guard_node.link import Subscriber

PATIENCE = 3.0  # s for a service to answer
COMMAND_TYPE = topics.INTERFACES[topics.COMMANDS].type.replace("/", "/msg/")
NO_STOP = "The guard does not answer. If the arm moves, press its emergency stop."
_TONES: dict[str, Tone] = {"reached": "good", "refused": "bad", "stopped": "bad"}


class _Call(NamedTuple):
    """A request to a service, whose answer is awaited."""

    client: Any
    future: Any
    deadline: float
    on_answer: Callable[[Any], None]
    if_silent: str


class Controls:
    """Sends the page's commands, and keeps what became of them."""

    def __init__(self, node: ArmNode, situation: Situation) -> None:
        self._node, self._situation = node, situation
        self.goal = np.zeros(3)  # m, as dragged or typed
        self.verdict: tuple[str, Tone] = "", "plain"  # on that goal
        self.notice: tuple[str, float] = "", 0.0  # why a command has failed, and when on the steady clock
        self._awaited = ""  # the name of the request that the verdict waits for
        self._calls: deque[_Call] = deque()
        self._clients: dict[str, Any] = {}
        for kind, service in (
            (Trigger, topics.STOP),
            (SetBool, topics.ENABLE),
            (Trigger, topics.CANCEL),
            (Trigger, topics.SPOT_CHECK),
        ):
            self._client(kind, service)  # found before it is needed
        self._goals = node.create_publisher(DiagnosticArray, topics.GOAL_REQUEST, messages.RELIABLE)
        self._questions = node.create_publisher(DiagnosticArray, topics.CAN_REACH_REQUEST, messages.RELIABLE)
        for topic, is_prediction in (topics.GOAL_RESULT, False), (topics.CAN_REACH_RESULT, True):
            node.create_subscription(
                DiagnosticArray, topic, partial(self._on_result, is_prediction), messages.RESULTS
            )

    def stop(self) -> None:
        """From any thread."""
        self._call(topics.STOP, Trigger.Request(), if_silent=NO_STOP)

    def may_resume(self, now: float) -> bool:
        """Only a stopped simulation. Even a guard without a driver may have a real arm listening."""
        guard = self._situation.guard
        if guard is None or guard.values["enabled"] or guard.values["mode"] not in ("holding", "halted"):
            return False
        return self._situation.kind(now) == "simulation" and self._commands_only_the_simulator()

    def resume(self) -> None:
        if self.may_resume(time.monotonic()):
            self._call(topics.ENABLE, SetBool.Request(data=True))
        else:
            self.notify("The page enables only a simulation that was stopped. Use armscout enable.")

    def cancel(self) -> None:
        self._call(topics.CANCEL, Trigger.Request())

    @property
    def has_spot_check(self) -> bool:
        return bool(self._clients[topics.SPOT_CHECK].service_is_ready())

    def spot_check(self) -> None:
        self._call(topics.SPOT_CHECK, Trigger.Request())

    def move_goal(self, position: Array) -> None:
        self.goal, self._awaited, self.verdict = position, "", ("", "plain")

    def ask(self, position: Array) -> None:
        self._request(self._questions, position, "Asking whether it can be reached.")

    def send(self, position: Array) -> None:
        self._request(self._goals, position, "Sent.")

    def strike(self, plant: str, breakage: Breakage) -> None:
        def set_to(value: str) -> None:
            request = SetParameters.Request(
                parameters=[Parameter(breakage.parameter, value=value).to_parameter_msg()]
            )
            self._call(
                f"{plant}/set_parameters", request, lambda answer: self.notify(answer.results[0].reason)
            )

        def add_to(present: dict[str, str]) -> None:
            set_to(",".join(sorted({*present["seized"].split(","), breakage.value} - {"", "none"})))

        if breakage.parameter == "seized":  # whose new value frees the joints that it leaves out
            self.read_parameters(plant, ["seized"], add_to)
        else:
            set_to(breakage.value)

    def find_parameters(self, node: str) -> bool:
        """Returns whether that node's can be read and set by now."""
        reader = self._client(GetParameters, f"{node}/get_parameters")
        writer = self._client(SetParameters, f"{node}/set_parameters")
        return bool(reader.service_is_ready() and writer.service_is_ready())

    def read_parameters(self, node: str, names: list[str], take: Callable[[dict[str, str]], None]) -> None:
        """Those that are text."""

        def on_answer(answer: Any) -> None:
            take(dict(zip(names, (each.string_value for each in answer.values), strict=False)))

        self._call(f"{node}/get_parameters", GetParameters.Request(names=names), on_answer)

    def notify(self, text: str) -> None:
        self.notice = text, time.monotonic()

    def poll(self, now: float) -> None:
        """Passes the services' answers on."""
        for _ in range(len(self._calls)):
            call = self._calls.popleft()
            if call.future.done():
                call.on_answer(call.future.result())
            elif now > call.deadline:
                call.client.remove_pending_request(call.future)
                self.notify(call.if_silent)
            else:
                self._calls.append(call)

    def _client(self, kind: type, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._node.create_client(kind, service)
        return self._clients[service]

    def _call(
        self, service: str, request: Any, on_answer: Callable[[Any], None] | None = None, if_silent: str = ""
    ) -> None:
        client, if_silent = self._clients[service], if_silent or f"Nothing answers {service}."
        if not client.service_is_ready():
            return self.notify(if_silent)
        future, deadline = client.call_async(request), time.monotonic() + PATIENCE
        self._calls.append(_Call(client, future, deadline, on_answer or self._on_answer, if_silent))

    def _on_answer(self, answer: Any) -> None:
        self.notify("" if answer.success else f"Refused: {answer.message}.")

    def _request(self, requests: Any, position: Array, meanwhile: str) -> None:
        self.move_goal(position)
        if not requests.get_subscription_count():
            self.verdict = "No controller listens.", "bad"
            return
        self._awaited, self.verdict = uuid.uuid4().hex, (meanwhile, "busy")
        request = goal_messages.Request(position=tuple(position.tolist()))
        requests.publish(goal_messages.request_message(self._awaited, "", request))

    def _on_result(self, is_prediction: bool, message: DiagnosticArray) -> None:
        name, result = goal_messages.result_of(message)
        if name and name == self._awaited:
            self.verdict = (
                Result.of(result).in_words(is_prediction=is_prediction),
                _TONES.get(result.status, "plain"),
            )

    def _commands_only_the_simulator(self) -> bool:
        """On whichever topic the guard sends them."""
        node, guard = self._node, (self._situation.guard_node, self._node.get_namespace())
        if guard not in node.get_node_names_and_namespaces():
            return False
        published = node.get_publisher_names_and_types_by_node(*guard)
        found = [
            node.get_subscriptions_info_by_topic(name) for name, types in published if COMMAND_TYPE in types
        ]
        return is_only_simulator([Subscriber(each.node_name, b"") for own in found for each in own])
