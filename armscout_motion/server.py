"""Serving goals, streams and trajectories anywhere in an arm's workspace.

    server = MotionServer.of(task, task.nominal_model(), state)
    server.execute(finish(server.plan(HandPose(point), Tolerance(0.01))))
    while server.progress is Progress.UNDER_WAY:
        command = server.step(state)  # for each joint state

Planning is a `Job`, so that a control loop can do it in pieces between its commands.
"""

from collections.abc import Callable

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.goals.results import OrientationOutOfReach
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.trajectory import MAX_SECONDS, JointTrajectory
from armscout_core.safety.law import SafetyLaw
from armscout_core.scheduler import Job
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.ik.refusals import SeededSampler, why_not
from armscout_motion.ik.seeds import IkSeedTable
from armscout_motion.ik.solutions import GoalSampler
from armscout_motion.near_home import NearHome
from armscout_motion.planning.planner import MOST_GOALS, MotionPlanner
from armscout_motion.planning.rrt_connect import rrt_connect
from armscout_motion.timing import paths
from armscout_motion.timing.dynamic_limits import FULL
from armscout_motion.timing.time_optimal import TimedPath, time_path
from armscout_motion.tracking.execution import Plan, PlanExecution, Progress, settled
from armscout_motion.tracking.executor import Executor
from armscout_motion.tracking.servo import PoseServo
from armscout_motion.validity.checker import StateValidityChecker
from armscout_motion.validity.scene import PlanningScene

HOME_DRAWS = 24  # configurations that are tried where home itself is blocked


