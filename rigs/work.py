"""`scout` at work on a faulty arm in the simulator's cell, with all the truth about that arm."""

from armscout_core.goals.results import GoalRequest
from rigs.cell import Cell
from rigs.true_arm import TrueArm


class WorkCell(Cell):
    """A cell that takes goals, and counts the true arm's contacts. Other keywords are launch arguments."""

    def __init__(self, faults="none", seed=0, driver=None, **arguments):
        own = {} if "checkpoint" in arguments else {"task": "jaco-recover", "sensing": "tracker"}
        super().__init__(driver, None, seed=seed, faults=faults, **{"autoplay": False} | own | arguments)
        self.control()
        self.seconds_at_work = 0.0  # with the watch on
        self.task, self.truth, self.contacts = (
            self.controller.task,
            TrueArm(self.plant, self.law.arm.is_servoed),
            0,
        )

    def ready(self):
        seconds = self.controller.run.config.practice_seconds + 60
        assert self.run(seconds, lambda: self.controller.is_ready), self.events[-3:]
        return self

    def send(self, pose, **options):
        """Returns the list that its result will come into."""
        results = []
        self.controller.set_goal(GoalRequest(pose, self.task.arm.base_frame, results.append, **options))
        return results

    def result_of(self, results, seconds=120):
        assert self.run(seconds, lambda: results), self.events[-3:]
        return results[0]

    def reach(self, pose, **options):
        return self.result_of(self.send(pose, may_stream=False, **options))

    def preview(self, pose):
        results = []
        self.controller.preview(GoalRequest(pose, self.task.arm.base_frame, results.append))
        return self.result_of(results)

    def true_pose(self):
        return self.plant.true_pose()

    def _deliver(self, message, age):
        self.seconds_at_work += self.task.arm.period * self.controller.is_ready
        self.contacts += self.plant.data.ncon > 0
        super()._deliver(message, age)
