"""`scout` at work: it plans by its corrected model, and moves the arm by its learned dynamics."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from armscout_calibration.practice.body import Body, Script
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose, Tolerance
from armscout_core.learning.work import OrientationOutOfReach, Plan, Progress, Work
from armscout_core.robot.trajectory import GoalToleranceViolated, JointTrajectory
from armscout_core.safety.law import SafetyLaw
from armscout_core.scheduler import Job
from armscout_motion.ik.refusals import why_not
from armscout_motion.ik.solutions import Destinations
from armscout_motion.planning.planner import Router
from armscout_motion.timing.time_optimal import TimedPath
from armscout_motion.tracking.computed_torque import Braking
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


class MotionServer(Work):
    def __init__(
        self, body: Body, law: SafetyLaw, here: Array, start: Callable[[Script[None]], None]
    ) -> None:
        """`law` is the guard's. `start` gives the arm to a script, which takes over the present motion."""
        self._body, self._start, self._names = body, start, body.task.arm.joint_names
        self._arm = Destinations(body, law, here)
        self._healthy = Destinations(Body.healthy(body.task), law, body.task.home)
        self._router, self._pursuit = Router(self._arm, self._names), Pursuit(self._arm, body.task.arm.period)
        self._stream: Stream | None = None
        self.progress = Progress.ARRIVED

    def plan(self, goal: HandPose, tolerance: Tolerance) -> Job[Plan]:
        here = self._body.mover.leg.end
        poses = yield from self._arm.allowed(goal, here, tolerance)
        poses = poses or (yield from self._turned_near_enough(goal, here, tolerance))
        motion = yield from self._router.to_any(here, poses, _seed(here))
        return Route(motion.end, motion.duration, motion, goal, tolerance)

    def plan_trajectory(self, trajectory: JointTrajectory, *, on_trial: bool = False) -> Job[Plan]:
        here = self.reference()[0] if on_trial else self._body.mover.leg.end
        trajectory = trajectory.from_here(here, self._arm.freedom.is_usable)
        motion = yield from self._router.along(trajectory)
        trajectory.require_in_time(motion.duration)
        return Route(motion.end, motion.duration, motion, trajectory=trajectory)

    def plan_return(self) -> Job[Plan]:
        here, freedom, task = self._body.mover.leg.end, self._arm.freedom, self._body.task
        rng = np.random.default_rng(0)
        poses = np.where(
            freedom.is_usable, [task.home, *(task.draw_pose(rng) for _ in range(HOMELY_POSES))], here
        )
        poses = poses[np.argsort(np.linalg.norm(poses - poses[0], axis=1))]
        is_fit = freedom.survey(poses).is_allowed & [
            self._body.planner.is_clear(pose, pose) for pose in poses
        ]
        yield
        motion = yield from self._router.to_any(here, list(poses[is_fit]) or [poses[0]], _seed(here))
        return Route(motion.end, motion.duration, motion)

    def carry_out(self, plan: Plan) -> None:
        assert isinstance(plan, Route)
        self._stream = Stream(plan.goal) if plan.goal else None
        self.progress = Progress.UNDER_WAY
        self._start(self._carry_out(plan))

    def follow(self, goal: HandPose) -> None:
        assert self._stream
        self._stream.take(goal, self._body.senses.seconds)

    def brake(self) -> None:
        mover = self._body.mover
        if mover.is_moving and not isinstance(mover.leg, Braking):
            mover.brake(self._arm.agility.accelerations)
        self._start(self._body.wait(0.0))

    def reference(self) -> tuple[Array, Array]:
        return self._body.mover.reference()[:2]

    def close_fingers(self, closure: float) -> None:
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

    def _carry_out(self, route: Route) -> Script[None]:
        body, stream = self._body, self._stream
        while body.mover.is_moving:  # it is still braking
            yield
        body.mover.play(route.motion)
        if route.trajectory:
            return (yield from self._keep_to(route.trajectory, route))
        if not (yield from body.keep_up()):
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

    def _keep_to(self, trajectory: JointTrajectory, route: Route) -> Script[None]:
        """Its tolerances are tested while it runs."""
        body, began = self._body, self._body.senses.seconds
        for _ in chain(body.keep_up(), self._settle(route.tolerance), self._await_end(trajectory)):
            if body.mover.leg is not route.motion:
                return self._fail(InputError(STUCK))
            if body.mover.is_moving and (problem := trajectory.lag_problem(body.mover.lag)):
                return self._fail(InputError(problem))
            if trajectory.is_overdue(body.senses.seconds - began):
                break
            yield
        if problem := trajectory.end_problem(body.senses.position):
            is_late = trajectory.is_overdue(body.senses.seconds - began)
            return self._fail(
                GoalToleranceViolated(problem + ", at the end of its goal_time_tolerance" * is_late)
            )
        if body.mover.leg is not route.motion:
            return self._fail(InputError(STUCK))
        self.progress = Progress.ARRIVED

    def _await_end(self, trajectory: JointTrajectory) -> Script[None]:
        body, end = self._body, self._body.senses.seconds + (trajectory.time_tolerance or SETTLING_SECONDS)
        while trajectory.end_problem(body.senses.position) and body.senses.seconds < end:
            yield

    def _settle(self, tolerance: Tolerance) -> Script[None]:
        body, settled = self._body, self._settled(tolerance)
        end, wanted = body.senses.seconds + SETTLING_SECONDS, body.hand_pose(body.mover.leg.end)
        while body.senses.seconds < end:
            is_still = np.abs(body.senses.velocity).max() < AT_REST
            if is_still and self._is_at(wanted, settled.position, settled.orientation):
                return
            yield

    def _settled(self, tolerance: Tolerance) -> Tolerance:
        """How near to a motion's end the hand is brought."""
        position = min(tolerance.position, self._body.task.tolerance)
        return Tolerance(SETTLED_SHARE * position, SETTLED_SHARE * min(tolerance.orientation, TURN_TOLERANCE))

    def _pursue(self, stream: Stream, tolerance: Tolerance) -> Script[None]:
        """Until the stream has ended and the arm stands, or the arm can get no nearer."""
        body, moved = self._body, self._body.senses.seconds
        while True:
            now = body.senses.seconds
            angles, velocity, _ = body.mover.reference()
            body.mover.play(self._pursuit.glide(angles, velocity, stream.expected(now, HORIZON)))
            is_there = self._is_at(stream.latest, 0.8 * tolerance.position, 0.8 * tolerance.orientation)
            is_live = stream.is_live(now)
            is_moving = np.minimum(np.abs(velocity), np.abs(body.senses.velocity)).max() > STANDSTILL
            moved = now if is_moving or (is_there and is_live) else moved
            self.progress = (
                Progress.ARRIVED if is_there and (is_live or not is_moving) else Progress.UNDER_WAY
            )
            if now - moved > LOST_SECONDS:
                body.mover.brake(self._arm.agility.accelerations)
                self.progress = Progress.ARRIVED if is_there else Progress.LOST
                return
            yield

    def _is_at(self, goal: HandPose, distance: float, angle: float) -> bool:
        hand = self._body.hand_pose(self._body.senses.position)
        return hand.distance_to(goal) <= distance and (hand.angle_to(goal) or 0.0) <= angle

    def _fail(self, problem: InputError) -> None:
        self.progress, self.problem = Progress.FAILED, problem
        if self._body.mover.is_moving:
            self._body.mover.brake(self._arm.agility.accelerations)


def _seed(here: Array) -> int:
    """The same from the same pose, so that a plan does what `can_reach` foretold."""
    return 1 + int(1e6 * np.abs(here).sum()) % 2**30
