"""What a policy asks for on recorded states, which its requests cannot change."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from pydantic import BaseModel, TypeAdapter

from armscout_core.arrays import Array
from armscout_core.control.controller import Listener, report_run
from armscout_core.learning.episode import Episode, Phase
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import servo_torque


class EpisodeSchedule(BaseModel):
    """A recorded episode."""

    seed: int
    phase: Phase
    episode: int
    goal: tuple[float, float, float]
    stamps: list[int]  # ns, of each decision and then of the end


SCHEDULES = TypeAdapter(list[EpisodeSchedule])


class Follower:
    """Takes a `Controller`'s place. It decides when the recorded one did, and brakes between episodes."""

    status = "following a recording"
    is_ready = True

    def __init__(self, run: Run, report: Listener | None = None) -> None:
        task = run.arm_task
        self.run, self.task = run, task
        self._cues: deque[EpisodeSchedule] = deque()
        self._goal: Array | None = None  # a person's, which replaces the cues
        self._request: Array | None = None
        self._stamps: Iterator[int] = iter(())
        self._due: int | None = None
        if report:
            report_run(report, run)

    def cue(self, cues: Iterable[EpisodeSchedule]) -> None:
        self._cues = deque(cues)

    def note_stop(self, guard_state: str) -> None:
        """No arm is there to stop."""

    def set_goal(self, goal: Array, frame: str) -> bool:
        self.task.require_point(goal, frame)
        self.task.require_reachable(goal)
        self._goal = goal
        return True

    def step(self, arm: ArmState, *, paused: bool = False) -> Array:
        """The request (n,) in N·m. A guard's stop changes no recorded state, so it changes no request."""
        task = self.task
        if self._goal is not None:
            self._cues.clear()
            self._begin(self.run.config.seed, "goal", 1, self._goal, count(arm.stamp, task.step_ns))
            self._goal = None
        while self._cues and self._cues[0].stamps[0] <= arm.stamp:
            cue = self._cues.popleft()
            self._begin(cue.seed, cue.phase, cue.episode, np.array(cue.goal), iter(cue.stamps))
        if self._due is not None and self._due <= arm.stamp:
            self._due, self._request = (
                next((stamp for stamp in self._stamps if stamp > arm.stamp), None),
                None,
            )
            if self._due is not None and (arm.tracked or not task.has_object):
                self._request = task.torque(
                    self._episode.act(task.observe(arm, self._episode.plan.goal)), arm
                )
        if self._request is None:
            return servo_torque(task.limits, arm.position, arm.position, arm.velocity)
        return self._request

    def _begin(self, seed: int, phase: Phase, number: int, goal: Array, stamps: Iterator[int]) -> None:
        greedy: Phase = "goal" if phase == "training" else phase
        self._episode = Episode(self.run.agent, seed, greedy, number, goal)
        self._stamps, self._due = stamps, next(stamps)
