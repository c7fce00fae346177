"""What an agent chose at its last decisions, since a late reward brings `learn` several steps after `act`."""

from collections import deque

from armscout_core.arrays import Array
from armscout_core.tasks.task import Observation

KEPT = 1024  # decisions: the longest `reward_topic_latency` at 200 Hz


class RecentChoices:
    """Choices by the very observation that each was made at."""

    def __init__(self) -> None:
        self._choices: deque[tuple[Observation, Array]] = deque(maxlen=KEPT)

    def add(self, observation: Observation, choice: Array) -> None:
        self._choices.append((observation, choice))

    def at(self, observation: Observation) -> Array | None:
        return next((choice for seen, choice in reversed(self._choices) if seen is observation), None)
