"""`scout` at work: it plans by its corrected model, and moves the arm by its learned dynamics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.learning.work import TURN_TOLERANCE, Plan, Progress, Thought, Work
from armscout_core.robot.poses import HandPose
from armscout_core.robot.trajectory import JointTrajectory
from armscout_core.safety.law import SafetyLaw
from emuq_node.scout.body import Body, Script
from emuq_node.scout.motion import Braking
from emuq_node.scout.work.destinations import Destinations
from emuq_node.scout.work.pursuit import HORIZON, Pursuit
from emuq_node.scout.work.refusals import why_not
from emuq_node.scout.work.routes import Router
from emuq_node.scout.work.stream import Stream
from emuq_node.scout.work.timing import TimedPath

SETTLED_SHARE = 0.25  # of a tolerance, within which the hand has settled
AT_REST = 0.025  # rad/s
SETTLING_SECONDS = 2.0  # at most
STANDSTILL, LOST_SECONDS = 0.01, 0.7  # rad/s under which, and s for which, a pursuit gets no nearer
HOMELY_POSES = 24  # that are tried where home itself is blocked


@dataclass(frozen=True)
class Route(Plan):
    motion: TimedPath
    goal: HandPose | None = None  # that a stream may move on from
    tolerance: float = np.inf  # m
    trajectory: JointTrajectory | None = None


class Worker(Work):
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

    def plan(self, goal: HandPose, tolerance: float) -> Thought[Plan]:
        here, arm = self._body.mover.leg.end, self._arm
        poses = yield from arm.allowed(goal, here, tolerance)
        if not poses:
            raise InputError((yield from why_not(goal, here, tolerance, arm, self._healthy, self._names)))
        motion = yield from self._router.to_any(here, poses, _seed(here))
        return Route(motion.end, motion.duration, motion, goal, tolerance)

    def plan_trajectory(self, trajectory: JointTrajectory) -> Thought[Plan]:
        trajectory = trajectory.from_here(self._body.mover.leg.end, self._arm.freedom.is_usable)
        motion = yield from self._router.along(trajectory)
        trajectory.require_in_time(motion.duration)
        return Route(motion.end, motion.duration, motion, trajectory=trajectory)

    def plan_return(self) -> Thought[Plan]:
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

    def close_fingers(self, closure: float) -> None:
        self._arm.freedom.scene.close_fingers(closure)

    def _carry_out(self, route: Route) -> Script[None]:
        body, stream = self._body, self._stream
        while body.mover.is_moving:  # it is still braking
            yield
        body.mover.play(route.motion)
        for _ in body.keep_up():
            if route.trajectory and (problem := route.trajectory.lag_problem(body.mover.lag)):
                return self._fail(problem)
            yield
        if body.mover.leg is not route.motion:
            return self._fail("a joint does not follow its torque; is something in its way?")
        if not (stream and stream.latest is not route.goal):
            yield from self._settle(min(route.tolerance, body.task.tolerance))
            if route.trajectory and (problem := route.trajectory.end_problem(body.mover.lag)):
                return self._fail(problem)
            self.progress = Progress.ARRIVED
        followed = route.goal
        while stream and self.progress is not Progress.LOST:
            if stream.latest is not followed:
                yield from self._pursue(stream, route.tolerance)
                followed = stream.latest
            yield

    def _settle(self, tolerance: float) -> Script[None]:
        body = self._body
        end, wanted = body.senses.seconds + SETTLING_SECONDS, body.hand_pose(body.mover.leg.end)
        while body.senses.seconds < end:
            is_still = np.abs(body.senses.velocity).max() < AT_REST
            if is_still and self._is_at(wanted, SETTLED_SHARE * tolerance, SETTLED_SHARE * TURN_TOLERANCE):
                return
            yield

    def _pursue(self, stream: Stream, tolerance: float) -> Script[None]:
        """Until the stream has ended and the arm stands, or the arm can get no nearer."""
        body, turn_tolerance = self._body, np.inf if self._arm.has_too_few_joints else TURN_TOLERANCE
        moved = body.senses.seconds
        while True:
            now = body.senses.seconds
            angles, velocity, _ = body.mover.reference()
            body.mover.play(self._pursuit.glide(angles, velocity, stream.expected(now, HORIZON)))
            is_there = self._is_at(stream.latest, 0.8 * tolerance, 0.8 * turn_tolerance)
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

    def _fail(self, problem: str) -> None:
        self.progress, self.problem = Progress.FAILED, problem
        if self._body.mover.is_moving:
            self._body.mover.brake(self._arm.agility.accelerations)


def _seed(here: Array) -> int:
    """The same from the same pose, so that a plan does what `can_reach` foretold."""
    return 1 + int(1e6 * np.abs(here).sum()) % 2**30
