"""Serving goals, streams and trajectories anywhere in an arm's workspace."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.goals.results import OrientationOutOfReach
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose, Tolerance
from armscout_core.robot.trajectory import GoalToleranceViolated, JointTrajectory
from armscout_core.safety.law import SafetyLaw
from armscout_core.scheduler import Job
from armscout_motion.ik.refusals import why_not
from armscout_motion.ik.solutions import Destinations
from armscout_motion.planning.near_home import Planner
from armscout_motion.planning.planner import Router
from armscout_motion.results import Plan, Progress
from armscout_motion.scale import healthy_model
from armscout_motion.timing.time_optimal import TimedPath
from armscout_motion.tracking.computed_torque import Braking
from armscout_motion.tracking.executor import Executor
from armscout_motion.tracking.pursuit import HORIZON, Pursuit
from armscout_motion.tracking.stream import Stream

SETTLED_SHARE = 0.25  # of a tolerance, within which the hand has settled
AT_REST = 0.025  # rad/s
SETTLING_SECONDS = 2.0  # at most
STANDSTILL, LOST_SECONDS = 0.01, 0.7  # rad/s under which, and s for which, a pursuit gets no nearer
STUCK = "a joint does not follow its torque; is something in its way?"
HOMELY_POSES = 24  # that are tried where home itself is blocked


@dataclass(frozen=True)
class Route(Plan):
    motion: TimedPath
    goal: HandPose | None = None  # that a stream may move on from
    tolerance: Tolerance = Tolerance(np.inf)  # noqa: RUF009 (it is frozen)
    trajectory: JointTrajectory | None = None


class MotionServer:
    """Plans motions to goals and along trajectories, and carries them out, by a calibrated model.

    A plan starts where the present motion ends. Each raises an `InputError` that says why there is none.
    """

    progress: Progress  # of the plan that is being carried out
    problem: InputError  # why it has failed

    def __init__(self, executor: Executor, law: SafetyLaw, here: Array) -> None:
        """By the executor's model as it is now, under the guard's `law`. May be slow."""
        task = executor.task
        self._executor, self._names = executor, task.arm.joint_names
        self._arm = Destinations(task, executor.model, law, here)
        self._healthy = Destinations(task, healthy_model(task), law, task.home)
        self._router, self._pursuit = Router(self._arm, self._names), Pursuit(self._arm, task.arm.period)
        self._stream: Stream | None = None
        self.progress = Progress.ARRIVED

    def plan(self, goal: HandPose, tolerance: Tolerance) -> Job[Plan]:
        """To a configuration that lies well within the tolerance."""
        here = self._executor.controller.leg.end
        poses = yield from self._arm.allowed(goal, here, tolerance)
        poses = poses or (yield from self._turned_near_enough(goal, here, tolerance))
        motion = yield from self._router.to_any(here, poses, _seed(here))
        return Route(motion.end, motion.duration, motion, goal, tolerance)

    def plan_trajectory(self, trajectory: JointTrajectory, *, on_trial: bool = False) -> Job[Plan]:
        """Slower than the trajectory wherever the arm could not keep up.

        A plan `on_trial` starts where the arm is passing, and only shows whether there is one.
        """
        here = self.reference()[0] if on_trial else self._executor.controller.leg.end
        trajectory = trajectory.from_here(here, self._arm.freedom.is_usable)
        motion = yield from self._router.along(trajectory)
        trajectory.require_in_time(motion.duration)
        return Route(motion.end, motion.duration, motion, trajectory=trajectory)

    def plan_return(self, near_home: Planner) -> Job[Plan]:
        """Home, or to a configuration near it from which a practice can start."""
        here, freedom, task = self._executor.controller.leg.end, self._arm.freedom, self._executor.task
        rng = np.random.default_rng(0)
        poses = np.where(
            freedom.is_usable, [task.home, *(task.draw_pose(rng) for _ in range(HOMELY_POSES))], here
        )
        poses = poses[np.argsort(np.linalg.norm(poses - poses[0], axis=1))]
        is_fit = freedom.survey(poses).is_allowed & [near_home.is_clear(pose, pose) for pose in poses]
        yield
        motion = yield from self._router.to_any(here, list(poses[is_fit]) or [poses[0]], _seed(here))
        return Route(motion.end, motion.duration, motion)

    def carry_out(self, plan: Plan) -> None:
        """As soon as the arm has braked."""
        assert isinstance(plan, Route)
        self._stream = Stream(plan.goal) if plan.goal else None
        self.progress = Progress.UNDER_WAY
        self._executor.run(self._carry_out(plan))

    def follow(self, goal: HandPose) -> None:
        """Takes a stream's new reading of the plan's goal."""
        assert self._stream
        self._stream.take(goal, self._executor.state.seconds)

    def brake(self) -> None:
        """Comes to rest on the present path, and holds there."""
        mover = self._executor.controller
        if mover.is_moving and not isinstance(mover.leg, Braking):
            mover.brake(self._arm.agility.accelerations)
        self._executor.run(self._executor.wait(0.0))

    def reference(self) -> tuple[Array, Array]:
        """The angles and the velocities (n,) that the arm should have now."""
        return self._executor.controller.reference()[:2]

    def close_fingers(self, closure: float) -> None:
        """Tells later plans how the gripper stands, from 0 for open to 1."""
        self._arm.freedom.scene.close_fingers(closure)

    def _turned_near_enough(self, goal: HandPose, here: Array, tolerance: Tolerance) -> Job[list[Array]]:
        """For a goal that no allowed pose meets exactly. Raises why, unless its tolerance is wide enough."""
        arm = self._arm
        poses = [] if goal.orientation is None else (yield from arm.position_first(goal, here, tolerance))
        hands = [arm.inverse.hand(pose) for pose in poses]
        most = tolerance.orientation - self._settled(tolerance).orientation
        if near := [
            pose for pose, hand in zip(poses, hands, strict=True) if (hand.angle_to(goal) or 0) <= most
        ]:
            return near
        reason = yield from why_not(goal, here, tolerance, arm, self._healthy, self._names)
        raise OrientationOutOfReach(reason, goal, hands[0]) if hands else InputError(reason)

    def _carry_out(self, route: Route) -> Job[None]:
        executor, stream = self._executor, self._stream
        while executor.controller.is_moving:  # it is still braking
            yield
        executor.controller.play(route.motion)
        if route.trajectory:
            return (yield from self._keep_to(route.trajectory, route))
        if not (yield from executor.keep_up()):
            return self._fail(InputError(STUCK))
        if not (stream and stream.latest is not route.goal):
            yield from self._settle(route.tolerance)
            self.progress = Progress.ARRIVED
        followed = route.goal
        while stream and self.progress is not Progress.LOST:
            if stream.latest is not followed:
                yield from self._pursue(stream, route.tolerance)
                followed = stream.latest
            yield

    def _keep_to(self, trajectory: JointTrajectory, route: Route) -> Job[None]:
        """Its tolerances are tested while it runs."""
        executor, began = self._executor, self._executor.state.seconds
        for _ in chain(executor.keep_up(), self._settle(route.tolerance), self._await_end(trajectory)):
            if executor.controller.leg is not route.motion:
                return self._fail(InputError(STUCK))
            if executor.controller.is_moving and (problem := trajectory.lag_problem(executor.controller.lag)):
                return self._fail(InputError(problem))
            if trajectory.is_overdue(executor.state.seconds - began):
                break
            yield
        if problem := trajectory.end_problem(executor.state.position):
            is_late = trajectory.is_overdue(executor.state.seconds - began)
            return self._fail(
                GoalToleranceViolated(problem + ", at the end of its goal_time_tolerance" * is_late)
            )
        if executor.controller.leg is not route.motion:
            return self._fail(InputError(STUCK))
        self.progress = Progress.ARRIVED

    def _await_end(self, trajectory: JointTrajectory) -> Job[None]:
        executor, end = (
            self._executor,
            self._executor.state.seconds + (trajectory.time_tolerance or SETTLING_SECONDS),
        )
        while trajectory.end_problem(executor.state.position) and executor.state.seconds < end:
            yield

    def _settle(self, tolerance: Tolerance) -> Job[None]:
        executor, settled = self._executor, self._settled(tolerance)
        end, wanted = (
            executor.state.seconds + SETTLING_SECONDS,
            executor.model.hand_pose(executor.controller.leg.end),
        )
        while executor.state.seconds < end:
            is_still = np.abs(executor.state.velocity).max() < AT_REST
            if is_still and self._is_at(wanted, settled.position, settled.orientation):
                return
            yield

    def _settled(self, tolerance: Tolerance) -> Tolerance:
        """How near to a motion's end the hand is brought."""
        position = min(tolerance.position, self._executor.task.tolerance)
        return Tolerance(SETTLED_SHARE * position, SETTLED_SHARE * min(tolerance.orientation, TURN_TOLERANCE))

    def _pursue(self, stream: Stream, tolerance: Tolerance) -> Job[None]:
        """Until the stream has ended and the arm stands, or the arm can get no nearer."""
        executor, moved = self._executor, self._executor.state.seconds
        while True:
            now = executor.state.seconds
            angles, velocity, _ = executor.controller.reference()
            executor.controller.play(self._pursuit.glide(angles, velocity, stream.expected(now, HORIZON)))
            is_there = self._is_at(stream.latest, 0.8 * tolerance.position, 0.8 * tolerance.orientation)
            is_live = stream.is_live(now)
            is_moving = np.minimum(np.abs(velocity), np.abs(executor.state.velocity)).max() > STANDSTILL
            moved = now if is_moving or (is_there and is_live) else moved
            self.progress = (
                Progress.ARRIVED if is_there and (is_live or not is_moving) else Progress.UNDER_WAY
            )
            if now - moved > LOST_SECONDS:
                executor.controller.brake(self._arm.agility.accelerations)
                self.progress = Progress.ARRIVED if is_there else Progress.LOST
                return
            yield

    def _is_at(self, goal: HandPose, distance: float, angle: float) -> bool:
        hand = self._executor.model.hand_pose(self._executor.state.position)
        return hand.distance_to(goal) <= distance and (hand.angle_to(goal) or 0.0) <= angle

    def _fail(self, problem: InputError) -> None:
        self.progress, self.problem = Progress.FAILED, problem
        if self._executor.controller.is_moving:
            self._executor.controller.brake(self._arm.agility.accelerations)


def _seed(here: Array) -> int:
    """The same from the same pose, so that a plan does what `can_reach` foretold."""
    return 1 + int(1e6 * np.abs(here).sum()) % 2**30
