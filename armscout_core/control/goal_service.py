"""How an agent with a model of its own arm serves a goal: it plans, moves, and follows a stream."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from armscout_core.arrays import Array
from armscout_core.control.events import Reporter
from armscout_core.control.goals import NEWER_GOAL, Fate, Goal, GoalQueue, turn_note
from armscout_core.control.helm import Activity, Helm
from armscout_core.control.results import Errors, Reply, Result
from armscout_core.control.routine import LEAST_APPROACH
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_core.learning.work import Plan, Progress, Work
from armscout_core.robot.poses import HandPose

PATIENCE, GRACE = 3.0, 5.0  # times a plan's time, and further s, after which its motion is given up
LATE = 0.25  # s beyond a trajectory's own time, from which its result says so
FEW_JOINTS = "too few joints move"


class GoalService:
    def __init__(
        self, run: Run, work: Work, helm: Helm, goals: GoalQueue, report: Reporter, act: Callable[[], Array]
    ) -> None:
        """`act` gives the agent's request for the latest joint state."""
        model = run.agent.self_model
        assert model
        self._run, self._model, self.work, self._act = run, model, work, act
        self._helm, self._goals, self._report = helm, goals, report
        self.status = ""

    def serve(self, goal: Goal, number: int) -> Activity[None]:
        """Until the goal has ended, or a newer one waits. An interruption ends it before this resumes."""
        self.work.brake()
        while plan := (yield from self._planned(goal)):
            yield from self._approach(goal, plan, number)
            yield from self._hold(goal, plan)
            self.work.brake()
            if self.work.progress is not Progress.LOST or self._goals.waiting:
                break
        if change := self._model.change:
            goal.settle(Fate.STOPPED, f"the arm has changed: {change}")
        goal.settle(Fate.REPLACED, NEWER_GOAL)
        if goal.fate is Fate.STOPPED and self._is_unreached:
            message = f"did not reach the goal: {goal.reason}; holding"
            self._report("goal_missed", message, problem=True, goal=goal.place.tolist())

    def preview(self, pose: HandPose, tolerance: float, reply: Reply) -> None:
        """Answers with what would become of that goal."""
        future = self._helm.thinker.submit(self.work.plan(pose, tolerance))
        future.add_done_callback(partial(self._answer_preview, pose, reply))

    def _planned(self, goal: Goal) -> Activity[Plan | None]:
        if not self._is_wanted(goal):
            return None
        self.status, self._is_unreached, self._followed = "planning", True, goal.reading
        work, trajectory = self.work, goal.trajectory
        thought = work.plan_trajectory(trajectory) if trajectory else work.plan(goal.reading, goal.tolerance)
        future = self._helm.thinker.submit(thought, first=True)
        while not future.done() and self._is_wanted(goal):
            yield self._act()
        if future.cancel():
            return None
        if error := future.exception():
            goal.settle(Fate.REFUSED, str(error))
        while trajectory and self._helm.state.stamp < trajectory.stamp and self._is_undisturbed(goal):
            yield self._act()
        is_superseded = trajectory and self._goals.waiting
        return future.result() if self._is_wanted(goal) and not is_superseded else None

    def _approach(self, goal: Goal, plan: Plan, number: int) -> Activity[None]:
        """An episode, which lasts until the hand has first arrived."""
        work, began, place, steps = self.work, self._helm.state.stamp, self._followed.position.tolist(), 0
        self.status = f"goal episode {number}"
        self._report("episode_start", self.status, phase="goal", episode=number, goal=place)
        work.carry_out(plan)
        while work.progress is Progress.UNDER_WAY:
            seconds = self._helm.state.seconds_since(began)
            if seconds > PATIENCE * plan.seconds + GRACE and goal.reading is goal.first:
                goal.settle(Fate.STOPPED, f"the arm has not arrived after {seconds:.0f} s")
            if not self._is_wanted(goal) or (self._goals.waiting and seconds > LEAST_APPROACH):
                self._report(
                    "episode_abandoned", f"{self.status} was cut short", phase="goal", episode=number
                )
                return
            yield self._follow(goal)
            steps += 1
        self._judge(goal, plan)
        record = EpisodeRecord(
            phase="goal", episode=number, steps=steps, success=not self._is_unreached, goal=place
        )
        self._run.note(record)
        outcome = f"{'reached' if record.success else 'missed'} its target"
        message = f"{self.status} {outcome} in {self._helm.state.seconds_since(began):.1f} s"
        self._report("episode_end", message, **record.model_dump(exclude_none=True))
        if record.success:
            self._report("goal_reached", "reached the goal; holding there", goal=goal.place.tolist())

    def _hold(self, goal: Goal, plan: Plan) -> Activity[None]:
        """At the goal, wherever a stream takes it."""
        self.status = "holding"
        while self._is_undisturbed(goal) and self.work.progress is not Progress.LOST:
            yield self._follow(goal)
            if goal.awaits_result and goal.reading is self._followed:
                self._judge(goal, plan)

    def _follow(self, goal: Goal) -> Array:
        if goal.reading is not self._followed:
            self._followed = goal.reading
            self.work.follow(goal.reading)
        return self._act()

    def _judge(self, goal: Goal, plan: Plan) -> None:
        if self.work.progress is Progress.FAILED:
            goal.settle(Fate.STOPPED, self.work.problem)
        elif self.work.progress is not Progress.ARRIVED:
            return
        elif doubt := self._doubt():
            goal.settle(Fate.STOPPED, doubt)
        elif goal.reading is self._followed:  # or else a newer reading is yet to be followed
            goal.confirm(self._note(goal.errors(), goal.tolerance) or _lateness(goal, plan))
        self._is_unreached &= not goal.is_open

    def _answer_preview(self, pose: HandPose, reply: Reply, future: "Future[Plan]") -> None:
        if error := future.exception():
            return reply(Result("refused", str(error)))
        end = future.result().end
        hand, expected = self._model.hand_pose(end), float(self._model.expected_errors(end[None])[0])
        errors, doubt = Errors(hand.distance_to(pose), hand.angle_to(pose), expected), self._doubt()
        note = self._note(errors, self._run.arm_task.tolerance)
        reply(Result("stopped", doubt, errors) if doubt else Result("reached", note, errors))

    def _doubt(self) -> str:
        problem = self._model.diagnosis.problem
        return f"it cannot tell whether the hand is there, since {problem}" if problem else ""

    def _note(self, errors: Errors, tolerance: float) -> str:
        notes = [turn_note(errors, FEW_JOINTS)]
        if errors.expected and errors.expected > tolerance / 2:
            notes.append(f"the model is unsure there, by about {1000 * errors.expected:.1f} mm")
        return "; ".join(filter(None, notes))

    def _is_wanted(self, goal: Goal) -> bool:
        return goal.is_open and not self._model.change

    def _is_undisturbed(self, goal: Goal) -> bool:
        return self._is_wanted(goal) and not self._goals.waiting


def _lateness(goal: Goal, plan: Plan) -> str:
    if goal.trajectory is None or plan.seconds <= goal.trajectory.times[-1] + LATE:
        return ""
    return (
        f"it was slowed from {goal.trajectory.times[-1]:.3g} s to {plan.seconds:.3g} s, for the arm's limits"
    )
