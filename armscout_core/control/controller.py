"""What a controller node decides: one torque request for each joint state.

It trains, evaluates and then serves goals, driving the arm home between episodes. Each activity is a
generator that yields a request and resumes with the next state, so the sequence reads top to bottom.
"""

from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from functools import partial
from itertools import count
from typing import Any, Protocol, TypeVar

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.goals import Goals
from armscout_core.control.stalls import Stall, StallWatch, find_seized
from armscout_core.errors import InputError, RunError
from armscout_core.learning.episode import Episode, Phase, target_seed
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.ros import topics
from armscout_core.safety.law import servo_torque

HOMING_SECONDS = 20.0
LEAST_APPROACH = 0.6  # s before a newer goal takes over, or a goal that moves would only ever be planned for

T = TypeVar("T")
Activity = Generator[Array | None, None, T]


class Listener(Protocol):
    def __call__(self, event: str, message: str, *, problem: bool = False, **values: Any) -> None: ...


def report_run(report: Listener, run: Run) -> None:
    """All that a reader of a bag needs to rebuild the task."""
    config, task = run.config, run.arm_task
    kept = f"; writing to {run.folder.path.resolve()}" if run.folder else ""
    report(
        "run",
        f"{config.agent} on {config.task}, locked joints: {config.as_parameters()['locked']}{kept}",
        format_version=topics.FORMAT_VERSION,
        config=config.model_dump(mode="json"),
        profile=task.profile.model_dump(mode="json"),
        checkpoint_sha256=run.checkpoint_sha256,
    )


