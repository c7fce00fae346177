"""The guard's states and transitions. docs/safety.md has the same table, and a test compares the two."""

from enum import Enum
from typing import NamedTuple


class State(Enum):
    """What the guard is doing, until a trigger changes it."""

    DISABLED = "disabled"
    CHECKING = "checking"
    ENABLED = "enabled"
    HELD = "held"  # a stop that brakes and holds
    HALTED = "halted"  # a stop that trusts no feedback
    RELEASING = "releasing"  # brakes, and then disables itself


class Trigger(Enum):
    """What may change the guard's state."""

    CHECK = "check"
    CORRECT = "correct"
    ENABLE = "enable"
    HOLD = "hold"
    HALT = "halt"
    RELEASE = "release"
    DISABLE = "disable"


# A trigger that a state does not list changes nothing, so a stop keeps its first reason.
TRANSITIONS = {
    State.DISABLED: {
        Trigger.CHECK: State.CHECKING,
        Trigger.ENABLE: State.ENABLED,
        Trigger.RELEASE: State.DISABLED,
        Trigger.DISABLE: State.DISABLED,
    },
    State.CHECKING: {
        Trigger.CORRECT: State.HELD,
        Trigger.HOLD: State.DISABLED,
        Trigger.HALT: State.DISABLED,
        Trigger.RELEASE: State.DISABLED,
        Trigger.DISABLE: State.DISABLED,
    },
    State.ENABLED: {
        Trigger.HOLD: State.HELD,
        Trigger.HALT: State.HALTED,
        Trigger.RELEASE: State.RELEASING,
        Trigger.DISABLE: State.DISABLED,
    },
    State.HELD: {
        Trigger.ENABLE: State.ENABLED,
        Trigger.HALT: State.HALTED,
        Trigger.RELEASE: State.RELEASING,
        Trigger.DISABLE: State.DISABLED,
    },
    State.HALTED: {
        Trigger.CHECK: State.CHECKING,
        Trigger.ENABLE: State.ENABLED,
        Trigger.RELEASE: State.DISABLED,
        Trigger.DISABLE: State.DISABLED,
    },
    State.RELEASING: {
        Trigger.ENABLE: State.ENABLED,
        Trigger.HALT: State.DISABLED,
        Trigger.DISABLE: State.DISABLED,
    },
}


class Mode(str, Enum):
    """What the driver is sent. It follows from the state, and from how fresh the messages are."""

    DISABLED = "disabled"  # nothing, or the driver's own stop once it has been driven
    CHECKING = "checking"  # the check's pulses
    PASSING = "passing"  # the request, through the safety law
    HOLDING = "holding"  # torques that brake, then hold
    HALTED = "halted"  # the driver's own stop


class Verdict(NamedTuple):
    """A mode, and why it is called for."""

    mode: Mode
    reason: str
