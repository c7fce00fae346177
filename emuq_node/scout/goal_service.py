"""How `scout` serves a goal: it plans, moves, and follows a stream."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from armscout_core.control.context import Activity
from armscout_core.control.routine import LEAST_APPROACH, RoutineSetup
from armscout_core.goals.queue import NEWER_GOAL, STREAM_GAP, Goal, GoalState
from armscout_core.goals.results import Reply, Result
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.robot.command import JointCommand
from armscout_core.robot.trajectory import JointTrajectory
from armscout_core.scheduler import Job
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Plan, Progress
from emuq_node.scout.arrival import Arrival, aimed_plan, errors_at
from emuq_node.scout.controller import ScoutController

PATIENCE, GRACE = 3.0, 5.0  # times a plan's time, and further s, after which its motion is given up
LATE = 0.25  # s beyond a trajectory's own time, from which its result says so
BEHIND = "the hand has fallen behind the stream: "
UNCONFIRMED = "unconfirmed: no signal shows where the hand is"
UNTIED = "unconfirmed about the base's axis: nothing shows joint 1's zero"


class GoalService:
    """Takes one goal after another through a motion server, and answers each by what the sensor confirms."""

    def __init__(
        self,
        scout: ScoutController,
        server: MotionServer,
        setup: RoutineSetup,
        act: Callable[[], JointCommand],
    ) -> None:
        """`act` gives scout's command for the latest joint state."""
        self._scout, self.server, self._act, self._run = scout, server, act, setup.run
        self._context, self._goals, self._report = setup.context, setup.goals, setup.report
        assert setup.agenda.practice_link
        self._link = setup.agenda.practice_link
        self._trial: tuple[Goal, Future[Plan]] | None = None  # of the trajectory that waits
        self._hindrance, self._ended = "", 0  # of the last goal, and the stamp at which that ended
        self.status = ""

    def serve(self, goal: Goal, number: int) -> Activity[None]:
        """Until the goal has ended, or a newer one waits. An interruption ends it before this resumes."""
        self.server.brake()
        self._arrival = Arrival(self._scout, self.server)
        if self._context.state.seconds_since(self._ended) < STREAM_GAP:  # the same stream may go on
            goal.hindrance = self._hindrance
        while plan := (yield from self._planned(goal)):
            yield from self._approach(goal, plan, number)
            yield from self._hold(goal, plan)
            self.server.brake()
            if self.server.progress is not Progress.LOST or self._goals.waiting:
                break
        if change := self._scout.change:
            goal.settle(GoalState.STOPPED, f"the arm has changed: {change}")
        goal.settle(GoalState.REPLACED, NEWER_GOAL)
        is_stream = goal.reading is not goal.first or bool(goal.hindrance)
        self._hindrance = BEHIND + goal.reason if is_stream and goal.state is GoalState.REFUSED else ""
        self._ended = self._context.state.stamp
        if goal.state is GoalState.STOPPED and self._is_unreached:
            message = f"did not reach the goal: {goal.reason}; holding"
            self._report("goal_missed", message, problem=True, goal=goal.place.tolist())

    def preview(self, pose: HandPose, tolerance: Tolerance, reply: Reply) -> None:
        """Answers with what would become of that goal."""
        future = self._context.scheduler.submit(aimed_plan(self._scout, self.server, pose, tolerance))
        future.add_done_callback(partial(self._answer_preview, pose, tolerance, reply))

    def _planned(self, goal: Goal) -> Activity[Plan | None]:
        if not self._is_wanted(goal):
            return None
        self.status, self._is_unreached, self._followed = "planning", True, goal.reading
        self._followed_since, trajectory = self._context.state.stamp, goal.trajectory
        job = (
            self._plan_trajectory(trajectory)
            if trajectory
            else aimed_plan(self._scout, self.server, goal.reading, goal.tolerance)
        )
        future = self._context.scheduler.submit(job, first=True)
        while not future.done() and self._is_wanted(goal):
            yield self._act()
        if future.cancel():
            return None
        if error := future.exception():
            goal.settle(GoalState.REFUSED, error)
        while trajectory and self._context.state.stamp < trajectory.stamp and self._is_undisturbed(goal):
            yield self._act()
        is_superseded = trajectory and self._has_successor()
        return future.result() if self._is_wanted(goal) and not is_superseded else None

    def _plan_trajectory(self, trajectory: JointTrajectory, *, on_trial: bool = False) -> Job[Plan]:
        left = trajectory.at(self._context.state.stamp)
        return (yield from self.server.plan_trajectory(left, on_trial=on_trial))

    def _has_successor(self) -> bool:
        """A trajectory takes over only once a trial plan has shown it sound. A bad one disturbs nothing."""
        goal = self._goals.waiting
        if goal is None or goal.trajectory is None:
            return goal is not None
        if self._trial is None or self._trial[0] is not goal:
            if self._trial:
                self._trial[1].cancel()
            self._trial = (
                goal,
                self._context.scheduler.submit(self._plan_trajectory(goal.trajectory, on_trial=True)),
            )
        if not self._trial[1].done():
            return False
        if error := self._trial[1].exception():
            goal.settle(GoalState.REFUSED, error)
        goal.trajectory = replace(goal.trajectory, must_start_near=False)
        return goal.is_open

    def _approach(self, goal: Goal, plan: Plan, number: int) -> Activity[None]:
        """An episode, which lasts until the hand has first arrived, and that has been judged."""
        server, began, place, steps = (
            self.server,
            self._context.state.stamp,
            self._followed.position.tolist(),
            0,
        )
        self.status = f"goal episode {number}"
        self._report("episode_start", self.status, phase="goal", episode=number, goal=place)
        server.execute(plan)
        while not self._judge(goal, plan):
            seconds = self._context.state.seconds_since(began)
            is_overdue = server.progress is Progress.UNDER_WAY and seconds > PATIENCE * plan.seconds + GRACE
            if is_overdue and goal.reading is goal.first:
                goal.settle(GoalState.STOPPED, f"the arm has not arrived after {seconds:.0f} s")
            if not self._is_wanted(goal) or (self._has_successor() and seconds > LEAST_APPROACH):
                self._report(
                    "episode_abandoned", f"{self.status} was cut short", phase="goal", episode=number
                )
                return
            yield self._follow(goal)
            steps += 1
        record = EpisodeRecord(
            phase="goal", episode=number, steps=steps, success=not self._is_unreached, goal=place
        )
        self._run.note(record)
        outcome = f"{'reached' if record.success else 'missed'} its target"
        message = f"{self.status} {outcome} in {self._context.state.seconds_since(began):.1f} s"
        self._report("episode_end", message, **record.model_dump(exclude_none=True))
        if record.success:
            self._report("goal_reached", "reached the goal; holding there", goal=goal.place.tolist())

    def _hold(self, goal: Goal, plan: Plan) -> Activity[None]:
        """At the goal, wherever a stream takes it."""
        self.status = "holding"
        while self._is_undisturbed(goal) and self.server.progress is not Progress.LOST:
            request = self._follow(goal)
            if goal.awaits_result:
                self._judge(goal, plan)
            yield request

    def _follow(self, goal: Goal) -> JointCommand:
        if goal.reading is not self._followed:
            self._followed, self._followed_since = goal.reading, self._context.state.stamp
            self.server.follow(goal.reading)
        command = self._act()
        if self.server.progress is Progress.ARRIVED:
            goal.hindrance = ""
        elif self.server.hindrance:
            goal.hindrance = BEHIND + self.server.hindrance
        return command

    def _judge(self, goal: Goal, plan: Plan) -> bool:
        """Answers the goal if its result is known. Returns whether the approach is over."""
        progress = self.server.progress
        if progress is Progress.FAILED:
            goal.settle(GoalState.STOPPED, self.server.problem)
        if progress is not Progress.ARRIVED or not self._is_wanted(goal):
            return progress in (Progress.FAILED, Progress.LOST)
        tolerance = goal.tolerance
        # A trajectory's goal is its joints' angles.
        errors = goal.errors() if goal.trajectory else self._arrival.errors(goal.reading, tolerance)
        if errors is None or goal.reading is not self._followed:
            return False
        is_moving = (
            goal.reading is not goal.first
            and self._context.state.seconds_since(self._followed_since) < STREAM_GAP
        )
        if is_moving and errors.excess(tolerance):  # the hand may yet catch up
            return False
        notes = self._doubt(), _lateness(goal, plan)
        goal.confirm(errors, "; ".join(filter(None, notes)))
        self._is_unreached &= not goal.is_open
        return True

    def _answer_preview(
        self, pose: HandPose, tolerance: Tolerance, reply: Reply, future: "Future[Plan]"
    ) -> None:
        if error := future.exception():
            return reply(Result.of("refused", error))
        errors = errors_at(self._scout, future.result().end, pose)
        if excess := errors.excess(tolerance):
            return reply(Result("stopped", excess, errors))
        reply(Result("reached", self._doubt(), errors))

    def _doubt(self) -> str:
        """What no signal confirms."""
        if not self._scout.monitor.sees:
            return UNCONFIRMED
        return "" if self._scout.model.sensor.is_tied_to_base else UNTIED

    def _is_wanted(self, goal: Goal) -> bool:
        return goal.is_open and not self._scout.change

    def _is_undisturbed(self, goal: Goal) -> bool:
        return self._is_wanted(goal) and not (
            self._has_successor()
            if goal.awaits_result
            else self._goals.waiting or self._link.wants_spot_check
        )


def _lateness(goal: Goal, plan: Plan) -> str:
    if goal.trajectory is None or plan.seconds <= goal.trajectory.times[-1] + LATE:
        return ""
    return (
        f"it was slowed from {goal.trajectory.times[-1]:.3g} s to {plan.seconds:.3g} s, for the arm's limits"
    )
