import numpy as np
import pytest

from armscout_core.errors import RunError
from armscout_core.robot.command import JointCommand


def test_an_interface_gets_its_own_setpoint_and_never_a_made_up_one():
    command = JointCommand(velocity=np.ones(2), effort=np.zeros(2))
    assert command.select("effort") is command.effort and command.select("velocity") is command.velocity
    with pytest.raises(RunError, match="takes no torques"):
        JointCommand(effort=np.zeros(2)).select("velocity")
