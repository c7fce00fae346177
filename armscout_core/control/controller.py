"""A controller's states, and which activity has the arm in each."""

from collections.abc import Callable
from concurrent.futures import Executor
from enum import Enum
from functools import partial

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity, ControlContext
from armscout_core.control.events import Reporter, report_run
from armscout_core.control.goal_validator import GoalValidator
from armscout_core.control.interface import ControllerInterface
from armscout_core.control.joint_test import JointTest
from armscout_core.control.policy_routine import PolicyRoutine
from armscout_core.control.routine import Agenda, Insight, RoutineFactory, RoutineSetup
from armscout_core.control.stalls import Stall, StallWatch
from armscout_core.errors import InputError, RunError
from armscout_core.goals.queue import GoalQueue, GoalState
from armscout_core.goals.results import GoalRequest, Reply
from armscout_core.kinematics.poses import HandPose
from armscout_core.learning.run import Run
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.trajectory import TrajectoryMessage

LOST_OBJECT = "there is no fresh object pose"
RunWithout = Callable[[list[int], Array], Run]  # a new run, for seized joints and the arm's angles


class State(Enum):
    """Who has the arm."""

    STOPPED = "stopped"  # the guard passes no requests, so it asks for no motion
    RESUMING = "resuming"  # the guard passes requests, and the first joint state is awaited
    BLIND = "blind"  # the object's pose or the reward is missing, so it holds the arm
    TESTING = "testing"  # a joint test has the arm
    WORKING = "working"  # the routine has the arm


