"""From a controller node's plan to its objects, and from what it hears to its requests. It needs no ROS."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import Any, Protocol

from armscout_core.arrays import Array
from armscout_core.control.controller import Controller
from armscout_core.control.follower import Follower
from armscout_core.control.interface import ControllerInterface
from armscout_core.control.practice_link import PracticeLink
from armscout_core.control.reward_link import RewardLink
from armscout_core.control.routine import Agenda
from armscout_core.learning.catalogue import Catalogue
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import ArmState
from armscout_core.robot.tracking import Tracker
from armscout_core.wiring.guard_status import GuardStatus, require_same_cell
from armscout_core.wiring.node_plan import NodePlan
from armscout_core.wiring.node_run import NodeRun


class Host(Protocol):
    """What a node does for the control loop."""

    def report(self, event: str, message: str, *, problem: bool = False, **values: Any) -> None: ...

    def publish_practice_goal(self, stamp: int, goal: Array) -> None: ...

    def reset_scene(self, seed: int) -> Future[None]: ...


class ControlLoop:
    """A controller with its run, and with the latest news of the guard, the hand and the object."""

    def __init__(self, agents: Catalogue, plan: NodePlan, host: Host, worker: Executor) -> None:
        """`worker` does the slow work in real time. In lock-step, time waits for it instead."""
        self._plan, self._host = plan, host
        self.runs = NodeRun(agents, plan)
        self.runs.start_saving()
        for warning in self.runs.run.warnings:
            host.report("changed_safety", warning, problem=True)

        task, arm, lockstep = plan.task, plan.task.arm, plan.options.lockstep
        self._state_timeout = arm.profile.safety.state_timeout
        self.assembler = StateAssembler(arm.profile, arm.driver)
        self.practice = (
            PracticeLink(arm, host.publish_practice_goal, lockstep=lockstep) if task.practice else None
        )
        decision_period = 1 / task.definition.decision_rate
        self.tracker = (
            Tracker(arm.base_frame, decision_period, self._state_timeout, may_jump=not arm.driver)
            if task.scene
            else None
        )
        self.reward = RewardLink(task.reward_topic, plan.run.config) if task.reward_topic else None
        self.object_problem = ""  # why the last joint state had no object pose
        self.wants_applied = self.runs.run.agent.acts_every_period
        self._applied: tuple[int, Array] | None = None  # with the stamp of the state that it answered
        self._has_answered = False
        self.controller = self._new_controller(None if lockstep else worker)
        self.guard = GuardStatus(is_starting=not arm.driver)
        if arm.driver:
            self.controller.note_stop(self.guard.text)

    def take_guard_event(
        self, text: str, values: Mapping[str, str], before_resuming: Callable[[], None] = lambda: None
    ) -> None:
        """`values` are JSON. `before_resuming` may hand over the goals from a stop, to have them refused."""
        ours = self._plan.task.identity() | {"driver": self._plan.options.driver}
        guards = json.loads(values.get("task") or "{}")
        require_same_cell(ours, guards, is_provisional=self._plan.is_provisional)
        before, guard = self.guard, GuardStatus.from_event(text, values)
        self.guard = guard
        if self.practice:
            self.practice.pulse_seconds, self.practice.speed_share = guard.pulse_seconds, guard.speed_share
        if guard.passes_requests and not (before.passes_requests or before.is_starting):
            before_resuming()
        self.controller.note_stop("" if guard.passes_requests else guard.text)

    def take_applied(self, stamp: int, torque: Array) -> None:
        """What the guard sent for the joint state with this stamp."""
        self._applied = stamp, torque

    def admit(self, state: ArmState) -> bool:
        """Call for each joint state. Returns whether it is to be answered."""
        if not self.guard.drives:
            self.assembler.forget_turns()  # as the guard does, so that both count alike
        # A run in lock-step starts on the same tick however long discovery takes.
        has_begun = self._has_answered or (
            self.guard.passes_requests and state.stamp >= self.guard.state_stamp
        )
        return (has_begun or not self._plan.options.lockstep) and self.controller.is_prepared

    def answer(self, state: ArmState) -> Array | None:
        """The request (n,). None means that time must not go on yet: call again with this state."""
        state, arm = self._with_applied(self._with_object(state)), self._plan.task.arm
        if self.reward:
            self._advance_reward(self.reward, state.stamp)
        if arm.is_servoed:
            state = replace(state, response=self.guard.response)
        command = self.controller.update(state, paused=not self.guard.passes_requests)
        if command is None:
            return None
        self._has_answered = True
        return command.select(arm.request_field) / state.response.pace

    def _advance_reward(self, link: RewardLink, stamp: int) -> None:
        before = link.problem
        link.advance(stamp)
        if link.problem != before:
            text = f"holding the arm: {link.problem}" if link.problem else f"{link.topic} is in order again"
            self._host.report("reward_topic", text, problem=bool(link.problem))

    def _with_object(self, state: ArmState) -> ArmState:
        """Leaves the object out, and says why, if its pose is missing or stale."""
        if self.tracker is None:
            return state
        before, problem = self.object_problem, self.tracker.problem(state.stamp)
        self.object_problem = problem
        if problem != before:
            text = f"holding the arm: {problem}" if problem else "object poses are fresh"
            self._host.report("object_pose", text, problem=bool(problem))
        return state if problem else replace(state, tracked=self.tracker.latest())

    def _with_applied(self, state: ArmState) -> ArmState:
        """Leaves out a stale torque, and one from before the first request, which is heard only by luck."""
        if self._applied is None or not self._has_answered:
            return state
        stamp, torque = self._applied
        is_fresh = abs(state.seconds_since(stamp)) <= self._state_timeout
        return replace(state, applied=torque) if is_fresh else state

    def _new_controller(self, worker: Executor | None) -> ControllerInterface:
        plan, options, run = self._plan, self._plan.options, self.runs.run
        if options.follow:
            return Follower(run, self._host.report)
        agenda = Agenda(
            learn=bool(options.learn),
            eval_episodes=options.eval_episodes,
            autoplay=options.autoplay and not options.exit_when_done,
            reset_scene=self._host.reset_scene if self.tracker and not plan.task.arm.driver else None,
            practice_link=self.practice,
            reward_link=self.reward,
            same_arm=options.same_arm,
        )
        return Controller(
            run,
            self._host.report,
            agenda,
            worker=worker,
            run_without=self.runs.without,
            test_first=plan.is_provisional,
        )
