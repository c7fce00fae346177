"""A recording's steps, as an agent would have stored them."""

from typing import Any

import numpy as np

from armscout.analysis.result import Missing, require_real_motion
from armscout.recordings.episodes import finished_episodes
from armscout.recordings.recording import Recording
from armscout.recordings.series import SAME_MOMENT
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Transition

GENTLE = 0.05  # of a torque limit; a steady request below it is a servo that holds


def steps_by_episode(recording: Recording, played: ArmTask) -> list[tuple[EpisodeRecord, list[Transition]]]:
    """Without events, each unbroken row of steady requests counts as an episode with no goal."""
    require_real_motion(recording)
    try:
        task = ReachTask.of(played)
    except InputError as error:
        reason = f"the actions of {played.name} cannot be told from its torques, as a reach task's can"
        raise Missing(reason) from error
    if not len(recording.requests):
        raise Missing("the bag has no torque_request, so its actions are unknown")
    episodes = [(each.record, each.stamps) for each in finished_episodes(recording, task)]
    if not episodes and not recording.named("episode_start"):
        blank = {"phase": "training", "episode": 0, "steps": 0, "success": False, "goal": []}
        episodes = [(EpisodeRecord.model_validate(blank), stamps) for stamps in _steady_rows(recording, task)]
    found = [(record, _transitions(recording, task, record, stamps)) for record, stamps in episodes]
    if not any(steps for _, steps in found):
        raise Missing("the bag has no finished episode, and so no steps")
    return [(record, steps) for record, steps in found if steps]


def _steady_rows(recording: Recording, task: ReachTask) -> list[Array]:
    """An agent holds a request for whole decision periods. A servo changes its own with every state."""
    stamps, torques = recording.requests.stamps, recording.requests.values
    changes = np.flatnonzero(np.append(True, (torques[1:] != torques[:-1]).any(axis=1)))
    is_push: Any = (np.abs(torques) > GENTLE * task.law.torque.most)[:, task.law.free].any(axis=1)
    rows: list[list[int]] = []
    for row, last in zip(changes, np.append(changes[1:], len(stamps) - 1), strict=True):
        while (
            is_push[row] and (after := np.searchsorted(stamps, stamps[row] + task.shortest_step_ns)) <= last
        ):
            if not rows or rows[-1][-1] != stamps[row]:
                rows.append([stamps[row]])
            rows[-1].append(stamps[after])
            row = after
    return [np.array(row) for row in rows]


def _transitions(
    recording: Recording, task: ReachTask, record: EpisodeRecord, stamps: Array
) -> list[Transition]:
    rows, has_state = recording.states.find(stamps, SAME_MOMENT)
    requests, has_request = recording.requests.find(stamps[:-1], SAME_MOMENT)
    lengths = np.diff(stamps)
    is_on_time = (task.shortest_step_ns <= lengths) & (lengths < task.longest_step_ns)
    goal = np.array(record.goal or [np.inf] * 3)
    seen = [task.observe(recording.state(row, task), goal) for row in rows]
    transitions = []
    for step in np.flatnonzero(has_state[:-1] & has_state[1:] & has_request & is_on_time):
        action = task.actions.action_of(recording.requests.values[requests[step]])
        reached = bool(task.reached(seen[step + 1].achieved, goal))
        transitions.append(Transition(seen[step], action, float(reached), seen[step + 1], reached))
    return transitions
