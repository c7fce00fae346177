"""`armscout check`: asks the running guard to examine its driver and arm, and shows what it finds."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from armscout_core.errors import InputError, RunError
from armscout_core.ros import topics
from armscout_core.ros.transport import prefer_udp

DISCOVERY_SECONDS = 8.0
SETTLE_SECONDS = 4.0  # that a guard gets to find its driver and hear enough of it
POLL_SECONDS = 0.25
QUESTION = (
    "Each joint will now turn a few degrees both ways. Is the arm clear, and its emergency stop in your hand?"
)
REVERSED = (
    "{} turns against its torque. If its encoder were reversed instead, the model would be wrong. "
    "Have you seen that its angle has the model's sign, so that the guard may turn its torque round?"
)

Line = dict[str, str]


def check(
    namespace: str,
    agrees: Callable[[str], bool],
    confirms: Callable[[str], bool],
    show: Callable[[str], None],
) -> dict[str, Any]:
    """`agrees` is asked before the pulses, and `confirms` if they find a reversed joint."""
    lines: list[Line] = []

    def add(new: list[Line]) -> None:
        for line in new:
            verdict = "FIX" if line["verdict"] == "fix" else line["verdict"]
            show(f"{verdict:<5}{line['subject']}: {line['text']}")
        lines.extend(new)

    with _node(namespace) as node:
        is_right, report = _report(node)
        deadline = time.monotonic() + SETTLE_SECONDS
        while not is_right and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            is_right, report = _report(node)
        if report["mode"] not in ("disabled", "halted"):
            raise InputError(f"the guard is {report['mode']}; disable it through guard/enable first")
        add(report["listening"])
        pulsed = is_right and agrees(QUESTION)
        passed = pulsed and _pulse(node, add)
        unconfirmed = _report(node)[1].get("unconfirmed", []) if passed else []
        if unconfirmed and confirms(REVERSED.format(", ".join(unconfirmed))):
            unconfirmed = [] if _call(node, topics.CONFIRM_REVERSED).success else unconfirmed
        enable, confirm = map(node.resolve_service_name, (topics.ENABLE, topics.CONFIRM_REVERSED))
    result = {
        "passed": passed and not unconfirmed,
        "pulsed": pulsed,
        "findings": lines,
        "enable_service": enable,
    }
    return result | ({"unconfirmed": unconfirmed, "confirm_service": confirm} if unconfirmed else {})


def _pulse(node: Node, add: Callable[[list[Line]], None]) -> bool:
    try:
        answer = _call(node, topics.PULSE)
        if not answer.success:
            raise InputError(f"the guard sent no pulse: {answer.message}")
        shown = 0
        while True:
            time.sleep(POLL_SECONDS)
            _, report = _report(node)
            add(report["pulses"][shown:])
            shown = len(report["pulses"])
            if report["mode"] != "checking":
                return bool(report["pulses_passed"])
    except KeyboardInterrupt:
        _call(node, topics.STOP)
        print("The pulses are stopped.", file=sys.stderr)
        raise


def _report(node: Node) -> tuple[bool, dict[str, Any]]:
    answer = _call(node, topics.CHECK)
    return answer.success, json.loads(answer.message)


def _call(node: Node, service: str) -> Any:
    client = next((c for c in node.clients if c.srv_name == service), None) or node.create_client(
        Trigger, service
    )
    if not client.wait_for_service(DISCOVERY_SECONDS):
        raise InputError(
            f"no guard with a driver serves {node.resolve_service_name(service)}. Start one with "
            "armscout up --driver NAME, or jaco_hardware.launch.py, and give its namespace as --namespace"
        )
    answer = client.call_async(Trigger.Request())
    rclpy.spin_until_future_complete(node, answer, timeout_sec=DISCOVERY_SECONDS)
    if not answer.done():
        raise RunError(f"the guard did not answer {service}. If the arm moves, press its emergency stop")
    return answer.result()


@contextmanager
def _node(namespace: str) -> Iterator[Node]:
    prefer_udp()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C must still reach the guard
    try:
        node = rclpy.create_node(f"armscout_check_{os.getpid()}", namespace=namespace)
        node.create_client(Trigger, topics.STOP)  # found before it is needed
        yield node
    except InvalidNamespaceException as error:
        raise InputError(f"--namespace: {namespace!r} is no ROS namespace") from error
    finally:
        rclpy.shutdown()
