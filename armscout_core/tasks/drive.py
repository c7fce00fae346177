"""Between an agent's decisions and the commands of each control period."""

from collections.abc import Callable
from typing import Protocol

from armscout_core.arrays import Array
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState


class Drive(Protocol):
    """Turns one episode's actions into commands."""

    def decide(self, action: Array, state: ArmState) -> None:
        """Takes the action that holds until the next."""

    def command(self, state: ArmState) -> JointCommand:
        """Takes each joint state once, from that of the first decision on."""


class ZeroOrderHold:
    """A drive that holds the command of each decision until the next."""

    def __init__(self, command: Callable[[Array, ArmState], JointCommand]) -> None:
        self._command = command

    def decide(self, action: Array, state: ArmState) -> None:
        self._held = self._command(action, state)

    def command(self, state: ArmState) -> JointCommand:
        return self._held
