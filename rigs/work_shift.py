"""Hours of work for little of the processor's time: `scout` and the plant, with no nodes and no guard."""

from dataclasses import replace
from typing import NamedTuple

from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import finish
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Progress
from emuq_node.scout.arrival import Arrival, aimed_plan
from emuq_node.scout.goal_service import PATIENCE

MOST_REFUSALS = 50  # which take the processor's time, and none of the arm's
LONGEST_LOOK = 60  # s for which the hand may be measured at a goal


class Visit(NamedTuple):
    """What became of one goal."""

    status: str
    error: float | None  # m of the true hand


class Shift:
    """Takes over the arm of a `WorkCell` that is ready. The requests reach the motors as they are."""

    def __init__(self, cell):
        self._cell, self.plant, self.scout = cell, cell.plant, cell.controller.run.agent.controller
        self._signal, self._law = cell.hand_signals[cell.signals[0]], cell.guard.interface.law
        self._applied, self._began = None, self.plant.state().stamp
        self.scout.hold()
        self.step()
        self.server = MotionServer(self.scout.executor, cell.task.cell.work_law, self.plant.state().position)

    @property
    def seconds(self):
        return self.plant.state().seconds_since(self._began)

    def step(self):
        state = self.plant.state()
        state = replace(state, applied=self._applied, hand_reading=self._signal.read(state.stamp))
        self._applied = self._law.for_motors(self.scout.step(state).effort)
        self._signal.goal = self.scout.sensor.goal
        self.plant.step(self._applied)

    def run(self, seconds, until=lambda: False):
        """It also ends once `scout` has noticed a change."""
        for _ in range(round(seconds / self.plant.task.arm.period)):
            if self.scout.change or until():
                return
            self.step()

    def visit(self, rng):
        """Sends a point or a pose from anywhere, and judges its arrival as a goal's result does."""
        pose, tolerance = self._cell.truth.pose(self._cell.truth.draw_angles(rng)), self.plant.task.tolerance
        goal, errors = pose if rng.random() < 0.5 else HandPose(pose.position), []
        try:
            plan = finish(aimed_plan(self.scout, self.server, goal, Tolerance(tolerance)))
        except InputError:
            self.step()  # so that time passes even if it refuses every goal
            return Visit("refused", None)

        def is_judged():
            if self.server.progress is Progress.ARRIVED:
                errors[:] = filter(None, [arrival.errors(goal, Tolerance(tolerance))])
            return errors or self.server.progress in (Progress.FAILED, Progress.LOST)

        arrival = Arrival(self.scout, self.server)
        self.server.execute(plan)
        self.run(PATIENCE * plan.seconds + LONGEST_LOOK, is_judged)
        self.server.brake()
        is_reached = errors and not errors[0].excess(Tolerance(tolerance))
        return Visit("reached" if is_reached else "stopped", self.plant.true_pose().distance_to(goal))

    def work(self, seconds, rng):
        """Returns its visits. A change that it notices ends the shift, and so do too many refusals."""
        visits, refusals = [], 0
        while self.seconds < seconds and not self.scout.change and refusals < MOST_REFUSALS:
            visits.append(self.visit(rng))
            refusals += visits[-1].status == "refused"
        return visits
