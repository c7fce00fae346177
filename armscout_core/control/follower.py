"""What a policy asks for on recorded states, which its requests cannot change."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from pydantic import BaseModel, TypeAdapter

from armscout_core.arrays import Array
from armscout_core.control.events import Reporter, report_run
from armscout_core.control.interface import ControllerInterface
from armscout_core.errors import InputError
from armscout_core.goals.results import GoalRequest, Reply, Result
from armscout_core.learning.episode import Episode, Phase
from armscout_core.learning.run import Run
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.trajectory import TrajectoryMessage


class EpisodeSchedule(BaseModel):
    """A recorded episode, and when its controller decided."""

    seed: int
    phase: Phase
    episode: int
    goal: tuple[float, float, float]
    stamps: list[int]  # ns, of each decision and then of the end


SCHEDULES = TypeAdapter(list[EpisodeSchedule])
RECORDED = "the joint states come from a bag, which no request can change"
NOT_REPLAYED = "on a recover task a request depends on how the arm answered the last, so none is replayed"


class Follower(ControllerInterface):
    """A controller for recorded states. It decides when the recorded one did, and brakes between episodes."""

    status = "following a bag"
    is_ready = True

    def __init__(self, run: Run, report: Reporter | None = None) -> None:
        self.run, self.task = run, run.arm_task
        if self.task.practice:
            raise InputError(NOT_REPLAYED)
        self.is_prepared = False
        self._schedules: deque[EpisodeSchedule] = deque()
        self._goal: Array | None = None  # a person's, which replaces the schedules
        self._is_acting = False  # and not between episodes
        self._stamps: Iterator[int] = iter(())
        self._due: int | None = None
        if report:
            report_run(report, run)

    def follow(self, schedules: Iterable[EpisodeSchedule]) -> None:
        self._schedules, self.is_prepared = deque(schedules), True

    def note_replay(self, schedules: str) -> None:
        self.follow(SCHEDULES.validate_json(schedules))

    def note_stop(self, guard_state: str) -> None:
        """No arm is there to stop."""

    def set_goal(self, order: GoalRequest) -> bool:
        place = order.pose.position
        self.task.arm.require_point(place, order.frame)
        self.task.require_reachable(place)
        self._goal = place
        order.reply(Result("stopped", RECORDED))
        return True

    def set_trajectory(self, message: TrajectoryMessage, reply: Reply) -> None:
        raise InputError(RECORDED)

    def preview(self, order: GoalRequest) -> None:
        raise InputError(RECORDED)

    def update(self, state: ArmState, *, paused: bool = False) -> JointCommand:
        """A guard's stop changes no recorded state, so it changes no request."""
        if self._goal is not None:
            self._schedules.clear()
            self._begin(self.run.config.seed, "goal", 1, self._goal, count(state.stamp, self.task.step_ns))
            self._goal = None
        while self._schedules and self._schedules[0].stamps[0] <= state.stamp:
            due = self._schedules.popleft()
            self._begin(due.seed, due.phase, due.episode, np.array(due.goal), iter(due.stamps))
        if self._due is not None and self._due <= state.stamp:
            self._decide(state)
        if not self._is_acting:
            return self.task.law.hold(state.position, state)
        return self.run.agent.command(self._drive.command(state), state)

    def _begin(self, seed: int, phase: Phase, number: int, goal: Array, stamps: Iterator[int]) -> None:
        greedy: Phase = "goal" if phase == "training" else phase
        self._episode = Episode(self.run.agent, seed, greedy, number, goal)
        self._stamps, self._due, self._drive = stamps, next(stamps), self.task.actions.new_drive()
        self._is_acting = False

    def _decide(self, state: ArmState) -> None:
        task = self.task
        self._due = next((stamp for stamp in self._stamps if stamp > state.stamp), None)
        self._is_acting = self._due is not None and task.can_observe(state)
        if self._is_acting:
            action = self._episode.act(task.observe(state, self._episode.plan.goal))
            self._drive.decide(action, state)
