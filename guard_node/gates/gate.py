"""What the guard asks of a gate. Times are seconds on a steady clock."""

from abc import ABC, abstractmethod

from armscout_core.robot.joints import ArmState


class Gate(ABC):
    """Decides whether the guard may be enabled."""

    is_among_strangers = False  # others subscribe to the commands, and no person has accepted them

    @property
    @abstractmethod
    def is_starting(self) -> bool:
        """Whether it is about to enable the guard by itself."""

    @abstractmethod
    def look(self, now: float) -> None:
        """Judges who subscribes to the commands."""

    @abstractmethod
    def is_withholding(self) -> bool:
        """Whether a torque that is sent now must be replaced by zero."""

    @abstractmethod
    def objection(self, now: float) -> str:
        """To a person's request to enable the guard. Empty if there is none."""

    @abstractmethod
    def note_stop(self) -> None:
        """A person has stopped or disabled the guard."""

    @abstractmethod
    def note_state(self, state: ArmState, now: float, age: float) -> None:
        """A joint state has arrived, `age` s after its stamp."""

    @abstractmethod
    def note_refusal(self, event: str, reason: str, now: float) -> None:
        """A joint-state message was refused."""