class MotionServer:
    """Plans motions to goals and along trajectories, and carries them out, by a calibrated model.

    A plan starts where the present motion ends. If there is none, an `InputError` says why.
    """

    def __init__(self, executor: Executor, law: SafetyLaw, start: Array) -> None:
        """By the executor's model as it is now, under the guard's `law`. It takes a few tenths of a second.

        Joints that do not move stand as in the configuration `start`.
        """
        task, model = executor.task, executor.model
        self._executor, self._scene = executor, PlanningScene(task)
        self._checker = StateValidityChecker(self._scene, model, law)
        self._limits = executor.limits(law, FULL)
        self._sampler, self._seeds = self._seeded(self._checker, start)
        healthy = StateValidityChecker(self._scene, task.nominal_model(healthy=True), law)
        self._healthy = self._seeded(healthy, task.home)  # to tell whether damage is to blame for a refusal
        self._planner = MotionPlanner(self._checker, self._limits, rrt_connect)
        self._servo = PoseServo(self._checker, self._limits, task.arm.period)
        self._execution: PlanExecution | None = None

    @classmethod
    def of(cls, task: RecoverTask, model: CalibratedModel, state: ArmState) -> "MotionServer":
        """One that has the arm to itself. It holds it where `state` has it."""
        if problem := model.diagnosis.problem:
            raise InputError(f"the model is not to be trusted: {problem}")
        executor = Executor(task, model)
        executor.take(state)
        return cls(executor, task.cell.work_law, state.position)

    @property
    def progress(self) -> Progress:
        """Of the last plan that it was told to execute."""
        return self._execution.progress if self._execution else Progress.ARRIVED

    @property
    def problem(self) -> InputError:
        """Why that plan has failed."""
        assert self._execution
        return self._execution.problem

    @property
    def hindrance(self) -> str:
        """What holds the hand back from that plan's stream, if anything does."""
        return self._execution.hindrance if self._execution else ""

    def plan(
        self, goal: HandPose, tolerance: Tolerance, shift_at: Callable[[Array], Array] | None = None
    ) -> Job[Plan]:
        """To a configuration that lies well within the tolerance.

        `shift_at` gives the true hand less the model's (3,) at a configuration, if more is known of that.
        """
        start = self._executor.destination
        ends = yield from self._sampler.valid(goal, tolerance, start, self._seeds.near(goal))
        ends = ends or (yield from self._turned_near_enough(goal, tolerance, start))
        aims = np.array(ends[:MOST_GOALS])
        shifts = np.array([shift_at(each) if shift_at else np.zeros(3) for each in aims])
        if shifts.any():
            yield
            aims, shifts = yield from self._sampler.aimed(aims, goal, shifts)
        motion = yield from self._motion(start, list(aims))
        return Plan(motion, goal, tolerance, shift=shifts[np.abs(aims - motion.end).sum(axis=1).argmin()])

    def plan_trajectory(self, trajectory: JointTrajectory, *, on_trial: bool = False) -> Job[Plan]:
        """At its own times, and slower only where the arm or the guard could not keep up.

        A plan `on_trial` starts where the arm is passing, and only shows whether there is one.
        """
        start = self.reference()[0] if on_trial else self._executor.destination
        trajectory = trajectory.from_here(start, self._checker.model.is_movable)
        path = paths.of_trajectory(trajectory)
        yield
        checked = yield from self._planner.check_trajectory(path)
        motion = yield from time_path(path, self._limits, checked.clearances, own_times=True)
        if motion.duration > (limit := 2 * MAX_SECONDS):
            raise InputError(f"this arm needs {motion.duration:,.0f} s for it, and the limit is {limit:,g} s")
        trajectory.require_in_time(motion.duration)
        return Plan(motion, trajectory=trajectory)

    def plan_return(self, near_home: NearHome) -> Job[Plan]:
        """Home, or to a configuration near it that keeps the wider margins of `near_home`."""
        start, task, rng = self._executor.destination, self._executor.task, np.random.default_rng(0)
        drawn = [task.home, *(task.draw_configuration(rng) for _ in range(HOME_DRAWS))]
        ends = np.where(self._checker.model.is_movable, drawn, start)
        ends = ends[np.argsort(np.linalg.norm(ends - ends[0], axis=1))]
        is_fit = self._checker.clearances(ends).is_valid
        yield
        is_fit &= near_home.checker().clearances(ends).is_valid
        yield
        return Plan((yield from self._motion(start, list(ends[is_fit]) or [ends[0]])))

    def execute(self, plan: Plan) -> None:
        """As soon as the arm has braked."""
        self._execution = PlanExecution(plan, self._executor, self._servo, self._limits)
        self._executor.run(self._execution.run())

    def follow(self, goal: HandPose) -> None:
        """Takes a stream's new reading of the plan's goal."""
        assert self._execution and self._execution.stream
        self._execution.stream.take(goal, self._executor.state.seconds)

    def correct(self, shift: Array) -> None:
        """Takes the true hand to be `shift` (3,) m from the model's, for the rest of the plan's goal."""
        assert self._execution
        self._execution.correct(shift)

    def brake(self) -> None:
        """Comes to rest on the present path, and holds there."""
        self._executor.controller.brake(self._limits.accelerations)
        self._executor.run(self._executor.wait(0.0))

    def step(self, state: ArmState) -> JointCommand:
        """The command for a joint state. A caller that shares the executor steps that instead."""
        self._executor.take(state)
        return self._executor.command()

    def reference(self) -> tuple[Array, Array]:
        """The angles and the velocities (n,) that the arm should have now."""
        return self._executor.controller.reference()[:2]

    def close_fingers(self, closure: float) -> None:
        """Tells later plans how the gripper stands, from 0 for open to 1."""
        self._scene.close_fingers(closure)

    def _seeded(self, checker: StateValidityChecker, start: Array) -> SeededSampler:
        return GoalSampler(checker, self._limits), IkSeedTable(checker, start)

    def _motion(self, start: Array, ends: list[Array]) -> Job[TimedPath]:
        checked = yield from self._planner.plan(start, ends)
        return (yield from time_path(checked.path, self._limits, checked.clearances))

    def _turned_near_enough(self, goal: HandPose, tolerance: Tolerance, start: Array) -> Job[list[Array]]:
        """For a goal that no valid configuration meets. Raises why, unless its tolerance is wide enough."""
        ends: list[Array] = []
        if goal.orientation is not None:
            point = HandPose(goal.position)
            ends = yield from self._sampler.valid(point, tolerance, start, self._seeds.near(point))
            ends = yield from self._sampler.nearest_turned(goal, ends, start, self._seeds.near(goal))
        hands = [self._checker.model.hand_pose(end) for end in ends]
        most = tolerance.orientation - settled(tolerance, self._executor.task.tolerance).orientation
        if near := [end for end, hand in zip(ends, hands, strict=True) if (hand.angle_to(goal) or 0) <= most]:
            return near
        reason = yield from why_not(goal, tolerance, start, (self._sampler, self._seeds), self._healthy)
        raise OrientationOutOfReach(reason, goal, hands[0]) if hands else InputError(reason)
