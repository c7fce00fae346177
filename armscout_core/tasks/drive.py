"""Between an agent's decisions and the requests of each control period."""

from collections.abc import Callable

from armscout_core.arrays import Array
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState


class Drive:
    """For one episode. This one holds the torque of each decision until the next."""

    def __init__(self, torque: Callable[[Array, ArmState], Array]) -> None:
        self._torque = torque

    def decide(self, action: Array, state: ArmState) -> None:
        self._held = self._torque(action, state)

    def request(self, state: ArmState) -> Array:
        """(..., n) N·m. It takes each joint state once, from that of the first decision on."""
        return self._held

    def command(self, state: ArmState) -> JointCommand:
        return JointCommand(effort=self.request(state))


class ZeroOrderHold(Drive):
    """Holds the command of each decision until the next."""

    def __init__(self, command: Callable[[Array, ArmState], JointCommand]) -> None:
        self._command = command

    def decide(self, action: Array, state: ArmState) -> None:
        self._held_command = self._command(action, state)

    def command(self, state: ArmState) -> JointCommand:
        return self._held_command

    def request(self, state: ArmState) -> Array:
        return self._held_command.effort
