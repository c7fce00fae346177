"""A controller's work on a recover task: it practises, says what is wrong, and serves goals on the watch."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.events import Reporter
from armscout_core.control.goals import Fate, Goal, GoalQueue
from armscout_core.control.helm import Activity, Helm
from armscout_core.control.routine import LEAST_APPROACH, Agenda
from armscout_core.learning.episode import Episode, Phase, target_seed
from armscout_core.learning.run import Run
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.tasks.recover import RecoverTask
from armscout_core.tasks.task import Observation

PATIENCE = 3.0  # times the task's time for a target, after which a motion is given up


class RecoverRoutine:
    """`requests` never ends. An interruption starts a practice again, but ends the approach to a goal."""

    def __init__(self, run: Run, agenda: Agenda, helm: Helm, goals: GoalQueue, report: Reporter) -> None:
        model, link = run.agent.self_model, agenda.practice_link
        assert model and link
        self._run, self._task, self._model, self._link = run, RecoverTask.of(run.arm_task), model, link
        self._agenda, self._helm, self._goals, self._report = agenda, helm, goals, report
        self._began = 0  # the stamp at which the present motion began
        self._signal_problem: str | None = None  # as last reported
        self.status = "starting"
        self.is_serving = False
        self.requests = self._all_phases()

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
        plays_on = self._agenda.autoplay
        while True:
            yield from self._relearn_if_changed()
            if not self.is_serving:
                self.is_serving = True
                self._report("ready", "ready for goals", checkpoint_sha256=self._run.checkpoint_sha256)
            if self._goals.waiting:
                plays_on = False
                yield from self._serve(self._goals.serve_next(), next(goals))
            elif plays_on:
                yield from self._play_own_target(next(own_targets))
            else:
                yield from self._hold()

    def _practise(self) -> Activity[None]:
        run, helm = self._run, self._helm
        self.status, number = "practising", run.progress.episodes + 1
        is_whole = False
        while not is_whole:
            helm.hold_here()
            episode = yield from helm.slowly(
                lambda: Episode(run.agent, run.config.seed, "training", number, np.zeros(3))
            )
            message = f"practising for {run.config.practice_seconds:g} s"
            self._report("episode_start", message, phase="training", episode=number, goal=[0.0] * 3)
            self._begin(seconds_ago=self._link.pulse_seconds if number == 1 else 0.0)
            is_whole = yield from self._drive(self._is_practice_over, episode, listening=True)
            if not is_whole:
                self._report(
                    "episode_abandoned", "the practice was cut short", phase="training", episode=number
                )
        helm.hold_here()
        record = yield from helm.slowly(lambda: run.finish(episode))
        self._report("episode_end", "the practice is over", **record.model_dump(exclude_none=True))
        self._report("trained", f"practised for {run.config.practice_seconds:g} s")
        self._report_diagnosis()

    def _check_stored_model(self) -> Activity[None]:
        self.status, model, is_whole = "checking the stored model", self._model, False
        while not is_whole:
            model.check_fit()
            self._begin()
            is_whole = yield from self._drive(self._is_motion_over, listening=True)
        if not model.change:
            seen = (
                ""
                if model.has_heard_signal
                else ". Its geometry is unchecked: nothing says where the hand is"
            )
            self._report("model_fits", f"the arm moves as the stored model says{seen}")
            self._report_diagnosis()
        model.hold()
        yield from self._relearn_if_changed()

    def _relearn_if_changed(self) -> Activity[None]:
        if change := self._model.change:
            self.is_serving = False
            self._goals.drop_served()
            self._report("changed", f"the arm has changed: {change}. It will practise again", problem=True)
            yield from self._practise()

    def _hold(self) -> Activity[None]:
        """By the agent's own model, which a sagging arm needs."""
        self.status = "holding"
        if not (yield from self._drive(lambda: bool(self._goals.waiting or self._model.change))):
            self._model.hold()

    def _play_own_target(self, number: int) -> Activity[bool]:
        """From home. Returns whether nothing cut it short."""
        self.status = "going home"
        self._helm.hold_here()
        rng = np.random.default_rng(target_seed(self._run.config.seed, "evaluation", number))
        target = yield from self._helm.slowly(lambda: self._model.draw_target(rng))
        self._model.go_home()
        self._begin()
        is_whole = yield from self._drive(self._is_motion_over)
        if not is_whole or self._is_called_off():
            self._model.hold()
            return False
        return (yield from self._attempt("evaluation", number, target)) is not None

    def _serve(self, goal: Goal, number: int) -> Activity[None]:
        reached, place = (yield from self._attempt("goal", number, goal.place)), goal.place.tolist()
        if reached:
            goal.settle(Fate.REACHED)
            self._report("goal_reached", "reached the goal; holding there", goal=place)
        elif self._goals.waiting and not self._model.change:
            goal.settle(Fate.REPLACED)
        else:
            goal.settle(Fate.MISSED)
            doubt = self._model.diagnosis.problem
            outcome = (
                f"cannot tell whether it is at the goal, since {doubt}" if doubt else "did not reach the goal"
            )
            self._report("goal_missed", f"{outcome}; holding", problem=True, goal=place)

    def _attempt(self, phase: Phase, number: int, target: Array) -> Activity[bool | None]:
        """Returns whether the agent believes that it is there, or None if something cut it short."""
        run, model = self._run, self._model
        self.status = f"{phase} episode {number}"
        episode = Episode(run.agent, run.config.seed, phase, number, target)
        self._report("episode_start", self.status, phase=phase, episode=number, goal=target.tolist())
        self._begin()
        is_whole = yield from self._drive(self._is_motion_over, episode)
        if not is_whole or self._is_called_off():
            model.hold()
            self._report("episode_abandoned", f"{self.status} was cut short", phase=phase, episode=number)
            return None
        if model.has_arrived is None:
            model.hold()
        episode.success = bool(model.has_arrived) and not model.diagnosis.problem
        record = run.finish(episode)
        outcome = f"{'reached' if record.success else 'missed'} its target in {self._seconds():.1f} s"
        self._report("episode_end", f"{self.status} {outcome}", **record.model_dump(exclude_none=True))
        return record.success

    def _drive(
        self, is_over: Callable[[], bool], episode: Episode | None = None, *, listening: bool = False
    ) -> Activity[bool]:
        """Lets the agent act on each joint state. Returns whether it came to its end uninterrupted."""
        stint, observation = self._helm.stint, self._observe(listening=listening)
        while not (stint.is_interrupted or is_over()):
            action = episode.act(observation) if episode else self._run.agent.act(observation)
            if listening:
                self._link.show_goal(self._helm.state.stamp, self._task.practice_goal(action))
                self._report_signal()
            yield self._task.torque(action, self._helm.state)
            observation = self._observe(listening=listening)
            if episode:
                is_rewarded = listening and self._task.is_rewarded(observation, self._run.config.sensing)
                episode.observe(observation, is_rewarded, False, success=episode.success or is_rewarded)
        return not stint.is_interrupted

    def _observe(self, *, listening: bool) -> Observation:
        """At a target the agent hears nothing of the true hand, whatever the cell sends."""
        state = self._helm.state
        reading = self._link.newest_reading(state)
        heard = replace(state, hand_reading=reading if listening else None)
        return self._task.observe(heard, np.zeros(3), self._began)

    def _begin(self, seconds_ago: float = 0.0) -> None:
        self._began = self._helm.state.stamp - round(seconds_ago * NANOSECONDS)
        self._link.note_gap()

    def _seconds(self) -> float:
        return self._helm.state.seconds_since(self._began)

    def _is_practice_over(self) -> bool:
        """The time for which the arm waits for its signal is no practice."""
        return self._seconds() - self._model.seconds_waited >= self._run.config.practice_seconds

    def _is_motion_over(self) -> bool:
        is_overdue = self._seconds() > PATIENCE * self._task.definition.episode_seconds
        return self._model.has_arrived is not None or is_overdue or self._is_called_off()

    def _is_called_off(self) -> bool:
        is_replaced = self.is_serving and self._goals.waiting and self._seconds() > LEAST_APPROACH
        return bool(self._model.change or (is_replaced and self._model.has_arrived is None))

    def _report_signal(self) -> None:
        """A refused message is no reading, so to the agent it looks like silence."""
        problem = self._model.signal_problem and (self._link.refusal or self._model.signal_problem)
        if problem != self._signal_problem:
            self._signal_problem = problem
            self.status = f"holding: {problem}" if problem else "practising"
            text = f"holding the arm: {problem}" if problem else "the hand's signal is back"
            self._report("hand_signal", text, problem=bool(problem))

    def _report_diagnosis(self) -> None:
        diagnosis = self._model.diagnosis
        text, fields = "; ".join(diagnosis.lines()), diagnosis.as_fields()
        self._report("diagnosis", text, problem=bool(diagnosis.problem), **fields)
