"""The routine of an agent that is a policy: it trains, evaluates, and then serves goals."""

from collections import deque
from dataclasses import replace
from itertools import count

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity, ControlSpan
from armscout_core.control.reward_link import RewardLink
from armscout_core.control.routine import LEAST_APPROACH, Routine, RoutineSetup
from armscout_core.control.stalls import Stall
from armscout_core.errors import RunError
from armscout_core.goals.queue import NEWER_GOAL, Goal, GoalState
from armscout_core.goals.results import Reply, Result
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import Episode, Phase, target_seed
from armscout_core.robot.stillness import MOVING
from armscout_core.tasks.drive import Drive
from armscout_core.tasks.task import Observation, Transition

HOMING_SECONDS, START_SECONDS = 20.0, 8.0
CENTRING_SECONDS = 3.0  # that a result waits at most for the hand to come to rest


class PolicyRoutine(Routine):
    """Plays a policy's episodes. An interruption repeats a planned one, but ends the approach to a goal."""

    def __init__(self, setup: RoutineSetup) -> None:
        self._run, self._task, self._agenda = setup.run, setup.run.arm_task, setup.agenda
        self._context, self._goals, self._report = setup.context, setup.goals, setup.report
        self._status = "starting"
        self._was_late_home = False  # since it last arrived
        self.commands = self._all_phases()

    @property
    def status(self) -> str:
        return self._status

    def preview(self, pose: HandPose, tolerance: Tolerance, reply: Reply) -> None:
        reply(Result("reached", "the free joints can bring the hand there, but a learned policy may miss"))

    def _all_phases(self) -> Activity[None]:
        yield from self._planned_episodes()
        self.is_serving = True
        text = "no episodes are left, so the arm holds" if self._agenda.reward_link else "ready for goals"
        self._report("ready", text, checkpoint_sha256=self._run.checkpoint_sha256)
        for number in count(1):
            yield from self._await_goal()
            yield from self._serve(self._goals.serve_next(), number)

    def _planned_episodes(self) -> Activity[None]:
        run, agenda = self._run, self._agenda
        if agenda.learn:
            while not run.is_trained:
                yield from self._planned_episode("training", run.progress.episodes + 1)
            if missing := run.missing_reward:
                self._report("no_reward", f"the reward was never found: {missing}", problem=True)
            else:
                self._report("trained", f"trained for {run.progress.episodes} episodes")
        played = 0
        while played < agenda.eval_episodes or (agenda.autoplay and not self._goals.was_addressed):
            played += 1
            yield from self._planned_episode("evaluation", played)
        if agenda.learn or played:
            yield from self._insist_on(self._task.actions.clear)

    def _planned_episode(self, phase: Phase, number: int) -> Activity[None]:
        """To a drawn target, begun again until one is not interrupted."""
        seed = target_seed(self._run.config.seed, phase, number)
        link = self._agenda.reward_link
        target = np.zeros(0) if link else self._task.draw_target(np.random.default_rng(seed))
        reached = None
        while reached is None:
            yield from self._go_to_the_start(seed)
            span = self._context.span
            while link and link.is_on and not span.is_interrupted:
                self._status = f"waiting for {link.topic} to go off"
                link.expect_off()
                yield self._context.hold()
            if not span.is_interrupted:
                reached = yield from self._episode(phase, number, target, span)

    def _go_to_the_start(self, seed: int) -> Activity[None]:
        task = self._task
        if self._agenda.reset_scene or not task.scene:
            yield from self._reset_scene(seed)
            start = task.draw_start(np.random.default_rng(seed), self._context.state.position)
            yield from self._insist_on(start)
            if (link := self._agenda.reward_link) and link.is_on:  # the start lies on the button
                yield from self._insist_on(task.home)
        elif not task.actions.can_start_from(self._context.state.position):
            yield from self._insist_on(task.actions.clear)  # nobody moves the object, so it may lie at home

    def _reset_scene(self, seed: int) -> Activity[None]:
        if self._agenda.reset_scene is None:
            return
        yield from self._insist_on(self._task.actions.clear)
        self._status = "waiting for the scene to be reset"
        reset = self._agenda.reset_scene(seed)
        while not reset.done():
            yield None if self._context.is_lockstep else self._context.hold()

    def _await_goal(self) -> Activity[None]:
        """Meanwhile the hand follows a stream's readings of the goal that it has reached."""
        self._status, context = "holding", self._context
        followed, since = self._goals.served.first if self._goals.served else None, context.state.stamp
        while not self._goals.waiting:
            goal = self._goals.served
            if goal and goal.reading is not followed:
                followed, since = goal.reading, context.state.stamp
                context.hold_configuration = self._task.holding_configuration(
                    followed.position, context.hold_configuration
                )
            if (
                goal
                and goal.awaits_result
                and (self._is_centred() or context.state.seconds_since(since) > CENTRING_SECONDS)
            ):
                goal.confirm(goal.errors())
            yield context.hold()

    def _is_centred(self) -> bool:
        state, hinges = (
            self._context.state,
            [joint for joint in self._task.law.free if joint not in self._task.arm.fingers],
        )
        errors = np.maximum(np.abs(state.position - self._context.hold_configuration), np.abs(state.velocity))
        return bool(errors[hinges].max() < MOVING)

    def _serve(self, goal: Goal, number: int) -> Activity[None]:
        """Tries from where the arm is, and then from home, where the agent has practised most."""
        span, place = self._context.span, goal.place.tolist()
        reached = None
        if self._task.actions.can_start_from(self._context.state.position) or (
            yield from self._go_clear(span)
        ):
            reached = yield from self._episode("goal", number, goal.place, span)
        if reached is False and not self._is_near_enough(goal) and not self._goals.waiting:
            yield from self._go_clear(span)  # the object may lie at home
            if goal.is_open and not span.is_interrupted:
                reached = yield from self._episode("goal", number, goal.place, span)
        if goal.state is GoalState.CANCELLED:
            return
        if (reached or (reached is False and self._is_near_enough(goal))) and not span.is_interrupted:
            goal.settle(GoalState.REACHED)
            self._report("goal_reached", "reached the goal; holding there", goal=place)
        elif self._goals.waiting:
            goal.settle(GoalState.REPLACED, NEWER_GOAL)
        else:
            goal.settle(
                GoalState.STOPPED,
                "a joint has stalled" if span.is_interrupted else "the policy missed it twice",
            )
            self._report("goal_missed", "did not reach the goal; holding", problem=True, goal=place)

    def _go_clear(self, span: ControlSpan) -> Activity[bool]:
        """Returns whether it got clear of the scene. If not, it holds the arm where it is."""
        if not (has_arrived := (yield from self._go_to(self._task.actions.clear, span))):
            self._context.hold_here()
        return has_arrived

    def _is_near_enough(self, goal: Goal) -> bool:
        """By a tolerance that is wider than the task's."""
        error = goal.errors().position
        return error is not None and self._task.tolerance < error <= goal.tolerance.position

    def _episode(self, phase: Phase, number: int, target: Array, span: ControlSpan) -> Activity[bool | None]:
        """Returns whether it reached the target, or None if an interruption or a newer goal cut it short."""
        run, context = self._run, self._context
        self._status = f"{phase} episode {number}"
        episode = yield from context.slowly(
            lambda: Episode(run.agent, run.config.seed, phase, number, target)
        )
        self._report("episode_start", self._status, phase=phase, episode=number, goal=target.tolist())
        link = self._agenda.reward_link
        is_whole = yield from (self._late_steps(episode, span, link) if link else self._steps(episode, span))
        context.hold_here()
        if not is_whole:
            self._report("episode_abandoned", f"{self._status} was cut short", phase=phase, episode=number)
            return None
        if phase == "goal" and episode.success:
            context.hold_configuration = self._task.holding_configuration(target, context.state.position)
        record = yield from context.slowly(lambda: run.finish(episode))
        outcome = f"{'reached' if record.success else 'missed'} its target in {record.steps} steps"
        self._report("episode_end", f"{self._status} {outcome}", **record.model_dump(exclude_none=True))
        return record.success

    def _steps(self, episode: Episode, span: ControlSpan) -> Activity[bool]:
        """Returns whether the episode came to its own end."""
        task, context, target = self._task, self._context, episode.plan.goal
        observation, drive = task.observe(context.state, target), task.actions.new_drive()
        terminated = task.goal_test.terminates(bool(task.reached(observation.achieved, target)))
        episode.success = terminated
        while not (terminated or episode.steps >= task.max_steps or self._run.is_out_of_steps(episode)):
            if span.is_interrupted or self._is_called_off(episode):
                return False
            step, trusted = yield from self._step(episode, observation, drive, span)
            observation = step.after
            reached = bool(task.reached(observation.achieved, target))
            terminated = task.goal_test.terminates(reached)
            episode.take(replace(step, reward=float(reached), terminated=terminated), reached, trusted)
        return not span.is_interrupted

    def _late_steps(self, episode: Episode, span: ControlSpan, link: RewardLink) -> Activity[bool]:
        """As `_steps`, but each step waits for its reward while the arm goes on.

        The steps after the one that turns out to have reached the goal are no part of the episode.
        """
        task, context = self._task, self._context
        observation, drive = task.observe(context.state, episode.plan.goal), task.actions.new_drive()
        waiting: deque[tuple[Transition, bool, int, int]] = deque()  # trusted or not, and its two stamps
        while not span.is_interrupted:
            while waiting and (reached := link.reward(*waiting[0][2:])) is not None:
                step, trusted, *_ = waiting.popleft()
                episode.take(replace(step, reward=float(reached), terminated=reached), reached, trusted)
                if reached or episode.steps >= task.max_steps or self._run.is_out_of_steps(episode):
                    return True
            if episode.steps + len(waiting) < task.max_steps:
                decided = context.state.stamp
                step, trusted = yield from self._step(episode, observation, drive, span)
                waiting.append((step, trusted, decided, context.state.stamp))
                observation = step.after
                context.hold_here()
            else:
                yield context.hold()
        return False

    def _step(
        self, episode: Episode, observation: Observation, drive: Drive, span: ControlSpan
    ) -> Activity[tuple[Transition, bool]]:
        """Plays one decision. Returns it, as yet without a reward, and whether it can be learned from."""
        task, context = self._task, self._context
        decided, action = context.state.stamp, episode.act(observation)
        drive.decide(action, context.state)
        while 0 <= context.state.stamp - decided < task.shortest_step_ns and not span.is_interrupted:
            yield self._run.agent.command(drive.command(context.state), context.state)
        after = task.observe(context.state, episode.plan.goal)
        is_on_time = 0 < context.state.stamp - decided < task.longest_step_ns
        return Transition(observation, action, 0.0, after, False), is_on_time and not span.is_interrupted

    def _is_called_off(self, episode: Episode) -> bool:
        has_had_its_turn = episode.steps >= LEAST_APPROACH * self._task.definition.decision_rate
        is_replaced = has_had_its_turn and self._goals.waiting is not None
        return episode.phase == "goal" and (is_replaced or self._is_cancelled())

    def _is_cancelled(self) -> bool:
        return self.is_serving and self._goals.served is None

    def _insist_on(self, pose: Array) -> Activity[None]:
        """Goes to `pose`, and sets off again after each interruption."""
        while not (yield from self._go_to(pose, self._context.span)):
            pass

    def _go_to(self, pose: Array, span: ControlSpan) -> Activity[bool]:
        """Returns whether it arrived before an interruption."""
        self._status = "going home"
        context, free = self._context, self._task.law.free
        started = context.state.stamp
        while True:
            context.hold_configuration = pose
            errors = np.maximum(np.abs(context.state.position - pose), np.abs(context.state.velocity))[free]
            if errors.max() < self._task.home_tolerance:
                self._was_late_home = False
                return True
            if span.is_interrupted or self._is_cancelled():
                return False
            seconds = context.state.seconds_since(started)
            if self._task.starts_anywhere and pose is not self._task.home and seconds > START_SECONDS:
                return True  # friction may stop an arm short of a drawn start, and there will do as well
            if seconds > HOMING_SECONDS:
                self._suspect_or_give_up(int(free[errors.argmax()]), pose)
            yield context.hold()

    def _suspect_or_give_up(self, joint: int, pose: Array) -> None:
        """Just short of `pose` the servo pushes too gently for a stall, so the joint gets one test first."""
        if self._was_late_home:
            name = self._task.arm.joint_names[joint]
            raise RunError(f"{name} did not get home in {HOMING_SECONDS:g} s; is it stuck or blocked?")
        self._was_late_home = True
        self._context.suspect = Stall(
            joint, 1.0 if self._context.state.position[joint] < pose[joint] else -1.0
        )