class Controller(ControllerInterface):
    """Drives an arm by a run's agent, through the guard's stops, lost objects and seized joints."""

    def __init__(
        self,
        run: Run,
        report: Reporter,
        agenda: Agenda,
        *,
        worker: Executor | None = None,
        run_without: RunWithout | None = None,
        test_first: bool = False,
    ) -> None:
        """Slow work goes to `worker` while the arm holds. Without one it runs within a control period.

        With `run_without`, it tests the joints whenever one stalls, and with `test_first` before it starts.
        """
        self.state = State.RESUMING
        self._report, self._agenda = report, agenda
        self._context = ControlContext(run.arm_task, worker)
        self._goals = GoalQueue(
            run.arm_task.definition.goal_radius, can_pursue=bool(run.agent.calibrated_model)
        )
        self._validator = GoalValidator(self._goals, lambda: self.run)
        is_watched = run.arm_task.survives_seizures and not run.agent.calibrated_model
        self._run_without = run_without if is_watched else None
        self._guard_state = ""  # why it is stopped
        self._adopt(run)
        self._joint_test = self._test_joints(None) if test_first else None  # under way, or to resume
        if not test_first:
            report_run(report, run)

    @property
    def status(self) -> str:
        return "finding out which joints move" if self._joint_test else self._routine.status

    @property
    def is_ready(self) -> bool:
        return self._routine.is_serving

    def update(self, state: ArmState, *, paused: bool = False) -> JointCommand | None:
        self._context.state = self._validator.state = state
        while self._context.is_lockstep and self.plan_a_piece():
            pass
        if paused:
            self.note_stop(self._guard_state or "stopped")
            if link := self._agenda.practice_link:  # or it would take fresh readings for another clock's
                link.note_gap()
            zero = np.zeros_like(state.position)
            return JointCommand(velocity=zero, effort=zero)
        reward = self._agenda.reward_link
        if not self.task.can_observe(state) or (reward and not reward.is_usable):
            self._enter(State.BLIND)
            return self._context.hold()
        if self._joint_test:
            self._enter(State.TESTING)
            if (command := next(self._joint_test, None)) is not None:
                return command
            self._joint_test = None
        self._enter(State.WORKING)
        command = next(self._routine.commands)
        if problem := self.task.actions.problem:
            self._goals.end_all(GoalState.STOPPED, problem)
            raise RunError(problem)
        suspect, self._context.suspect = self._context.suspect, None
        if self._run_without and command is not None:
            stall = self._stalls.take(state, command) or suspect
            self._joint_test = self._test_joints(stall) if stall else None
        return command

    def note_stop(self, guard_state: str) -> None:
        self._guard_state = guard_state
        if guard_state:
            self._enter(State.STOPPED)
        elif self.state is State.STOPPED:
            self._enter(State.RESUMING)

    def note_replay(self, schedules: str) -> None:
        """It decides by itself when to act."""

    def set_goal(self, order: GoalRequest) -> bool:
        self._require_running()
        return self._validator.take(order)

    def set_trajectory(self, message: TrajectoryMessage, reply: Reply) -> None:
        self._require_running()
        self._validator.take_trajectory(message, reply)

    def check_trajectory(self, message: TrajectoryMessage) -> None:
        self._require_running()
        self._validator.checked_trajectory(message)

    def preview(self, order: GoalRequest) -> None:
        self._require_running()
        pose, tolerance = self._validator.checked(order)
        self.task.require_reachable(pose.position)
        self._routine.preview(pose, tolerance, order.reply)

    def cancel(self) -> bool:
        goals = self._goals
        was_open = any(goal and goal.awaits_result for goal in (goals.served, goals.waiting))
        goals.was_addressed = True
        goals.end_all(GoalState.CANCELLED, "it was cancelled")
        return was_open

    def end(self) -> None:
        self._goals.end_all(GoalState.STOPPED, "the controller has ended")

    def plan_a_piece(self) -> bool:
        return self._context.scheduler.run_piece()

    def hand_pose(self) -> HandPose | None:
        return self._validator.hand_pose()

    def hand_covariance(self) -> Array | None:
        """m² (3, 3) of the true hand about `hand_pose`, if the agent has calibrated the arm."""
        model, state = self.run.agent.calibrated_model, self._validator.state
        return model.hand_covariances(state.position[None])[0] if model and state else None

    def reference(self) -> tuple[Array, Array] | None:
        return self._routine.reference()

    def _require_running(self) -> None:
        if self._agenda.reward_link:
            raise InputError("this policy takes its reward from a topic, so it has no other goal")
        if self.state is State.STOPPED:
            raise InputError(f"the guard is {self._guard_state}. Send the goal again once it is enabled")
        if self.state is State.BLIND:
            raise InputError(LOST_OBJECT)

    def _enter(self, new: State) -> None:
        """All that happens when the state changes."""
        old, self.state = self.state, new
        if new is old:
            return
        if old in (State.TESTING, State.WORKING):
            self._context.interrupt()
            self._stalls.reset()
        if new in (State.STOPPED, State.BLIND):
            self._drop_goals(f"the guard is {self._guard_state}" if new is State.STOPPED else LOST_OBJECT)
        if new is not State.STOPPED:
            self._guard_state = ""
        has_fresh_state = new not in (State.STOPPED, State.RESUMING)
        if new is State.BLIND or (has_fresh_state and old in (State.STOPPED, State.RESUMING)):
            self._context.hold_here()

    def _drop_goals(self, reason: str) -> None:
        """So that the arm does not set off by itself afterwards."""
        goal = self._goals.waiting
        self._goals.end_all(GoalState.STOPPED, reason)
        if goal:
            message = "dropped the waiting goal, because the arm was stopped"
            self._report("goal_missed", message, problem=True, goal=goal.place.tolist())

    def _adopt(self, run: Run) -> None:
        """Starts the routine afresh."""
        self.run, self.task = run, run.arm_task
        self._context.task = self.task
        self._stalls = StallWatch(self.task.law, follows_velocities=self.task.actions.spares_any_joint)
        self.insight = Insight(run, self._agenda)
        offer = partial(setattr, self, "insight")
        setup = RoutineSetup(run, self._agenda, self._context, self._goals, self._report, offer)
        self._routine = (
            run.agent.new_routine(setup) if isinstance(run.agent, RoutineFactory) else PolicyRoutine(setup)
        )

    def _test_joints(self, stall: Stall | None) -> Activity[None]:
        """Without a `stall`, the run is provisional, and is replaced whatever the test finds."""
        assert self._run_without
        context = self._context
        seized = yield from self._uninterrupted_test(stall)
        context.hold_here()
        if seized:
            names = ", ".join(self.task.arm.joint_names[joint] for joint in seized)
            numbers = [joint + 1 for joint in seized]
            self._report("seized", f"seized, and moving neither way: {names}", problem=True, joints=numbers)
        if seized or stall is None:
            run = yield from context.slowly(partial(self._run_without, seized, context.state.position))
            self._goals.stop_served("a joint has seized")
            self._adopt(run)
            report_run(self._report, run)

    def _uninterrupted_test(self, stall: Stall | None) -> Activity[list[int]]:
        """A joint that stood still during a stop has proved nothing, so the test then begins again."""
        while True:
            span = self._context.span
            commands = JointTest(self.task.law, lambda: self._context.state).find_seized(stall)
            try:
                while not span.is_interrupted:
                    yield next(commands)
            except StopIteration as end:
                return list(end.value)
