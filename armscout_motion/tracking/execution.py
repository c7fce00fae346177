"""Carrying out one plan: its motion, the settling after it, and any stream that moves its goal on."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose, Tolerance
from armscout_core.robot.trajectory import GoalToleranceViolated, JointTrajectory
from armscout_core.scheduler import Job
from armscout_motion.timing.dynamic_limits import DynamicLimits
from armscout_motion.timing.time_optimal import TimedPath
from armscout_motion.tracking.executor import Executor
from armscout_motion.tracking.servo import HORIZON, PoseServo
from armscout_motion.tracking.stream import GoalStream

SETTLED_SHARE = 0.25  # of a tolerance, within which the hand has settled
KEEPING_UP = 0.8  # of a tolerance, within which the hand is at a stream's goal
EXACT_SHARE = 0.1  # of it, within which the servo need not bring the hand nearer to a goal that stands
AT_REST = 0.025  # rad/s
SETTLING_SECONDS = 2.0  # at most
STANDSTILL, LOST_SECONDS = 0.01, 0.7  # rad/s under which the arm stands, and s for which it may be held back
STUCK = "a joint does not follow; is something in its way?"
ANOTHER_WAY = "the arm must take another way there"


@dataclass(frozen=True)
class Plan:
    """A checked and timed motion, and what it is for."""

    motion: TimedPath
    goal: HandPose | None = None  # that a stream may move on from
    tolerance: Tolerance = Tolerance(np.inf)  # noqa: RUF009 (it is frozen)
    trajectory: JointTrajectory | None = None
    shift: Array | float = 0.0  # (3,) m from the model's hand to the true one, which it makes up for

    @property
    def end(self) -> Array:
        """The configuration that it leads to."""
        return self.motion.end

    @property
    def seconds(self) -> float:
        return self.motion.duration


class Progress(Enum):
    """How a plan is getting on."""

    UNDER_WAY = auto()
    ARRIVED = auto()  # at rest at the plan's end, or keeping up with a stream
    LOST = auto()  # a stream has gone where the hand cannot follow without a new plan
    FAILED = auto()


def settled(tolerance: Tolerance, tasks_tolerance: float) -> Tolerance:
    """How near to a motion's end the hand is brought."""
    position, turn = min(tolerance.position, tasks_tolerance), min(tolerance.orientation, TURN_TOLERANCE)
    return Tolerance(SETTLED_SHARE * position, SETTLED_SHARE * turn)


