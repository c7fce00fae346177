"""What the guard asks of a command interface. Times are seconds on a steady clock."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check.findings import Finding
from guard_node.states import Verdict
from guard_node.weight import Weight


class Check(Protocol):
    """The half of `armscout check` that moves the arm."""

    findings: list[Finding]
    is_done: bool
    corrected_law: SafetyLaw | None  # for the damage that it found, if the guard is to allow for it
    seconds: float  # that it took to find that damage

    @property
    def passed(self) -> bool: ...

    @property
    def measured(self) -> dict[str, Any]:
        """What a controller needs to know of its measurements."""

    def break_off(self, reason: str) -> None: ...


class CommandInterface(ABC):
    """The limiter, hold, stop and check for one kind of setpoint (n,). The guard says which acts."""

    law: SafetyLaw  # the one in force, with what the last check has found
    weight: Weight  # what the link to the driver adds to each setpoint

    def applied(self, setpoint: Array) -> Array:
        """What the controller is told of the last setpoint."""
        return setpoint

    @abstractmethod
    def withhold(self) -> Array:
        """A setpoint that moves nothing, to be sent in place of the last."""

    @abstractmethod
    def objection(self, request: Array) -> str:
        """Why no controller of this arm could mean these torques or velocities. Empty if one could."""

    @abstractmethod
    def start(self, state: ArmState | None, was_disabled: bool) -> None:
        """The guard has been enabled, with the arm at `state`."""

    @abstractmethod
    def let_go(self) -> None:
        """The guard has been disabled."""

    @abstractmethod
    def note_lost_commands(self) -> None:
        """The last ones did not act, so an arm that has slowed or stood still has met nothing."""

    @abstractmethod
    def take_state(self, state: ArmState, gap: float, measured_at: float) -> None:
        """Takes each new joint state first. `gap` is the s since the one before."""

    @abstractmethod
    def watch(self, state: ArmState, gap: float, is_passing: bool, closure: float | None) -> Verdict | None:
        """The stop that is needed, if the arm does not move as it was told. `closure` is the gripper's."""

    @abstractmethod
    def limit(self, request: Array, state: ArmState, now: float) -> Array:
        """The nearest setpoint to `request` that keeps the arm within its limits."""

    @abstractmethod
    def hold(self, state: ArmState, now: float) -> Array:
        """The setpoint that brakes the arm, and then holds it where it has come to rest."""

    @abstractmethod
    def stop(self, now: float) -> Array:
        """The setpoint while no joint state can be trusted."""

    def lose_feedback(self, last: ArmState) -> None:
        """The joint states have stopped after `last`, while the guard drives the arm."""

    def poll(self, now: float) -> None:
        """Does timed work. It is called every few ms."""

    @property
    @abstractmethod
    def check(self) -> Check | None:
        """The last one, while it holds good."""

    @property
    @abstractmethod
    def check_setpoint(self) -> Array:
        """What the check that is under way sends."""

    @abstractmethod
    def start_check(self, state: ArmState, knows_order: bool) -> None:
        """Replaces the last one. `knows_order` is the link's."""

    @abstractmethod
    def advance_check(self, state: ArmState) -> Check:
        """Takes each joint state once. What a check that passes has found goes into `law`."""

    @abstractmethod
    def forget_check(self) -> None:
        """What it found is in doubt."""
