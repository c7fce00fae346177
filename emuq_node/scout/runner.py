"""`scout` on a node's arm, as all its activities drive it."""

from collections import deque
from collections.abc import Callable

from armscout_core.control.context import Activity
from armscout_core.control.routine import RoutineSetup
from armscout_core.goals.results import Reply
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import Episode
from armscout_core.robot.command import JointCommand
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.server import MotionServer
from emuq_node.scout.controller import ScoutController
from emuq_node.scout.goal_service import PATIENCE, GoalService
from emuq_node.scout.insight import ScoutInsight
from emuq_node.scout.state_feed import StateFeed


class Runner:
    """Gives scout a node's joint states, and passes on what else comes from the cell meanwhile."""

    def __init__(self, scout: ScoutController, setup: RoutineSetup) -> None:
        self.scout, self.setup, self.task = scout, setup, RecoverTask.of(setup.run.arm_task)
        self._context, self._report = setup.context, setup.report
        self.feed = StateFeed(scout, setup)
        self.status: str | None = "starting"  # None while the service has the arm
        self.service: GoalService | None = None  # by the model of the last practice
        self.previews: deque[tuple[HandPose, Tolerance, Reply]] = deque()  # that wait for a service
        self.speed_share: float | None = None  # as the last motion server was told
        self._closure: float | None = None  # of the gripper, as the service was told
        self._signal_problem: str | None = None  # as last reported
        self._insight = ScoutInsight(scout, self.feed, setup)
        setup.offer(self._insight)

    @property
    def is_motion_over(self) -> bool:
        """Of a motion near home: it has ended, is overdue, or has shown a change in the arm."""
        is_overdue = self.feed.seconds > PATIENCE * self.task.definition.episode_seconds
        return self.scout.has_arrived is not None or is_overdue or bool(self.scout.change)

    def drive(self, is_over: Callable[[], bool], episode: Episode | None = None) -> Activity[bool]:
        """Lets scout act on each joint state. Returns whether it came to its end uninterrupted."""
        span, state = self._context.span, self.feed.read()
        self._insight.practice_span = span if self.scout.practice else None
        while not (span.is_interrupted or is_over()):
            self._attend()
            command = self.feed.step(state)
            if self.scout.practice:
                self._report_signal()
            while self.scout.sensor.touches:
                touch = self.scout.sensor.touches.pop(0)
                self._report(
                    "touch",
                    f"touched {touch.face}",
                    in_practice=bool(self.scout.practice),
                    **touch.model_dump(),
                )
            yield command
            state = self.feed.read()
            if episode:
                is_rewarded = self.feed.is_rewarded(state)
                episode.steps += 1
                episode.total_reward += is_rewarded
                episode.success |= is_rewarded
        self._insight.practice_span = None
        return not span.is_interrupted

    def act(self) -> JointCommand:
        """The command for the latest joint state, outside any episode."""
        self._attend()
        return self.feed.step(self.feed.read())

    def hold_anew(self) -> Activity[None]:
        """Wherever the arm now is, after joint states that scout has not seen."""
        self.scout.hold()
        self.feed.begin()
        yield self.act()

    def new_server(self) -> Activity[MotionServer]:
        context, self.speed_share, self._closure = self._context, self.feed.link.speed_share, None
        position = self.feed.position
        law = self.task.cell.work_law.slowed(self.feed.link.speed_share)
        context.hold_here()

        def build() -> MotionServer:
            self.scout.allow_for_change()
            return MotionServer(self.scout.executor, law, position)

        server = yield from context.slowly(build)
        yield from self.hold_anew()
        return server

    def _attend(self) -> None:
        """Passes on what has come from the cell since the last joint state."""
        service, closure = self.service, self.feed.link.closure
        if service and closure is not None and closure != self._closure:
            self._closure = closure
            service.server.close_fingers(closure)
        self.scout.closure = closure
        while service and self.previews:
            service.preview(*self.previews.popleft())

    def _report_signal(self) -> None:
        """A refused message is no reading, so to scout it looks like silence."""
        problem = self.scout.sensor.problem and (self.feed.link.refusal or self.scout.sensor.problem)
        if problem != self._signal_problem:
            self._signal_problem = problem
            self.status = f"holding: {problem}" if problem else "practising"
            text = f"holding the arm: {problem}" if problem else "the hand signal is back"
            self._report("hand_signal", text, problem=bool(problem))
