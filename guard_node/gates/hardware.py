"""The guard drives a physical arm only after a passed check."""

from dataclasses import asdict
from typing import Any

from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.joint_range import RANGE_MARGIN
from guard_node.check.feedback import PULSE_ROOM, WINDOW, FeedbackCheck
from guard_node.check.findings import Finding, first_to_fix
from guard_node.gates.gate import Gate
from guard_node.guard import Guard
from guard_node.link import UNDISCOVERED, DriverLink, Subscriber
from guard_node.states import State


class HardwareGate(Gate):
    """Opens after a check. That holds for this process, and so its profile, and for the pulsed driver."""

    is_starting = False

    def __init__(self, guard: Guard, link: DriverLink, law: SafetyLaw) -> None:
        """`law` is the task's. A check needs the arm near home, where an angle of the wrong sign shows."""
        self._guard, self._link, self._names = guard, link, law.arm.joint_names
        self._feedback = FeedbackCheck(law)
        self._task_law = law
        self._checked_drivers: set[bytes] = set()
        self._before_pulses: list[Finding] = []
        self._confirmed: set[int] = set()
        guard.disable("not checked yet; run armscout check")

    def look(self, now: float) -> None:
        """A subscriber whose name is still unknown may be a recorder, so it stops nothing yet."""
        if self._guard.pulses and any(each.name != UNDISCOVERED for each in self._unchecked_drivers()):
            self._guard.halt("a driver appeared that was not checked")
            self._guard.interface.forget_check()

    def is_withholding(self) -> bool:
        return False

    def objection(self, now: float) -> str:
        if not self._has_passed_pulses() or self._unchecked_drivers():
            return "this arm has not passed a check; run armscout check"
        if names := ", ".join(self.unconfirmed):
            return (
                f"{names} turns against its torque; a person must confirm that through guard/confirm_reversed"
            )
        return first_to_fix(self._findings(now, self._guard.declared_law, room=-RANGE_MARGIN / 2))

    @property
    def unconfirmed(self) -> list[str]:
        """The joints that the pulses found reversed, and that no person has confirmed."""
        found = self._guard.law.damage.reversed if self._has_passed_pulses() else []
        return [self._names[joint] for joint in found if joint not in self._confirmed]

    def confirm_reversed(self) -> list[str]:
        """For a person. Returns the joints that this confirms."""
        names = self.unconfirmed
        self._confirmed.update(map(self._names.index, names))
        return names

    def note_stop(self) -> None:
        """It never enables the guard by itself."""

    def note_state(self, state: ArmState, now: float, age: float) -> None:
        self._feedback.take(state, now, age)

    def note_refusal(self, event: str, reason: str, now: float) -> None:
        self._feedback.refuse(event, reason, now)

    def findings(self, now: float) -> list[Finding]:
        """Those that need no motion. The pulses would spoil them, so meanwhile the earlier ones stand."""
        if self._guard.state is State.CHECKING:
            return self._before_pulses
        return self._findings(now, self._task_law, PULSE_ROOM)

    def report(self, findings: list[Finding]) -> dict[str, Any]:
        """For `armscout check`."""
        pulses = self._guard.pulses
        return {
            "mode": self._guard.mode.value,
            "listening": list(map(asdict, findings)),
            "pulses": list(map(asdict, pulses.findings if pulses else [])),
            "pulses_passed": self._has_passed_pulses(),
            "unconfirmed": self.unconfirmed,
        }

    def start_pulses(self, now: float) -> str:
        """Returns why it did not, or nothing."""
        guard = self._guard
        if guard.drives:
            return f"the guard is {guard.mode.value}; disable it through guard/enable first"
        self._before_pulses = self.findings(now)
        if objection := first_to_fix(self._before_pulses) or guard.watchdog.staleness(now):
            return objection
        self._checked_drivers = {each.id for each in self._drivers()}
        guard.watchdog.is_noisy = self._feedback.is_noisy
        guard.check(self._link.knows_order)
        return ""

    def _has_passed_pulses(self) -> bool:
        return bool(self._guard.pulses and self._guard.pulses.passed)

    def _drivers(self) -> list[Subscriber]:
        return [each for each in self._link.subscribers() if not each.is_observer]

    def _unchecked_drivers(self) -> list[Subscriber]:
        return [each for each in self._drivers() if each.id not in self._checked_drivers]

    def _findings(self, now: float, law: SafetyLaw, room: float) -> list[Finding]:
        own_pause = self._guard.punctuality.recent_pause(now, WINDOW)
        feedback = self._feedback.findings(now, law, room, own_pause)
        return [*self._link.findings(), *feedback, *self._link.mode_findings(now)]
