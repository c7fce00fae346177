"""Hours of work for little of the processor's time: `scout` and the plant, with no nodes and no guard."""

from dataclasses import replace

from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import finish
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Progress
from emuq_node.scout.goal_service import GRACE, PATIENCE

PAUSE = 0.5  # s at each goal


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
        """A point or a pose from anywhere. Returns the progress, or None if it is refused."""
        pose = self._cell.truth.pose(self._cell.truth.draw_angles(rng))
        goal = pose if rng.random() < 0.5 else HandPose(pose.position)
        try:
            plan = finish(self.server.plan(goal, Tolerance(self.plant.task.tolerance)))
        except InputError:
            return None
        self.server.execute(plan)
        self.run(PATIENCE * plan.seconds + GRACE, lambda: self.server.progress is not Progress.UNDER_WAY)
        progress = self.server.progress
        self.server.brake()
        self.run(PAUSE)
        return progress


def work_until_an_alarm(cell, seconds, rng):
    """Returns the shift, and what became of each goal."""
    shift, outcomes = Shift(cell), []
    while shift.seconds < seconds and not shift.scout.change:
        outcomes.append(shift.visit(rng))
        if outcomes[-1] is None:
            shift.run(PAUSE / 10)  # so that even an arm that refuses every goal comes to an end
    return shift, outcomes
