"""The guard enables itself only if the simulator alone listens. A simulation must never move a real arm."""

from collections.abc import Sequence

from armscout_core.robot.damage import Damage
from armscout_core.robot.joints import ArmState
from guard_node.gates.gate import Gate
from guard_node.guard import Guard
from guard_node.link import UNDISCOVERED, DriverLink, Subscriber
from guard_node.states import Mode, State

SIMULATORS = {"sim_node", "player_node"}
DISCOVERY_SECONDS = 3.5  # a driver that is already running may stay unseen until its next DDS announcement


def strangers(subscribers: Sequence[Subscriber]) -> list[str]:
    """The names of those that might be a real driver."""
    return sorted(each.name for each in subscribers if each.name not in SIMULATORS and not each.is_observer)


def is_only_simulator(subscribers: Sequence[Subscriber]) -> bool:
    return any(each.name in SIMULATORS for each in subscribers) and not strangers(subscribers)


class SimulatorGate(Gate):
    """Enables the guard by itself, while nothing but a simulator subscribes to the commands."""

    def __init__(self, guard: Guard, link: DriverLink, now: float) -> None:
        self._guard, self._link = guard, link
        self._first_look = now + DISCOVERY_SECONDS
        self._decides = True  # until a person does, through the services
        self._has_enabled = False
        self._pulsed_again_with: Damage | None = None
        self._known_receivers: int | None = None  # how many there were at the last look, if all had names

    @property
    def is_starting(self) -> bool:
        return self._decides and (not self._has_enabled or self._guard.mode is Mode.CHECKING)

    def look(self, now: float) -> None:
        if not self._decides or now < self._first_look:
            return
        receivers, subscribers = self._link.receiver_count(), self._link.subscribers()
        named = [each for each in subscribers if each.name != UNDISCOVERED]
        self._known_receivers = receivers if len(named) == len(subscribers) >= receivers else None
        if others := strangers(named):
            reason = f"{', '.join(others)} subscribes to the commands and may be a real arm"
            self._guard.disable(f"{reason}; call guard/enable to drive it")
            self.is_among_strangers = True
            self._decides = self._has_enabled = False
        elif not self._has_enabled and is_only_simulator(subscribers) and not self._awaits_state():
            self._has_enabled = True
            self._guard.enable()
        elif self._has_enabled and self._may_have_reversed():
            self._pulsed_again_with = self._guard.law.damage
            self._guard.enable()

    def is_withholding(self) -> bool:
        """A subscriber that is new, or has no name yet, may be a driver."""
        return self._has_enabled and self._link.receiver_count() != self._known_receivers

    def objection(self, now: float) -> str:
        """A person who enables the guard accepts whoever listens."""
        if self._awaits_state():
            return "no joint state has come yet, and the guard must pulse the joints first"
        if self._guard.mode is Mode.DISABLED:
            self._decides = self._has_enabled = self.is_among_strangers = False
        return ""

    def note_stop(self) -> None:
        """A person's stop is never followed by enabling itself."""
        self._decides = self._has_enabled

    def note_state(self, state: ArmState, now: float, age: float) -> None:
        """The simulator's feedback needs no check."""

    def note_refusal(self, event: str, reason: str, now: float) -> None:
        """The simulator's refused messages need no check."""

    def _awaits_state(self) -> bool:
        return self._guard.must_find_damage and self._guard.joint_state is None

    def _may_have_reversed(self) -> bool:
        """A joint has run away. If pulsing again has found nothing new before, the stop stays."""
        guard = self._guard
        is_in_doubt = guard.state is State.HALTED and guard.must_find_damage
        return is_in_doubt and guard.law.damage != self._pulsed_again_with
