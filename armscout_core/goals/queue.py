"""The goals that reach a controller, one at a time from a person or as a noisy stream from a camera."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from armscout_core.goals.results import Errors, Reply, Result, Status
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.trajectory import JointTrajectory

STREAM_GAP = 0.5  # s between goals, up to which they are a stream
SAME_PLACE = 0.4  # of the goal radius, within which a stream's goals are readings of one place
LONGEST_STRIDE, WIDEST_TURN = 2.0, 0.35  # goal radii and rad between two readings of a goal that moves
MOST_REPEATS = 100  # of one goal that wait for its result
NEWER_GOAL = "a newer goal has come"

Measure = Callable[[HandPose], Errors]


class GoalState(Enum):
    """A goal's state.

    WAITING → UNDER_WAY → REACHED, REFUSED or STOPPED. An open goal can be REPLACED or CANCELLED too.
    """

    WAITING = auto()
    UNDER_WAY = auto()
    REACHED = auto()  # and held
    REFUSED = auto()  # because no plan was found
    STOPPED = auto()  # short of it: by the guard, a change in the arm, or an agent that missed
    REPLACED = auto()
    CANCELLED = auto()


_ENDS: dict[GoalState, Status] = {
    GoalState.REFUSED: "refused",
    GoalState.STOPPED: "stopped",
    GoalState.REPLACED: "replaced",
    GoalState.CANCELLED: "cancelled",
}


class Goal:
    """A pose or a trajectory with its tolerances, and the senders who each await one result."""

    def __init__(
        self,
        pose: HandPose,
        tolerance: Tolerance,
        reply: Reply,
        measure: Measure,
        trajectory: JointTrajectory | None = None,
    ) -> None:
        """A trajectory's `pose` is the hand's at its end."""
        self.first = self.reading = pose  # as it was first given, and as a stream last gave it
        self.place, self.tolerance, self.trajectory = pose.position, tolerance, trajectory
        self.state, self.reason = GoalState.WAITING, ""
        self.hindrance = ""  # what holds the hand back from its stream, if anything does
        self._replies, self._measure = [reply], measure

    @property
    def is_open(self) -> bool:
        """Whether the arm is still to approach it, or holds it."""
        return self.state not in _ENDS

    @property
    def awaits_result(self) -> bool:
        return bool(self._replies)

    def errors(self) -> Errors:
        return self._measure(self.reading)

    def settle(
        self, state: GoalState, reason: BaseException | str = "", errors: Errors | None = None
    ) -> None:
        """A goal that has been given up stays so."""
        if self.is_open:
            self.state, self.reason = state, str(reason)
            if state in _ENDS:
                self._answer(_ENDS[state], reason, errors)

    def confirm(self, errors: Errors, note: str = "") -> None:
        """For a hand at rest: answers as reached, or stops the goal if it may be too far off."""
        if not self.trajectory and (excess := errors.excess(self.tolerance)):
            self.settle(GoalState.STOPPED, excess, errors)
        else:
            self.settle(GoalState.REACHED)
            self._answer("reached", note, errors)

    def take_reading(self, pose: HandPose, reply: Reply) -> None:
        """An exact repeat shares the result. Any other reading replaces those before it."""
        if not is_within(pose, self.reading, 0.0, 0.0):
            self._answer("stopped" if self.hindrance else "replaced", self.hindrance or NEWER_GOAL)
            self.reading = pose
        elif len(self._replies) >= MOST_REPEATS:
            self._replies.pop(0)(Result("replaced", NEWER_GOAL))
        self._replies.append(reply)

    def _answer(self, status: Status, reason: BaseException | str, errors: Errors | None = None) -> None:
        replies, self._replies = self._replies, []
        if replies:
            result = Result.of(status, reason)
            if status != "refused":
                result = replace(result, errors=errors or self.errors())
            for reply in replies:
                reply(result)


class GoalQueue:
    """The goal that is being served, and at most one that waits."""

    def __init__(self, goal_radius: float, *, can_pursue: bool) -> None:
        """An agent that `can_pursue` keeps one goal however far a stream takes it."""
        self._radius, self._can_pursue = goal_radius, can_pursue
        self._newest: Goal | None = None
        self._last_served: Goal | None = None
        self._heard = -np.inf
        self.was_addressed = False  # by a goal or a cancel, after which the arm plays no targets of its own

    @property
    def waiting(self) -> Goal | None:
        return self._newest if self._newest and self._newest.state is GoalState.WAITING else None

    @property
    def served(self) -> Goal | None:
        """Being approached, or held."""
        return self._last_served if self._last_served and self._last_served.is_open else None

    def repeated_by(self, pose: HandPose, tolerance: Tolerance, now: float | None) -> Goal | None:
        """The waiting or the served goal, if `pose` is only another reading of it.

        `now` is in s, and None for a goal that is no part of a stream.
        """
        in_stream = now is not None and 0 <= now - self._heard <= STREAM_GAP
        self._heard = -np.inf if now is None else now
        for goal in (self.waiting, self.served):
            if goal is None or goal.trajectory or goal.tolerance != tolerance:
                continue
            if is_within(pose, goal.reading, 0.0, 0.0) or (in_stream and self._continues(goal, pose)):
                return goal
        return None

    def add_reading(self, goal: Goal, pose: HandPose, reply: Reply) -> None:
        goal.take_reading(pose, reply)
        if goal is self.served:  # whatever came in between is taken back
            _settle(self.waiting, GoalState.REPLACED, NEWER_GOAL)

    def add(self, goal: Goal) -> None:
        _settle(self.waiting, GoalState.REPLACED, NEWER_GOAL)
        self._newest, self.was_addressed = goal, True

    def serve_next(self) -> Goal:
        goal = self.waiting
        assert goal
        _settle(self.served, GoalState.REPLACED, NEWER_GOAL)
        goal.settle(GoalState.UNDER_WAY)
        self._last_served = goal
        return goal

    def stop_served(self, reason: str) -> None:
        _settle(self.served, GoalState.STOPPED, reason)

    def end_all(self, state: GoalState, reason: str) -> None:
        for goal in (self.served, self.waiting):
            _settle(goal, state, reason)

    def _continues(self, goal: Goal, pose: HandPose) -> bool:
        if self._can_pursue:
            return is_within(pose, goal.reading, LONGEST_STRIDE * self._radius, WIDEST_TURN)
        return is_within(pose, goal.first, SAME_PLACE * self._radius, np.inf)


def is_within(one: HandPose, other: HandPose, distance: float, angle: float) -> bool:
    is_alike = (one.orientation is None) == (other.orientation is None)
    return is_alike and one.distance_to(other) <= distance and (one.angle_to(other) or 0.0) <= angle


def _settle(goal: Goal | None, state: GoalState, reason: str) -> None:
    if goal:
        goal.settle(state, reason)
