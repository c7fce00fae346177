"""A recording's episodes, and its steps as an agent would have stored them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from armscout.bags.contents import Event
from armscout.bags.recording import SAME_MOMENT, Missing, Recording
from armscout.bags.selection import RecordedRun
from armscout_core.arrays import Array
from armscout_core.control.follower import EpisodeSchedule
from armscout_core.errors import InputError
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Transition

GENTLE = 0.05  # of a torque limit; a steady request below it is a servo that holds


@dataclass(frozen=True)
class RecordedEpisode:
    run: RecordedRun
    record: EpisodeRecord  # as the controller reported it
    stamps: Array  # ns, of each decision and then of the end

    def schedule(self) -> EpisodeSchedule:
        fields = self.record.model_dump(include={"phase", "episode", "goal"})
        return EpisodeSchedule(seed=self.run.config.seed, stamps=self.stamps.tolist(), **fields)


def finished_episodes(recording: Recording, task: ArmTask | None = None) -> list[RecordedEpisode]:
    """Those that lie wholly in the bag, and under `task` if it is given."""
    runs = {id(run.event): run for run in recording.runs}
    episodes, run, start = [], None, None
    for event in recording.events:
        if event.name == "run":
            run, start = runs.get(id(event)), None
        elif event.name == "episode_start":
            start = event
        elif event.name == "episode_end" and run and start:
            is_wanted = task is None or run.task.identity() == task.identity()
            if is_wanted and (episode := _episode(recording, run, start, event)):
                episodes.append(episode)
            start = None
    return episodes


def _episode(recording: Recording, run: RecordedRun, start: Event, end: Event) -> RecordedEpisode | None:
    try:
        record = EpisodeRecord.model_validate(end.values)
    except ValidationError:
        return None
    task, states = run.task, recording.states.stamps
    is_whole = states[0] <= start.stamp + SAME_MOMENT and end.stamp <= states[-1] + task.step_ns
    most_steps = 2 * len(states) if task.has_practice else task.max_steps  # a practice has any length
    is_valid = len(record.goal) == 3 and np.isfinite(record.goal).all() and 0 <= record.steps <= most_steps
    if not (is_whole and is_valid and start.values.get("episode") == record.episode):
        return None
    # The controller decides on the first state that it hears a period later, and answers all that it hears.
    heard, stamps = recording.requests.stamps if len(recording.requests) else states, [start.stamp]
    for _ in range(record.steps):
        row = np.searchsorted(heard, stamps[-1] + task.shortest_step_ns)
        stamps.append(min(heard[row], end.stamp) if row < len(heard) else end.stamp)
    return RecordedEpisode(run, record, np.array(stamps))


def steps_by_episode(recording: Recording, played: ArmTask) -> list[tuple[EpisodeRecord, list[Transition]]]:
    """Without events, each unbroken row of steady requests counts as an episode with no goal."""
    recording.require_real_motion()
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
        action = task.action_of(recording.requests.values[requests[step]])
        reached = bool(task.reached(seen[step + 1].achieved, goal))
        transitions.append(Transition(seen[step], action, float(reached), seen[step + 1], reached))
    return transitions
