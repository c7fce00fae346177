"""The episodes that a recording's events mark, each with the stamps of its decisions."""

from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from armscout.recordings.recording import Recording
from armscout.recordings.runs import Event, RecordedRun
from armscout.recordings.series import SAME_MOMENT
from armscout_core.arrays import Array
from armscout_core.control.follower import EpisodeSchedule
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.tasks.arm_task import ArmTask


@dataclass(frozen=True)
class RecordedEpisode:
    """An episode that lies wholly in a recording."""

    run: RecordedRun
    record: EpisodeRecord  # as the controller reported it
    stamps: Array  # ns, of each decision and then of the end

    def schedule(self) -> EpisodeSchedule:
        fields = self.record.model_dump(include={"phase", "episode", "goal"})
        return EpisodeSchedule(seed=self.run.config.seed, stamps=self.stamps.tolist(), **fields)


def finished_episodes(recording: Recording, task: ArmTask | None = None) -> list[RecordedEpisode]:
    """Those that lie wholly in the bag, and if `task` is given, those that had one of its targets."""
    runs = {id(run.event): run for run in recording.runs}
    episodes, run, start = [], None, None
    for event in recording.events:
        if event.name == "run":
            run, start = runs.get(id(event)), None
        elif event.name == "episode_start":
            start = event
        elif event.name == "episode_end" and run and start:
            is_wanted = task is None or (run.task.identity() == task.identity() and not run.reward_topic)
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
    most_steps = 2 * len(states) if task.practice else task.max_steps  # a practice has any length
    has_its_goal = len(record.goal) == (0 if run.reward_topic else 3) and np.isfinite(record.goal).all()
    is_valid = has_its_goal and 0 <= record.steps <= most_steps
    if not (is_whole and is_valid and start.values.get("episode") == record.episode):
        return None
    # The controller decides on the first state that it hears a period later, and answers all that it hears.
    heard, stamps = recording.requests.stamps if len(recording.requests) else states, [start.stamp]
    for _ in range(record.steps):
        row = np.searchsorted(heard, stamps[-1] + task.shortest_step_ns)
        stamps.append(min(heard[row], end.stamp) if row < len(heard) else end.stamp)
    return RecordedEpisode(run, record, np.array(stamps))
