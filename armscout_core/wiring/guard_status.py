"""What a controller knows of the guard, from its events."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from armscout_core.errors import InputError
from armscout_core.robot.command import UNMEASURED, ServoResponse

DAMAGE_KEYS = ("locked", "home", "max_torque")  # the parts of an identity that locked joints change


@dataclass(frozen=True)
class GuardStatus:
    """The guard's state, as its latest event gave it."""

    text: str = "not heard yet"
    passes_requests: bool = False
    drives: bool = False  # it sends torques of any kind
    is_starting: bool = False  # it is about to enable itself for a simulator
    state_stamp: int = 0  # of the last joint state that it had seen
    pulse_seconds: float = 0.0  # that it took to find untold faults
    speed_share: float = 1.0  # of each joint's top speed, that it allows
    response: ServoResponse = UNMEASURED

    @classmethod
    def from_event(cls, text: str, values: Mapping[str, str]) -> "GuardStatus":
        """`values` are JSON."""
        return cls(
            text,
            passes_requests=values.get("enabled") == json.dumps(True),
            drives=json.loads(values.get("mode", "null")) not in ("disabled", "halted"),
            is_starting=values.get("starting") == json.dumps(True),
            state_stamp=json.loads(values.get("state_stamp", "0")) or 0,
            pulse_seconds=json.loads(values.get("pulse_seconds", "0")),
            speed_share=json.loads(values.get("speed_share", "1")),
            response=ServoResponse(**json.loads(values.get("response", "{}"))),
        )


def require_same_cell(ours: Mapping[str, Any], guards: Mapping[str, Any], *, is_provisional: bool) -> None:
    """Compares two identities, each with its `driver`.

    Joints that the controller finds by itself, or that the simulator locks, need not concern the guard.
    """
    may_differ = is_provisional or (guards.get("locked") == [] and not ours["driver"])
    for key, value in guards.items():
        if ours.get(key) != value and not (may_differ and key in DAMAGE_KEYS):
            raise InputError(f"this controller has {key} {ours.get(key)}, but the guard has {value}")
