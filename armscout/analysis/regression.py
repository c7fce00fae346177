"""A policy's requests on the recorded states, against the recorded requests."""

from dataclasses import dataclass, replace

import numpy as np

from armscout.analysis.result import Figures, Missing
from armscout.recordings.episodes import finished_episodes
from armscout.recordings.recording import Recording
from armscout.recordings.series import SAME_MOMENT
from armscout_core.arrays import Array
from armscout_core.control.follower import NOT_REPLAYED, Follower
from armscout_core.learning.run import Run


@dataclass(frozen=True)
class Regression:
    """How a policy's requests compare with the recorded ones."""

    figures: Figures
    seconds: Array  # (D,) of each decision
    differences: Array  # (D,) the largest over the joints, as a share of that joint's torque limit


def regression(recording: Recording, run: Run, tolerance: float, min_agreement: float | None) -> Regression:
    """Training episodes are left out: they explored, with a policy that was still changing."""
    if not len(recording.requests):
        raise Missing("the bag has no torque_request to compare with")
    if run.arm_task.practice:
        raise Missing(NOT_REPLAYED)
    follower = Follower(run)
    task = follower.task
    episodes = [each for each in finished_episodes(recording, task) if each.record.phase != "training"]
    if not episodes:
        raise Missing("the bag's events show no finished evaluation or goal episode")
    stamps, differences = [], []
    for episode in episodes:
        follower.follow([episode.schedule()])
        rows, has_state = recording.states.find(episode.stamps[:-1], SAME_MOMENT)
        requests, has_request = recording.requests.find(episode.stamps[:-1], SAME_MOMENT)
        for step in np.flatnonzero(has_state & has_request):
            if task.actions.updates_per_step > 1 and step:
                for row in range(rows[step - 1] + 1, rows[step]):
                    follower.update(recording.state(row, task))
            state = replace(recording.state(rows[step], task), stamp=int(episode.stamps[step]))
            if task.can_observe(state):
                change = follower.update(state).effort - recording.requests.values[requests[step]]
                stamps.append(state.stamp)
                differences.append(np.abs(change[task.law.free] / task.law.torque.most[task.law.free]).max())
    if not differences:
        raise Missing(
            "no decision has its joint state, its request and, if needed, its object_pose in the bag"
        )
    is_same = np.array(differences) <= tolerance
    seconds = recording.seconds(np.array(stamps))
    figures = {
        "episodes": len(episodes),
        "decisions": len(is_same),
        "same": int(is_same.sum()),
        "agreement": float(is_same.mean()),
        "tolerance": tolerance,
        "largest_difference": float(max(differences)),
        "first_difference_s": None if is_same.all() else float(seconds[is_same.argmin()]),
        "min_agreement": min_agreement,
        "passed": None if min_agreement is None else bool(is_same.mean() >= min_agreement),
    }
    return Regression(figures, seconds, np.array(differences))
