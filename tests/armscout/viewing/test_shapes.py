import numpy as np
import pytest

from armscout.viewing.shapes import LABEL_COLUMNS, Snapshot, label_lines, marks
from armscout_core.robot.faults import SIZES, Fault
from armscout_core.robot.joints import ArmState
from tests.helpers import recover_task


@pytest.mark.parametrize("kind", SIZES)
def test_a_picture_names_a_fault_as_the_terminal_does(kind):
    task, fault = recover_task(), Fault(kind=kind, joint=None if kind == "payload" else 2, size=0.07)
    seen = Snapshot(ArmState(0, task.home, np.zeros(6)), None, np.empty((0, 3)), [], "", faults=[fault])
    (label,) = (label for shape in marks(task, seen) for label in shape.labels)
    assert " ".join(label_lines(label, in_ascii=False)) == str(fault)
    assert all(line.isascii() and len(line) <= LABEL_COLUMNS for line in label_lines(label, in_ascii=True))
