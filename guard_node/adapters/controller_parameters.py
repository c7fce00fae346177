"""What a controller's own parameters say of it, which the check asks before it sends anything."""

from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from armscout_core.description.hardware import Driver
from guard_node.check import remedies
from guard_node.check.findings import Finding, judged

JOINTS, INTERFACE = "joints", "interface_name"


class ControllerParameters:
    """Asks the node that the commands' topic is named after. Each look judges the answer before."""

    def __init__(self, node: Node, topic: str, driver: Driver, names: list[str]) -> None:
        self._driver, self._names, self._controller = driver, names, topic.rpartition("/")[0]
        self._client = node.create_client(GetParameters, f"{self._controller}/get_parameters")
        self._pending: dict[str, Any] = {}
        self._values: dict[str, Any] = {}  # None for one that it does not have

    @property
    def confirms_order(self) -> bool:
        return self._joints[: len(self._names)] == self._names

    def findings(self) -> list[Finding]:
        is_there = self._ask()
        if is_there and len(self._values) < 2:
            return [
                Finding(
                    "controller", "fix", f"{self._controller} has not answered yet. Ask again in a moment"
                )
            ]
        interface = self._values.get(INTERFACE) and self._values[INTERFACE].string_value
        if interface and interface != self._driver.interface:
            seen = f"{self._controller} takes a {interface}, and not a {self._driver.interface}"
            return [Finding("controller", "fix", f"{seen}. Choose the driver that fits")]
        is_named = self._driver.adapter == "trajectory"
        if not self._joints:
            doubt = (
                f"{self._controller} does not list its joints. Make sure that their order is the profile's"
            )
            return [] if is_named else [Finding("order", "note", doubt)]
        is_right = sorted(self._joints) == sorted(self._names) if is_named else self.confirms_order
        is_right &= len(self._joints) == len(self._names) + self._driver.extra_values
        return [
            judged("order", is_right, f"the controller takes {', '.join(self._joints)}", remedies.JOINT_ORDER)
        ]

    @property
    def _joints(self) -> list[str]:
        return list(self._values[JOINTS].string_array_value) if self._values.get(JOINTS) else []

    def _ask(self) -> bool:
        """One at a time, because rclcpp answers nothing if it lacks any."""
        if not self._client.service_is_ready():
            self._values.clear()
            return False
        for name in JOINTS, INTERFACE:
            if (answer := self._pending.get(name)) is not None and answer.done():
                self._values[name] = next(iter(answer.result().values), None)
            elif answer is not None:
                self._client.remove_pending_request(answer)
            self._pending[name] = self._client.call_async(GetParameters.Request(names=[name]))
        return True
