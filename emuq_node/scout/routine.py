"""`scout` in a node: it practises, says what is wrong, and serves goals while it watches for a change."""

from collections import deque
from collections.abc import Callable
from itertools import count

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity
from armscout_core.control.routine import Routine, RoutineSetup
from armscout_core.errors import InputError, RunError
from armscout_core.goals.queue import Fate
from armscout_core.goals.results import Reply, Result
from armscout_core.kinematics.fingers import Fingers
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import Episode, target_seed
from armscout_core.robot.command import JointCommand
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.results import Progress
from armscout_motion.server import MotionServer
from emuq_node.scout.controller import ScoutController
from emuq_node.scout.goal_service import GRACE, PATIENCE, GoalService, arrival_errors
from emuq_node.scout.state_feed import StateFeed

MOST_PREVIEWS = 20  # that may wait for an answer
CARRYING = 0.1  # of the gripper's travel, beyond which it may hold something
RETURNS = 3  # attempts to get home, each of which may show another joint to be stuck
DISCOVERY = 4.0  # s in which a signal that is being published will have come
UNCHECKED = (
    "no hand signal has checked that the stored geometry is this arm's. Publish at_goal or "
    "tracked_hand, or state that it is with same_arm:=true"
)


class ScoutRoutine(Routine):
    """Practises, and then serves goals. An interruption starts a practice again, but ends a goal."""

    def __init__(self, scout: ScoutController, setup: RoutineSetup) -> None:
        self._scout, self._setup, self._run, self._agenda = scout, setup, setup.run, setup.agenda
        self._context, self._goals, self._report = setup.context, setup.goals, setup.report
        self._task = RecoverTask.of(setup.run.arm_task)
        self._feed = StateFeed(scout, setup)
        self._signal_problem: str | None = None  # as last reported
        self._service: GoalService | None = None  # by the model of the last practice
        self._previews: deque[tuple[HandPose, Tolerance, Reply]] = deque()
        self._speed_share: float | None = None  # as the service was told
        self._closure: float | None = None  # as the service was told
        self._status: str | None = "starting"  # None while the service has the arm
        if self._task.arm.profile.gripper:
            Fingers(self._task.arm.profile)  # which refuses a name that the model lacks
        self.commands = self._all_phases()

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
        angles, velocities = self._service.server.reference()
        return angles + self._feed.turns, velocities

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
            if problem := self._scout.model.diagnosis.problem:
                yield from self._refuse_goals_for_good(problem)
            if self._service is None or self._speed_share != self._feed.link.speed_share:
                server = yield from self._new_server()
                self._service = GoalService(self._scout, server, self._setup, self._act)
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
            self._feed.begin(seconds_ago=self._feed.link.pulse_seconds if number == 1 else 0.0)
            is_whole = yield from self._drive(self._is_practice_over, episode)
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
        scout = self._scout
        if scout.model.diagnosis.problem:
            return self._report_diagnosis()
        self._status = "checking the stored model"
        while not ((is_seen := (yield from self._look_at_hand())) or self._agenda.same_arm):
            self._report("unchecked_model", f"holding the arm: {UNCHECKED}", problem=True)
            yield from self._refuse_goals(UNCHECKED, until=lambda: scout.monitor.sees)
        if not scout.change:
            yield from self._come_home()
        self._status, is_whole = "checking the stored model", bool(scout.change)
        while not is_whole:
            scout.check_fit()
            self._feed.begin()
            is_whole = yield from self._drive(self._is_motion_over)
        if not scout.change:
            unseen = ". Its geometry is unconfirmed: nothing says where the hand is" * (not is_seen)
            self._report("model_fits", f"the arm moves as the stored model says{unseen}")
            self._report_diagnosis()
        yield from self._hold_anew()
        yield from self._relearn_if_changed()

    def _look_at_hand(self) -> Activity[bool]:
        """Where the arm stands, before it moves by a stored model. Returns whether the hand was seen."""
        scout, is_seen = self._scout, False

        def is_over() -> bool:
            nonlocal is_seen
            is_seen = bool(scout.change or scout.monitor.offset())
            return is_seen or (scout.monitor.is_blind and self._feed.seconds > DISCOVERY)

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
        if change := self._scout.change:
            self.is_serving = False
            self._report("changed", f"the arm has changed: {change}. It will practise again", problem=True)
            yield from self._practise()

    def _come_home(self) -> Activity[None]:
        """If it is far from there, because a practice keeps near home."""
        attempts = 0
        while True:
            span = self._context.span
            self._feed.count_turns()
            if self._scout.planner.is_near_home(self._feed.position):
                return
            if attempts == RETURNS:
                raise RunError("the arm did not get home, where it must practise. Is it stuck or blocked?")
            if (yield from self._return_home()):
                return
            attempts += not span.is_interrupted

    def _return_home(self) -> Activity[bool]:
        """Returns whether it got there."""
        self._status = "going home"
        server = yield from self._new_server()
        future = self._context.scheduler.submit(server.plan_return(self._scout.planner), first=True)
        if not (yield from self._drive(future.done)):
            return False
        if error := future.exception():
            raise RunError(f"no path home was found, so the arm cannot practise. Move it there: {error}")
        server.carry_out(future.result())
        latest = self._feed.seconds + PATIENCE * future.result().seconds + GRACE
        yield from self._drive(
            lambda: server.progress is not Progress.UNDER_WAY or self._feed.seconds > latest
        )
        return server.progress is Progress.ARRIVED

    def _new_server(self) -> Activity[MotionServer]:
        context, self._speed_share, self._closure = self._context, self._feed.link.speed_share, None
        share, position = self._feed.link.speed_share, self._feed.position
        law = self._task.cell.work_law.slowed(share)
        context.hold_here()

        def new_server() -> MotionServer:
            self._scout.allow_for_change()
            return MotionServer(self._scout.executor, law, position)

        server = yield from context.slowly(new_server)
        yield from self._hold_anew()
        return server

    def _hold_anew(self) -> Activity[None]:
        """Wherever the arm now is, after joint states that scout has not seen."""
        self._scout.hold()
        self._feed.begin()
        yield self._act()

    def _serve(self, service: GoalService, number: int) -> Activity[None]:
        self._status, span = None, self._context.span
        yield from service.serve(self._goals.serve_next(), number)
        if span.is_interrupted:
            self._scout.hold()
            yield self._act()

    def _hold(self) -> Activity[None]:
        """By scout's own model, which a sagging arm needs."""
        self._status = "holding"
        if not (yield from self._drive(lambda: bool(self._goals.waiting or self._scout.change))):
            self._scout.hold()
            yield self._act()

    def _play_own_target(self, number: int) -> Activity[bool]:
        """From home. Returns whether nothing cut it short."""
        self._status = "going home"
        self._context.hold_here()
        rng = np.random.default_rng(target_seed(self._run.config.seed, "evaluation", number))
        target = yield from self._context.slowly(lambda: self._scout.planner.draw_target(rng))
        self._scout.go_home()
        self._feed.begin()
        is_whole = yield from self._drive(self._is_motion_over)
        if not is_whole or self._is_called_off():
            yield from self._break_off(is_whole)
            return False
        return (yield from self._attempt(number, target))

    def _attempt(self, number: int, target: Array) -> Activity[bool]:
        """Returns whether nothing cut it short."""
        run, scout = self._run, self._scout
        self._status = name = f"evaluation episode {number}"
        episode = Episode(run.agent, run.config.seed, "evaluation", number, target)
        self._report("episode_start", name, phase="evaluation", episode=number, goal=target.tolist())
        self._feed.begin()
        is_whole = yield from self._drive(self._is_motion_over, episode)
        errors, span, tolerance = None, self._context.span, Tolerance(self._task.tolerance)
        while is_whole and scout.has_arrived and not (errors or self._is_called_off()):
            yield self._act()
            errors = arrival_errors(scout, self._context.state.position, HandPose(target), tolerance)
            is_whole = not span.is_interrupted
        if not is_whole or self._is_called_off():
            self._report("episode_abandoned", f"{name} was cut short", phase="evaluation", episode=number)
            yield from self._break_off(is_whole)
            return False
        episode.success = bool(scout.has_arrived and errors and not errors.excess(tolerance))
        record = run.finish(episode)
        outcome = f"{'reached' if record.success else 'missed'} its target in {self._feed.seconds:.1f} s"
        self._report("episode_end", f"{name} {outcome}", **record.model_dump(exclude_none=True))
        if scout.has_arrived is None:
            yield from self._break_off(is_whole)
        return True

    def _break_off(self, is_uninterrupted: bool) -> Activity[None]:
        if self._service and is_uninterrupted:
            self._service.server.brake()
        else:
            self._scout.hold()
        yield self._act()

    def _drive(self, is_over: Callable[[], bool], episode: Episode | None = None) -> Activity[bool]:
        """Lets scout act on each joint state. Returns whether it came to its end uninterrupted."""
        span, state = self._context.span, self._feed.read()
        while not (span.is_interrupted or is_over()):
            self._attend()
            command = self._feed.step(state)
            if self._scout.practice:
                self._report_signal()
            yield command
            state = self._feed.read()
            if episode:
                is_rewarded = self._feed.is_rewarded(state)
                episode.steps += 1
                episode.total_reward += is_rewarded
                episode.success |= is_rewarded
        return not span.is_interrupted

    def _act(self) -> JointCommand:
        """The command for the latest joint state, outside any episode."""
        self._attend()
        return self._feed.step(self._feed.read())

    def _attend(self) -> None:
        """Passes on what has come from the cell since the last joint state."""
        service, closure = self._service, self._feed.link.closure
        if service and closure is not None and closure != self._closure:
            self._closure = closure
            service.server.close_fingers(closure)
        self._scout.is_carrying = bool(closure and closure > CARRYING)
        while service and self._previews:
            service.preview(*self._previews.popleft())

    def _is_practice_over(self) -> bool:
        """The time for which the arm waits for its signal is no practice."""
        return self._feed.seconds - self._scout.sensor.seconds_waited >= self._run.config.practice_seconds

    def _is_motion_over(self) -> bool:
        is_overdue = self._feed.seconds > PATIENCE * self._task.definition.episode_seconds
        return self._scout.has_arrived is not None or is_overdue or self._is_called_off()

    def _is_called_off(self) -> bool:
        return bool(self._scout.change or (self.is_serving and self._goals.was_addressed))

    def _report_ready(self, text: str, *, problem: bool = False) -> None:
        self.is_serving = True
        self._report("ready", text, problem=problem, checkpoint_sha256=self._run.checkpoint_sha256)

    def _report_signal(self) -> None:
        """A refused message is no reading, so to the agent it looks like silence."""
        problem = self._scout.sensor.problem and (self._feed.link.refusal or self._scout.sensor.problem)
        if problem != self._signal_problem:
            self._signal_problem = problem
            self._status = f"holding: {problem}" if problem else "practising"
            text = f"holding the arm: {problem}" if problem else "the hand signal is back"
            self._report("hand_signal", text, problem=bool(problem))

    def _report_diagnosis(self) -> None:
        diagnosis = self._scout.model.diagnosis
        text, fields = "; ".join(diagnosis.lines()), diagnosis.as_fields()
        self._report("diagnosis", text, problem=bool(diagnosis.problem), **fields)