class PlanExecution:
    """The job that carries out a plan, and its progress."""

    problem: InputError  # why it has failed

    def __init__(self, plan: Plan, executor: Executor, servo: PoseServo, limits: DynamicLimits) -> None:
        self._plan, self._executor, self._servo, self._limits = plan, executor, servo, limits
        self._controller = executor.controller
        self.stream = GoalStream(plan.goal) if plan.goal else None
        self.progress = Progress.UNDER_WAY
        self.hindrance = ""  # why the hand has fallen behind the stream, unless that is only too fast
        self._shift, self._followed = plan.shift, plan.goal  # the goal that the hand has been brought to

    def correct(self, shift: Array) -> None:
        """The true hand is `shift` (3,) m from the model's, so the servo aims that far the other way."""
        self._shift, self._followed, self.progress = shift, None, Progress.UNDER_WAY

    def run(self) -> Job[None]:
        """It sets off as soon as the arm has braked."""
        plan, stream = self._plan, self.stream
        while self._controller.is_moving:
            yield
        self._controller.follow(
            plan.motion, self._limits.scaling.allowed_lag, by_encoders=bool(plan.trajectory)
        )
        if plan.trajectory:
            return (yield from self._keep_to(plan.trajectory))
        if not (yield from self._executor.keep_up()):
            return self._fail(self._why_stuck())
        if not (stream and stream.latest is not plan.goal):
            yield from self._settle()
            self.progress = Progress.ARRIVED
        while stream and self.progress is not Progress.LOST:
            if stream.latest is not self._followed:
                yield from self._servo_to(stream)
                self._followed = stream.latest
            yield

    def _keep_to(self, trajectory: JointTrajectory) -> Job[None]:
        """Its tolerances are tested while it runs."""
        executor, controller, began = self._executor, self._controller, self._executor.state.seconds
        for _ in chain(executor.keep_up(), self._settle(), self._await_end(trajectory)):
            if controller.motion is not self._plan.motion:
                return self._fail(self._why_stuck())
            if controller.is_moving and (problem := trajectory.lag_problem(controller.lag)):
                return self._fail(InputError(problem))
            if trajectory.is_overdue(executor.state.seconds - began):
                break
            yield
        if problem := trajectory.end_problem(executor.state.position):
            is_late = trajectory.is_overdue(executor.state.seconds - began)
            return self._fail(
                GoalToleranceViolated(problem + ", at the end of its goal_time_tolerance" * is_late)
            )
        if controller.motion is not self._plan.motion:
            return self._fail(self._why_stuck())
        self.progress = Progress.ARRIVED

    def _await_end(self, trajectory: JointTrajectory) -> Job[None]:
        executor = self._executor
        end = executor.state.seconds + (trajectory.time_tolerance or SETTLING_SECONDS)
        while trajectory.end_problem(executor.state.position) and executor.state.seconds < end:
            yield

    def _settle(self) -> Job[None]:
        executor, near = self._executor, settled(self._plan.tolerance, self._executor.task.tolerance)
        end, wanted = (
            executor.state.seconds + SETTLING_SECONDS,
            executor.model.hand_pose(executor.destination),
        )
        while executor.state.seconds < end:
            is_still = np.abs(executor.state.velocity).max() < AT_REST
            if is_still and self._is_at(wanted, near):
                return
            yield

    def _servo_to(self, stream: GoalStream) -> Job[None]:
        """Until the stream has ended and the arm stands, or the hand is held back from the goal."""
        executor, controller = self._executor, self._controller
        well = looked = executor.state.seconds
        exact = Tolerance(EXACT_SHARE * self._plan.tolerance.position, self._plan.tolerance.orientation)
        near = Tolerance(
            KEEPING_UP * self._plan.tolerance.position, KEEPING_UP * self._plan.tolerance.orientation
        )
        while True:
            now = executor.state.seconds
            angles, velocity, _ = controller.reference()
            ramp, miss = self._servo.step(angles, velocity, self._aim(stream.expected(now, HORIZON)))
            controller.follow(ramp, self._limits.scaling.allowed_lag)
            is_there, is_live = self._is_at(self._aim(stream.latest), near), stream.is_live(now)
            is_moving = np.minimum(np.abs(velocity), np.abs(executor.state.velocity)).max() > STANDSTILL
            is_closing_in = is_moving and (is_there or miss <= near.position)
            well = now if is_closing_in or (is_there and is_live) else well
            has_arrived = (
                is_there if is_live else not is_moving and self._is_at(self._aim(stream.latest), exact)
            )
            self.progress = Progress.ARRIVED if has_arrived else Progress.UNDER_WAY
            if is_there or now - looked > LOST_SECONDS:
                looked, self.hindrance = now, "" if is_there else self._servo.hindrance(angles)
            if now - well > LOST_SECONDS:
                controller.brake(self._limits.accelerations)
                self.hindrance = "" if is_there else self.hindrance or ANOTHER_WAY
                self.progress = Progress.ARRIVED if is_there else Progress.LOST
                return
            yield

    def _aim(self, goal: HandPose) -> HandPose:
        return replace(goal, position=goal.position - self._shift)

    def _is_at(self, goal: HandPose, tolerance: Tolerance) -> bool:
        hand = self._executor.model.hand_pose(self._executor.angles)
        return (
            hand.distance_to(goal) <= tolerance.position
            and (hand.angle_to(goal) or 0) <= tolerance.orientation
        )

    def _why_stuck(self) -> InputError:
        names, joint = self._executor.task.arm.joint_names, self._executor.weak_joint
        return InputError(STUCK if joint is None else f"{names[joint]} is too weak to move on, or is blocked")

    def _fail(self, problem: InputError) -> None:
        self.progress, self.problem = Progress.FAILED, problem
        self._controller.brake(self._limits.accelerations)