class Controller:
    def __init__(
        self,
        run: Run,
        report: Listener,
        *,
        learn: bool,
        eval_episodes: int = 0,
        autoplay: bool = False,
        worker: Executor | None = None,
        reset_scene: Callable[[int], Future[None]] | None = None,
        run_without: Callable[[list[int], Array], Run] | None = None,
        look_first: bool = False,
    ) -> None:
        """Slow work goes to `worker` while the arm holds. Without one it runs within a tick.

        `reset_scene` has the object placed by a seed, before each training or evaluation episode.
        `run_without` gives a new run for seized joints and the arm's angles. With it, the controller looks
        for seized joints whenever one stalls, and with `look_first` before it starts.
        """
        self._adopt(run)
        self.status = "starting"
        self.is_ready = False  # training and evaluation are over
        self._report, self._worker, self._reset_scene = report, worker, reset_scene
        self._goals = Goals(self.task.definition.goal_radius)
        self._stop = ""  # why the guard passes no requests
        self._seconds = 0.0  # the last state's time
        self._paused, self._interrupted = True, False
        self._is_blind = False  # the object's pose is missing
        self._run_without = run_without if self.task.finds_damage else None
        self._new_life = partial(self._live, learn, eval_episodes, autoplay)
        self._activity = self._new_life()
        self._survey = self._look_for_damage(None) if look_first else None
        if not look_first:
            report_run(self._report, self.run)

    def step(self, arm: ArmState, *, paused: bool = False) -> Array | None:
        """The request (n,) in N·m. `paused` says that the guard is not passing requests on.

        Without a worker, None means that time must not go on yet: call again with the same state.
        """
        self._arm, self._seconds = arm, arm.seconds_since(0)
        self.note_stop(self._stop or "stopped" if paused else "")
        if paused:
            return np.zeros_like(arm.position)
        is_blind = self.task.has_object and arm.tracked is None
        if is_blind and not self._is_blind:
            self._interrupt()
        if self._paused or (is_blind and not self._is_blind):
            self._paused, self._hold_pose = False, arm.position
        self._is_blind = is_blind
        if is_blind:
            return self._hold()
        if self._survey:
            if (request := next(self._survey, None)) is not None:
                return request
            self._survey = None
        request = next(self._activity)
        if self._run_without and request is not None and (stall := self._stalls.take(arm, request)):
            self._survey = self._look_for_damage(stall)
        return request

    def note_stop(self, guard_state: str) -> None:
        """Takes what the guard says of a stop, which may come without any joint state. Empty ends it."""
        self._stop = guard_state
        if guard_state:
            self._paused = True
            self._stalls.reset()
            self._interrupt()

    def set_goal(self, goal: Array, frame: str) -> bool:
        """Replaces any earlier goal. Returns False for a repeat, as `ros2 topic pub` or a camera sends."""
        if self._stop:
            raise InputError(f"the guard is {self._stop}. Send the goal again once it is enabled")
        if self._is_blind:
            raise InputError("there is no fresh object pose")
        self.task.require_point(goal, frame)
        if self._goals.absorb(goal, self._seconds):
            return False
        self.task.require_reachable(goal)
        self._goals.replace(goal)
        return True

    def _interrupt(self) -> None:
        """No goal outlasts it, so that the arm does not set off by itself afterwards."""
        self._interrupted = True
        if (goal := self._goals.drop()) is not None:
            message = "dropped the waiting goal, because the arm was stopped"
            self._report("goal_missed", message, problem=True, goal=goal.tolist())

    def _adopt(self, run: Run) -> None:
        task = run.arm_task
        self.run, self.task, self._stalls = run, task, StallWatch(task)

    def _look_for_damage(self, stall: Stall | None) -> Activity[None]:
        """Takes over from the activity, which it replaces if joints have seized."""
        assert self._run_without
        before, self.status = self.status, "finding out which joints move"
        seized: list[int] | None = None
        while seized is None:  # a joint that stood still during a stop has proved nothing
            self._interrupted = False
            search = find_seized(self.task, lambda: self._arm, stall)
            try:
                while not self._interrupted:
                    yield next(search)
            except StopIteration as end:
                seized = end.value
        self._hold_pose = position = self._arm.position
        self._interrupted, self.status = True, before
        self._stalls.reset()
        if seized:
            names = ", ".join(self.task.profile.joint_names[joint] for joint in seized)
            numbers = [joint + 1 for joint in seized]
            self._report("seized", f"seized, and moving neither way: {names}", problem=True, joints=numbers)
        if seized or stall is None:
            self._adopt((yield from self._slowly(partial(self._run_without, seized, position))))
            report_run(self._report, self.run)
            self.is_ready, self._goals.served, self._activity = False, None, self._new_life()

    def _live(self, learn: bool, eval_episodes: int, autoplay: bool) -> Activity[None]:
        while learn and not self.run.is_trained:
            yield from self._scored_episode("training", self.run.progress.episodes + 1)
        if learn:
            self._report("trained", f"trained for {self.run.progress.episodes} episodes")
        played = 0
        while played < eval_episodes or (autoplay and self._goals.waiting is None):
            played += 1
            yield from self._scored_episode("evaluation", played)
        if learn or played:
            yield from self._go_to(self.task.clear_pose)
        self.is_ready = True
        self._report("ready", "ready for goals", checkpoint_sha256=self.run.checkpoint_sha256)
        for number in count(1):
            yield from self._await_goal()
            yield from self._serve(self._goals.serve_next(), number)

    def _await_goal(self) -> Activity[None]:
        """Meanwhile the hand follows a stream's readings of the goal that it has reached."""
        self.status, goals = "holding", self._goals
        held = goals.served
        while goals.waiting is None:
            if goals.served is not None and goals.reading is not None and goals.reading is not held:
                held = goals.reading
                self._hold_pose = self.task.holding_pose(held, self._hold_pose)
            yield self._hold()

    def _scored_episode(self, phase: Phase, number: int) -> Activity[None]:
        """An episode from home to a drawn target, begun again if the guard stops it."""
        task, seed = self.task, target_seed(self.run.config.seed, phase, number)
        goal = task.draw_target(np.random.default_rng(seed))
        while True:
            if task.has_object and self._reset_scene:
                yield from self._go_to(task.clear_pose)
                self.status = "waiting for the scene to be reset"
                reset = self._reset_scene(seed)
                while not reset.done():
                    yield self._hold() if self._worker else None
            yield from self._go_to(task.home)
            if (yield from self._episode(phase, number, goal)) is not None:
                return

    def _serve(self, goal: Array, number: int) -> Activity[None]:
        """Tries from where the arm is, and then from home, where the agent has practised most."""
        reached = yield from self._episode("goal", number, goal)
        if reached is False and self._goals.waiting is None:
            yield from self._go_to(self.task.clear_pose)  # the object may lie at home
            if not self._interrupted:
                reached = yield from self._episode("goal", number, goal)
        if reached and not self._interrupted:
            self._report("goal_reached", "reached the goal; holding there", goal=goal.tolist())
            return
        self._goals.served = None
        if self._goals.waiting is None:
            self._report("goal_missed", "did not reach the goal; holding", problem=True, goal=goal.tolist())

    def _episode(self, phase: Phase, number: int, goal: Array) -> Activity[bool | None]:
        """Returns whether it reached the goal, or None if a stop or a newer goal cut it short."""
        task, run = self.task, self.run
        self.status = f"{phase} episode {number}"
        self._interrupted = False
        episode = yield from self._slowly(lambda: Episode(run.agent, run.config.seed, phase, number, goal))
        self._report("episode_start", self.status, phase=phase, episode=number, goal=goal.tolist())
        observation = task.observe(self._arm, goal)
        episode.success = terminated = task.ends_at_goal and bool(task.reached(observation.achieved, goal))
        is_cut_short = False
        while not (terminated or episode.steps >= task.max_steps or run.is_out_of_steps(episode)):
            if is_cut_short := self._is_cut_short(episode):
                break
            request, decided = task.torque(episode.act(observation), self._arm), self._arm.stamp
            while 0 <= self._arm.stamp - decided < task.shortest_step_ns and not self._interrupted:
                yield request
            observation = task.observe(self._arm, goal)
            reached = bool(task.reached(observation.achieved, goal))
            on_time = 0 < self._arm.stamp - decided < task.longest_step_ns
            terminated, trusted = reached and task.ends_at_goal, on_time and not self._interrupted
            episode.observe(observation, float(reached), terminated, success=reached, trusted=trusted)
        self._hold_pose = self._arm.position
        if is_cut_short or self._interrupted:
            self._report("episode_abandoned", f"{self.status} was cut short", phase=phase, episode=number)
            return None
        if phase == "goal" and episode.success:
            self._hold_pose = task.holding_pose(goal, self._arm.position)
        record = yield from self._slowly(lambda: run.finish(episode))
        outcome = f"{'reached' if record.success else 'missed'} its target in {record.steps} steps"
        self._report("episode_end", f"{self.status} {outcome}", **record.model_dump(exclude_none=True))
        return record.success

    def _is_cut_short(self, episode: Episode) -> bool:
        is_replaced = episode.phase == "goal" and self._goals.waiting is not None
        has_had_its_turn = episode.steps >= LEAST_APPROACH * self.task.definition.decision_rate
        return self._interrupted or (is_replaced and has_had_its_turn)

    def _go_to(self, pose: Array) -> Activity[None]:
        self.status = "going home"
        free, started = self.task.free, self._arm.stamp
        while True:
            self._hold_pose = pose
            error = np.maximum(np.abs(self._arm.position - pose), np.abs(self._arm.velocity))
            if error[free].max() < self.task.home_tolerance:
                return
            if self._interrupted and not self.is_ready:
                self._interrupted, started = False, self._arm.stamp
            elif self._interrupted:  # after a stop, a goal waits to be sent again
                self._hold_pose = self._arm.position
                return
            if self._arm.seconds_since(started) > HOMING_SECONDS:
                joint = self.task.profile.joint_names[free[error[free].argmax()]]
                raise RunError(f"{joint} did not get home in {HOMING_SECONDS:g} s; is it stuck or blocked?")
            yield self._hold()

    def _slowly(self, work: Callable[[], T]) -> Activity[T]:
        if self._worker is None:
            return work()
        future = self._worker.submit(work)
        while not future.done():
            yield self._hold()
        return future.result()

    def _hold(self) -> Array:
        return servo_torque(self.task.limits, self._hold_pose, self._arm.position, self._arm.velocity)
