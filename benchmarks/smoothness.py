"""How roughly an agent drives an arm's joints, from the torques that the safety law lets through."""

from collections.abc import Iterable, Sequence
from unittest.mock import patch

import numpy as np

from armscout_core.arrays import Array
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState

STRONG = 0.5  # of a joint's torque limit


def count_swings(torques: Array, limit: float) -> int:
    """How often one joint's torques (T,) go from strong in one direction to strong in the other."""
    directions = np.sign(torques[np.abs(torques) > STRONG * limit])
    return int(np.count_nonzero(np.diff(directions)))


def roughness(episodes: Sequence[Array], limits: Array, period: float) -> tuple[float, float]:
    """The mean rate of change of torque in N·m/s, and the swings per minute, each of its worst joint.

    An episode holds the torques (T, f) in N·m, one row every `period` s.
    """
    seconds = period * sum(len(torques) - 1 for torques in episodes)
    change = np.sum([np.abs(np.diff(torques, axis=0)).sum(axis=0) for torques in episodes], axis=0)
    swings = np.sum([list(map(count_swings, torques.T, limits)) for torques in episodes], axis=0)
    return float(change.max() / seconds), float(60 * swings.max() / seconds)


class TorqueLog:
    """The torques of a run's episodes, and their roughness."""

    def __init__(self, run: Run) -> None:
        self._agent, self._task = run.agent, run.arm_task
        self._episodes: list[Array] = []

    def watch(self, episodes: Iterable[EpisodeRecord]) -> list[EpisodeRecord]:
        """Plays the run's `episodes`, which must not have begun. It listens through the agent's `refine`."""
        torques: list[Array] = []

        def listen(request: Array, state: ArmState) -> Array:
            assert state.applied is not None
            torques.append(state.applied[self._task.law.free])
            return request

        records = []
        with patch.multiple(self._agent, acts_every_period=True, refine=listen):
            for record in episodes:
                records.append(record)
                self._episodes.append(np.array(torques))
                torques.clear()
        return records

    def figures(self, phase: str) -> dict[str, float]:
        law = self._task.law
        change, swings = roughness(self._episodes, law.torque.most[law.free], self._task.arm.period)
        return {f"{phase}_torque_rate": round(change, 2), f"{phase}_swings": round(swings, 1)}
