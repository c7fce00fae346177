"""The arm of a task on which faults go undeclared."""

from armscout_core.safety.workcell import Workcell


class FaultModel:
    """What an arm's faults are measured against: its links at home, and the limits of its practice."""

    def __init__(self, practice_cell: Workcell) -> None:
        self.arm, self.law = practice_cell.arm, practice_cell.law
        self.links = self.arm.links(self.law.home)
