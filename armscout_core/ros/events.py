"""A node's events as plain values, for whoever follows a running graph."""

import json
from dataclasses import dataclass
from typing import Any

OK = b"\0"  # a status's level
_ROUTINE = ("episode_start", "touch", "trained")  # too frequent, or said by the next event too


@dataclass(frozen=True)
class Event:
    """One status of a `DiagnosticArray`."""

    name: str
    message: str
    values: dict[str, Any]
    source: str = ""  # the node's name
    is_problem: bool = False
    time: float = 0.0  # s, by the node's clock

    @property
    def is_news(self) -> bool:
        """Whether a person who follows the graph wants to read it."""
        return self.is_problem or self.name not in _ROUTINE


def events_of(message: Any) -> list[Event]:
    """Without any whose values are not JSON, which is none of ours."""
    events, time = [], message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    for status in message.status:
        try:
            values = {pair.key: json.loads(pair.value) for pair in status.values}
        except ValueError:
            continue
        events.append(
            Event(status.name, status.message, values, status.hardware_id, status.level != OK, time)
        )
    return events
