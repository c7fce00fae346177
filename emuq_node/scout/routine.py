"""`scout` in a node: it practises, says what is wrong, and serves goals while it watches for a change."""

from collections.abc import Callable
from itertools import count

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity
from armscout_core.control.routine import Routine, RoutineSetup
from armscout_core.errors import InputError
from armscout_core.goals.queue import GoalState
from armscout_core.goals.results import Reply, Result
from armscout_core.kinematics.fingers import Fingers
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import Episode
from emuq_node.scout.controller import ScoutController
from emuq_node.scout.goal_service import GoalService
from emuq_node.scout.homing import come_home
from emuq_node.scout.own_targets import OwnTargets
from emuq_node.scout.runner import Runner

MOST_PREVIEWS = 20  # that may wait for an answer
DISCOVERY = 4.0  # s in which a signal that is being published will have come
UNCHECKED = (
    "no hand signal has checked that the stored geometry is this arm's. Publish the one that `sensing` "
    "names, or state that it is with same_arm:=true"
)
UNTOUCHED = "no spot check could confirm that it is this arm's, which same_arm:=true would state"


class ScoutRoutine(Routine):
    """Practises, and then serves goals. An interruption starts a practice again, but ends a goal."""

    def __init__(self, scout: ScoutController, setup: RoutineSetup) -> None:
        self._scout, self._setup, self._run, self._agenda = scout, setup, setup.run, setup.agenda
        self._context, self._goals, self._report = setup.context, setup.goals, setup.report
        self._runner = runner = Runner(scout, setup)
        self._own_targets = OwnTargets(runner, lambda: self.is_serving and self._goals.was_addressed)
        if runner.task.arm.profile.gripper:
            Fingers(runner.task.arm.profile)  # which refuses a name that the model lacks
        self.commands = self._all_phases()

    @property
    def status(self) -> str:
        return self._runner.status or (self._runner.service.status if self._runner.service else "")

    def preview(self, pose: HandPose, tolerance: Tolerance, reply: Reply) -> None:
        """It is answered once the practice is over."""
        if len(self._runner.previews) + len(self._context.scheduler) >= MOST_PREVIEWS:
            raise InputError(f"{MOST_PREVIEWS} questions are still waiting for their answers")
        self._runner.previews.append((pose, tolerance, reply))

    def reference(self) -> tuple[Array, Array] | None:
        runner = self._runner
        if runner.service is None or runner.status is not None:
            return None
        angles, velocities = runner.service.server.reference()
        return angles + runner.feed.turns, velocities

    def _all_phases(self) -> Activity[None]:
        runner = self._runner
        if self._agenda.learn and not self._run.is_trained:
            yield from self._practise()
        else:
            yield from self._check_stored_model()
        own_targets, goals = count(1), count(1)
        for _ in range(self._agenda.eval_episodes):
            number = next(own_targets)
            while not (yield from self._own_targets.play(number)):
                yield from self._relearn_if_changed()
        while True:
            yield from self._relearn_if_changed()
            if problem := self._scout.model.diagnosis.problem:
                yield from self._refuse_goals_for_good(problem)
            if runner.service is None or runner.speed_share != runner.feed.link.speed_share:
                server = yield from runner.new_server()
                runner.service = GoalService(self._scout, server, self._setup, runner.act)
            if not self.is_serving:
                runner.feed.link.camera = self._scout.model.sensor
                self._report_ready("ready for goals")
            if self._goals.waiting:
                yield from self._serve(runner.service, next(goals))
            elif runner.feed.link.wants_spot_check:
                yield from come_home(runner)
                yield from self._spot_check()
                runner.service = None  # whose server knows nothing of those motions
            elif self._agenda.autoplay and not self._goals.was_addressed:
                yield from self._own_targets.play(next(own_targets))
            else:
                yield from self._hold()

    def _practise(self) -> Activity[None]:
        runner = self._runner
        run, context = self._run, self._context
        number, is_whole, runner.service = run.progress.episodes + 1, False, None
        yield from come_home(runner)
        while not is_whole:
            runner.status = "practising"
            context.hold_here()
            episode = yield from context.slowly(
                lambda: Episode(run.agent, run.config.seed, "training", number, np.zeros(3))
            )
            message = f"practising for {run.config.practice_seconds:g} s"
            self._report("episode_start", message, phase="training", episode=number, goal=[0.0] * 3)
            runner.feed.begin(seconds_ago=runner.feed.link.pulse_seconds if number == 1 else 0.0)
            is_whole = yield from runner.drive(self._is_practice_over, episode)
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
        runner = self._runner
        scout = self._scout
        if scout.model.diagnosis.problem:
            return self._report_diagnosis()
        runner.status = "checking the stored model"
        if self._run.config.sensing == "touch":
            is_seen = not self._agenda.same_arm and (yield from self._spot_check())
            if not (is_seen or self._agenda.same_arm):
                yield from self._refuse_goals_for_good(UNTOUCHED)
        else:
            is_seen = yield from self._await_hand_signal()
        if not scout.change:
            yield from come_home(runner)
        runner.status, is_whole = "checking the stored model", bool(scout.change)
        while not is_whole:
            scout.check_fit()
            runner.feed.begin()
            is_whole = yield from runner.drive(lambda: runner.is_motion_over)
        if not scout.change:
            unseen = ". Its geometry is unconfirmed: nothing says where the hand is" * (not is_seen)
            self._report("model_fits", f"the arm moves as the stored model says{unseen}")
            self._report_diagnosis()
        yield from runner.hold_anew()
        yield from self._relearn_if_changed()

    def _await_hand_signal(self) -> Activity[bool]:
        """Returns whether the hand was seen, which only `same_arm` can do without."""
        while not ((is_seen := (yield from self._look_at_hand())) or self._agenda.same_arm):
            self._report("unchecked_model", f"holding the arm: {UNCHECKED}", problem=True)
            yield from self._refuse_goals(UNCHECKED, until=lambda: self._scout.monitor.sees)
        return is_seen

    def _spot_check(self) -> Activity[bool]:
        """Returns whether its touches have told if the geometry still fits."""
        runner, scout, is_whole = self._runner, self._scout, False
        runner.status = "spot check"
        while not is_whole:
            runner.feed.count_turns()
            scout.spot_check()
            runner.feed.begin()
            is_whole = yield from runner.drive(lambda: scout.has_arrived is not None)
        seconds, is_told = round(runner.feed.seconds, 1), bool(scout.has_arrived or scout.change)
        verdict = scout.change or ("the geometry still fits" if is_told else "the touches could not be made")
        fits = not scout.change if is_told else None
        self._report("spot_check", f"spot check: {verdict}", problem=not fits, fits=fits, seconds=seconds)
        runner.feed.link.wants_spot_check = False
        return is_told

    def _look_at_hand(self) -> Activity[bool]:
        """Where the arm stands, before it moves by a stored model. Returns whether the hand was seen."""
        runner = self._runner
        scout, is_seen = self._scout, False

        def is_over() -> bool:
            nonlocal is_seen
            is_seen = bool(scout.change or scout.monitor.offset())
            return is_seen or (scout.monitor.is_blind and runner.feed.seconds > DISCOVERY)

        yield from runner.hold_anew()
        while not (yield from runner.drive(is_over)):
            yield from runner.hold_anew()
        return is_seen

    def _refuse_goals(self, reason: str, until: Callable[[], bool]) -> Activity[None]:
        """Meanwhile it holds the arm."""
        runner = self._runner

        def is_over() -> bool:
            if goal := self._goals.waiting:
                goal.settle(GoalState.REFUSED, reason)
            while runner.previews:
                runner.previews.popleft()[2](Result("refused", reason))
            return until()

        runner.status = f"holding: {reason}"
        while not (yield from runner.drive(is_over)):
            yield from runner.hold_anew()

    def _refuse_goals_for_good(self, problem: str) -> Activity[None]:
        reason = f"the model is not to be trusted: {problem}. Start the controller again for a new practice"
        self._report_ready(f"refusing every goal, because {reason}", problem=True)
        yield from self._runner.hold_anew()
        yield from self._refuse_goals(reason, until=lambda: False)

    def _relearn_if_changed(self) -> Activity[None]:
        if change := self._scout.change:
            link, self.is_serving = self._runner.feed.link, False
            if link.has_placed_goals and (goal := self._goals.waiting):  # by a camera that may have moved
                goal.settle(GoalState.STOPPED, f"the arm has changed: {change}")
            link.camera, link.has_placed_goals = None, False
            self._report("changed", f"the arm has changed: {change}. It will practise again", problem=True)
            yield from self._practise()

    def _serve(self, service: GoalService, number: int) -> Activity[None]:
        self._runner.status, span = None, self._context.span
        yield from service.serve(self._goals.serve_next(), number)
        if span.is_interrupted:
            self._scout.hold()
            yield self._runner.act()

    def _hold(self) -> Activity[None]:
        """By scout's own model, which a sagging arm needs."""
        self._runner.status = "holding"
        link = self._runner.feed.link
        if not (
            yield from self._runner.drive(
                lambda: bool(self._goals.waiting or self._scout.change or link.wants_spot_check)
            )
        ):
            self._scout.hold()
            yield self._runner.act()

    def _is_practice_over(self) -> bool:
        """The time for which the arm waits for its signal is no practice."""
        scout, seconds = self._scout, self._runner.feed.seconds - self._scout.sensor.seconds_waited
        return seconds >= self._run.config.practice_seconds or bool(scout.practice and scout.practice.is_over)

    def _report_ready(self, text: str, *, problem: bool = False) -> None:
        self.is_serving = True
        self._report("ready", text, problem=problem, checkpoint_sha256=self._run.checkpoint_sha256)

    def _report_diagnosis(self) -> None:
        diagnosis = self._scout.model.diagnosis
        text, fields = "; ".join(diagnosis.lines()), diagnosis.as_fields()
        self._report("diagnosis", text, problem=bool(diagnosis.problem), **fields)
