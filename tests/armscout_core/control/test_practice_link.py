import numpy as np
import pytest

from armscout_core.control.practice_link import PracticeLink
from armscout_core.robot.joints import ArmState


@pytest.mark.parametrize("first_heard", [1, 4, 5, 6])
def test_in_lock_step_it_makes_no_difference_how_early_the_controller_joined(task, first_heard):
    link = PracticeLink(task.arm, print, lockstep=True)
    for stamp in range(first_heard, 8):
        link.take_reward(stamp, [1])
    readings = [
        link.newest_readings(ArmState(stamp, task.home, np.zeros(6))).get("reward") for stamp in range(5, 9)
    ]
    assert [reading and reading.stamp for reading in readings] == [None, None, 6, 7]
