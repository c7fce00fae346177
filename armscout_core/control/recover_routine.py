"""A controller's work on a recover task: it practises, says what is wrong, and serves goals on the watch."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity, ControlContext
from armscout_core.control.events import Reporter
from armscout_core.control.goal_service import GRACE, PATIENCE, GoalService, arrival_errors
from armscout_core.control.routine import Agenda
from armscout_core.errors import InputError, RunError
from armscout_core.goals.queue import Fate, GoalQueue
from armscout_core.goals.results import Reply, Result
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import Episode, target_seed
from armscout_core.learning.run import Run
from armscout_core.learning.work import Progress, Work
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import NANOSECONDS, nearest_turn
from armscout_core.tasks.recover import RecoverTask
from armscout_core.tasks.task import Observation

MOST_PREVIEWS = 20  # that may wait for an answer
CARRYING = 0.1  # of the gripper's travel, beyond which it may hold something
RETURNS = 3  # attempts to get home, each of which may show another joint to be stuck
DISCOVERY = 4.0  # s in which a signal that is being published will have come
UNCHECKED = (
    "no signal of the hand has checked that the stored geometry is this arm's. Publish at_goal or "
    "tracked_hand, or state that it is with same_arm:=true"
)


class RecoverRoutine:
    """`requests` never ends. An interruption starts a practice again, but ends the approach to a goal."""

    def __init__(
        self, run: Run, agenda: Agenda, context: ControlContext, goals: GoalQueue, report: Reporter
    ) -> None:
        model, link = run.agent.self_model, agenda.practice_link
        assert model and link
        self._run, self._task, self._model, self._link = run, RecoverTask.of(run.arm_task), model, link
        self._agenda, self._context, self._goals, self._report = agenda, context, goals, report
        self._began = 0  # the stamp at which the present motion began
        self._signal_problem: str | None = None  # as last reported
        self._turns = np.zeros_like(self._task.home)  # rad: whole turns, which the agent is not shown
        self._service: GoalService | None = None  # by the model of the last practice
        self._previews: deque[tuple[HandPose, Tolerance, Reply]] = deque()
        self._speed_share: float | None = None  # as the service was told
        self._closure: float | None = None  # likewise
        self._status: str | None = "starting"  # None while the service has the arm
        self.is_serving = False
        model.prepare_work()
        self.requests = self._all_phases()

    @property
    def status(self) -> str:
        return self._status or (self._service.status if self._service else "")

    def preview(self, pose: HandPose, tolerance: Tolerance, reply: Reply) -> None:
        """It is answered once the practice is over."""
        if len(self._previews) + len(self._context.scheduler) >= MOST_PREVIEWS:
            raise InputError(f"{MOST_PREVIEWS} questions are still waiting for their answers")
        self._previews.append((pose, tolerance, reply))

    def reference(self) -> tuple[Array, Array] | None:
        if self._service is None or self._status is not None:
            return None
        angles, velocities = self._service.work.reference()
        return angles + self._turns, velocities

    def _all_phases(self) -> Activity[None]:
        if self._agenda.learn and not self._run.is_trained:
            yield from self._practise()
        else:
            yield from self._check_stored_model()
        own_targets, goals = count(1), count(1)
        for _ in range(self._agenda.eval_episodes):
            number = next(own_targets)
            while not (yield from self._play_own_target(number)):
                yield from self._relearn_if_changed()
        while True:
            yield from self._relearn_if_changed()
            if problem := self._model.diagnosis.problem:
                yield from self._refuse_goals_for_good(problem)
            if self._service is None or self._speed_share != self._link.speed_share:
                work = yield from self._new_work()
                self._service = GoalService(
                    self._run, work, self._context, self._goals, self._report, self._act
                )
            if not self.is_serving:
                self._report_ready("ready for goals")
            if self._goals.waiting:
                yield from self._serve(self._service, next(goals))
            elif self._agenda.autoplay and not self._goals.was_addressed:
                yield from self._play_own_target(next(own_targets))
            else:
                yield from self._hold()

    def _practise(self) -> Activity[None]:
        run, context = self._run, self._context
        number, is_whole, self._service = run.progress.episodes + 1, False, None
        yield from self._come_home()
        while not is_whole:
            self._status = "practising"
            context.hold_here()
            episode = yield from context.slowly(
                lambda: Episode(run.agent, run.config.seed, "training", number, np.zeros(3))
            )
            message = f"practising for {run.config.practice_seconds:g} s"
            self._report("episode_start", message, phase="training", episode=number, goal=[0.0] * 3)
            self._begin(seconds_ago=self._link.pulse_seconds if number == 1 else 0.0)
            is_whole = yield from self._drive(self._is_practice_over, episode, practising=True)
            if not is_whole:
                self._report(
                    "episode_abandoned", "the practice was cut short", phase="training", episode=number
                )
        context.hold_here()
        record = yield from context.slowly(lambda: run.finish(episode))
        self._report("episode_end", "the practice is over", **record.model_dump(exclude_none=True))
        self._report("trained", f"practised for {run.config.practice_seconds:g} s")
        self._report_diagnosis()

    def _check_stored_model(self) -> Activity[None]:
        model = self._model
        if model.diagnosis.problem:
            return self._report_diagnosis()
        self._status = "checking the stored model"
        while not ((is_seen := (yield from self._look_at_hand())) or self._agenda.same_arm):
            self._report("unchecked_model", f"holding the arm: {UNCHECKED}", problem=True)
            yield from self._refuse_goals(UNCHECKED, until=lambda: model.hand_watch.sees)
        if not model.change:
            yield from self._come_home()
        self._status, is_whole = "checking the stored model", bool(model.change)
        while not is_whole:
            model.check_fit()
            self._begin()
            is_whole = yield from self._drive(self._is_motion_over)
        if not model.change:
            unseen = ". Its geometry is unconfirmed: nothing says where the hand is" * (not is_seen)
            self._report("model_fits", f"the arm moves as the stored model says{unseen}")
            self._report_diagnosis()
        yield from self._hold_anew()
        yield from self._relearn_if_changed()

    def _look_at_hand(self) -> Activity[bool]:
        """Where the arm stands, before it moves by a stored model. Returns whether the hand was seen."""
        model, is_seen = self._model, False

        def is_over() -> bool:
            nonlocal is_seen
            is_seen = bool(model.change or model.hand_watch.measure())
            return is_seen or (model.hand_watch.is_blind and self._seconds() > DISCOVERY)

        yield from self._hold_anew()
        while not (yield from self._drive(is_over)):
            yield from self._hold_anew()
        return is_seen

    def _refuse_goals(self, reason: str, until: Callable[[], bool]) -> Activity[None]:
        """Meanwhile it holds the arm."""

        def is_over() -> bool:
            if goal := self._goals.waiting:
                goal.settle(Fate.REFUSED, reason)
            while self._previews:
                self._previews.popleft()[2](Result("refused", reason))
            return until()

        self._status = f"holding: {reason}"
        while not (yield from self._drive(is_over)):
            yield from self._hold_anew()

    def _refuse_goals_for_good(self, problem: str) -> Activity[None]:
        reason = f"the model is not to be trusted: {problem}. Start the controller again for a new practice"
        self._report_ready(f"refusing every goal, because {reason}", problem=True)
        yield from self._hold_anew()
        yield from self._refuse_goals(reason, until=lambda: False)

    def _relearn_if_changed(self) -> Activity[None]:
        if change := self._model.change:
            self.is_serving = False
            self._report("changed", f"the arm has changed: {change}. It will practise again", problem=True)
            yield from self._practise()

    def _come_home(self) -> Activity[None]:
        """If it is far from there, because a practice keeps near home."""
        attempts = 0
        while True:
            self._turns, span = self._whole_turns(), self._context.span
            if self._model.can_practise_from(self._context.state.position - self._turns):
                return
            if attempts == RETURNS:
                raise RunError("the arm did not get home, where it must practise. Is it stuck or blocked?")
            if (yield from self._return_home()):
                return
            attempts += not span.is_interrupted

    def _return_home(self) -> Activity[bool]:
        """Returns whether it got there."""
        self._status = "going home"
        work = yield from self._new_work()
        future = self._context.scheduler.submit(work.plan_return(), first=True)
        if not (yield from self._drive(future.done)):
            return False
        if error := future.exception():
            raise RunError(f"no way home was found, so the arm cannot practise. Move it there: {error}")
        work.carry_out(future.result())
        latest = self._seconds() + PATIENCE * future.result().seconds + GRACE
        yield from self._drive(lambda: work.progress is not Progress.UNDER_WAY or self._seconds() > latest)
        return work.progress is Progress.ARRIVED

    def _whole_turns(self) -> Array:
        position, joints = self._context.state.position, self._task.arm.profile.joints
        is_continuous = np.array([joint.range is None for joint in joints])
        return np.asarray(is_continuous * (position - nearest_turn(position, self._task.home)))

    def _new_work(self) -> Activity[Work]:
        context, self._speed_share, self._closure = self._context, self._link.speed_share, None
        share, position = self._link.speed_share, context.state.position - self._turns
        law = self._task.cell.work_law.slowed(share)
        context.hold_here()
        work = yield from context.slowly(lambda: self._model.new_work(law, position))
        yield from self._hold_anew()
        return work

    def _hold_anew(self) -> Activity[None]:
        """Wherever the arm now is, after joint states that the agent has not seen."""
        self._model.hold()
        self._begin()
        yield self._act()

    def _serve(self, service: GoalService, number: int) -> Activity[None]:
        self._status, span = None, self._context.span
        yield from service.serve(self._goals.serve_next(), number)
        if span.is_interrupted:
            self._model.hold()
            yield self._act()

    def _hold(self) -> Activity[None]:
        """By the agent's own model, which a sagging arm needs."""
        self._status = "holding"
        if not (yield from self._drive(lambda: bool(self._goals.waiting or self._model.change))):
            self._model.hold()
            yield self._act()

    def _play_own_target(self, number: int) -> Activity[bool]:
        """From home. Returns whether nothing cut it short."""
        self._status = "going home"
        self._context.hold_here()
        rng = np.random.default_rng(target_seed(self._run.config.seed, "evaluation", number))
        target = yield from self._context.slowly(lambda: self._model.draw_target(rng))
        self._model.go_home()
        self._begin()
        is_whole = yield from self._drive(self._is_motion_over)
        if not is_whole or self._is_called_off():
            yield from self._break_off(is_whole)
            return False
        return (yield from self._attempt(number, target))

    def _attempt(self, number: int, target: Array) -> Activity[bool]:
        """Returns whether nothing cut it short."""
        run, model = self._run, self._model
        self._status = name = f"evaluation episode {number}"
        episode = Episode(run.agent, run.config.seed, "evaluation", number, target)
        self._report("episode_start", name, phase="evaluation", episode=number, goal=target.tolist())
        self._begin()
        is_whole = yield from self._drive(self._is_motion_over, episode)
        errors, span, tolerance = None, self._context.span, Tolerance(self._task.tolerance)
        while is_whole and model.has_arrived and not (errors or self._is_called_off()):
            yield self._act()
            errors = arrival_errors(model, self._context.state.position, HandPose(target), tolerance)
            is_whole = not span.is_interrupted
        if not is_whole or self._is_called_off():
            self._report("episode_abandoned", f"{name} was cut short", phase="evaluation", episode=number)
            yield from self._break_off(is_whole)
            return False
        episode.success = bool(model.has_arrived and errors and not errors.excess(tolerance))
        record = run.finish(episode)
        outcome = f"{'reached' if record.success else 'missed'} its target in {self._seconds():.1f} s"
        self._report("episode_end", f"{name} {outcome}", **record.model_dump(exclude_none=True))
        if model.has_arrived is None:
            yield from self._break_off(is_whole)
        return True

    def _break_off(self, is_uninterrupted: bool) -> Activity[None]:
        if self._service and is_uninterrupted:
            self._service.work.brake()
        else:
            self._model.hold()
        yield self._act()

    def _drive(
        self, is_over: Callable[[], bool], episode: Episode | None = None, *, practising: bool = False
    ) -> Activity[bool]:
        """Lets the agent act on each joint state. Returns whether it came to its end uninterrupted."""
        span, observation = self._context.span, self._observe(practising=practising)
        while not (span.is_interrupted or is_over()):
            self._attend()
            action = episode.act(observation) if episode else self._run.agent.act(observation)
            if practising:
                self._report_signal()
            yield self._request(action)
            observation = self._observe(practising=practising)
            if episode:
                is_rewarded = practising and self._task.is_rewarded(observation, self._run.config.sensing)
                episode.observe(observation, is_rewarded, False, success=episode.success or is_rewarded)
        return not span.is_interrupted

    def _act(self) -> JointCommand:
        """The request for the latest joint state, outside any episode."""
        self._attend()
        return self._request(self._run.agent.act(self._observe(practising=False)))

    def _request(self, action: Array) -> JointCommand:
        self._link.show_goal(self._context.state.stamp, self._task.practice_goal(action))
        return JointCommand(effort=self._task.torque(action, self._context.state))

    def _attend(self) -> None:
        """Passes on what has come from the cell since the last joint state."""
        service, closure = self._service, self._link.closure
        if service and closure is not None and closure != self._closure:
            self._closure = closure
            service.work.close_fingers(closure)
        self._model.carry(bool(closure and closure > CARRYING))
        while service and self._previews:
            service.preview(*self._previews.popleft())

    def _observe(self, *, practising: bool) -> Observation:
        """A practice hears the signal that its setting names, and work hears the best that there is."""
        state, sensing = self._context.state, self._run.config.sensing
        readings = self._link.newest_readings(state)
        if not practising:
            sensing = self._link.best_signal(state) or sensing
            self._model.listen_to(sensing)
        heard = replace(state, position=state.position - self._turns, hand_reading=readings.get(sensing))
        return self._task.observe(heard, np.zeros(3), self._began)

    def _begin(self, seconds_ago: float = 0.0) -> None:
        self._began = self._context.state.stamp - round(seconds_ago * NANOSECONDS)
        self._link.note_gap()

    def _seconds(self) -> float:
        return self._context.state.seconds_since(self._began)

    def _is_practice_over(self) -> bool:
        """The time for which the arm waits for its signal is no practice."""
        return self._seconds() - self._model.seconds_waited >= self._run.config.practice_seconds

    def _is_motion_over(self) -> bool:
        is_overdue = self._seconds() > PATIENCE * self._task.definition.episode_seconds
        return self._model.has_arrived is not None or is_overdue or self._is_called_off()

    def _is_called_off(self) -> bool:
        return bool(self._model.change or (self.is_serving and self._goals.was_addressed))

    def _report_ready(self, text: str, *, problem: bool = False) -> None:
        self.is_serving = True
        self._report("ready", text, problem=problem, checkpoint_sha256=self._run.checkpoint_sha256)

    def _report_signal(self) -> None:
        """A refused message is no reading, so to the agent it looks like silence."""
        problem = self._model.signal_problem and (self._link.refusal or self._model.signal_problem)
        if problem != self._signal_problem:
            self._signal_problem = problem
            self._status = f"holding: {problem}" if problem else "practising"
            text = f"holding the arm: {problem}" if problem else "the hand's signal is back"
            self._report("hand_signal", text, problem=bool(problem))

    def _report_diagnosis(self) -> None:
        diagnosis = self._model.diagnosis
        text, fields = "; ".join(diagnosis.lines()), diagnosis.as_fields()
        self._report("diagnosis", text, problem=bool(diagnosis.problem), **fields)
