"""Which windows of motion count as a change in a joint."""

import numpy as np
import pytest

from armscout_calibration.estimation.dynamics import DynamicsPosterior
from armscout_core.robot.joints import ArmState
from tests.helpers import recover_task

WINDOW = 8  # joint states


@pytest.mark.parametrize(
    ("misfits", "changed"), [([0.1, -0.1] * 4, []), ([0.1] * 8, [4]), ([0.3, -0.3] * 4, [4])]
)
def test_misfits_that_alternate_as_noise_does_are_no_change_unless_they_are_gross(misfits, changed):
    task, velocity = recover_task(), 0.1 * np.eye(6)[4]
    posterior = DynamicsPosterior(task.law, task.arm.new_model())
    steady = task.arm.kinematics.friction * np.sign(velocity)
    for tick, misfit in enumerate(np.repeat([0.0] * 30 + misfits, WINDOW)):
        is_inside = tick % WINDOW > 0  # a misfit at a window's edge could pass for a torque that acts late
        applied = steady + is_inside * misfit * task.law.envelope.max_torque * np.sign(velocity)
        position = task.home + velocity * tick * task.arm.period
        state = ArmState(tick * task.arm.period_ns, position, velocity, applied=applied)
        posterior.take(state, applied, task.arm.chain, learning=not misfit)
    assert posterior.changed_joints == changed
