import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from armscout_core.config.run_config import TaskConfig
from armscout_core.safety.velocity_law import limit_velocity, top_acceleration
from armscout_core.safety.workcell import load_workcell

LAW = load_workcell(TaskConfig(task="jaco-reach", locked="none"), "ros2_control_velocity").law
PERIOD, STILL = 0.01, np.zeros(6)
SHARES = arrays(float, 6, elements=st.floats(-1, 1))


@settings(max_examples=25)
@given(arrays(float, 6, elements=st.floats(-1e6, 1e6)), SHARES, SHARES)
def test_speed_and_acceleration_are_limited_whatever_the_request(request_, place, before):
    previous, position = before * LAW.speed.most, LAW.home + 0.3 * place
    velocity = limit_velocity(LAW, request_, position, previous, PERIOD)
    assert (np.abs(velocity) <= LAW.speed.most + 1e-9).all()
    # No joint reaches its top speed in under 0.2 s, or brakes over 1.5 times as hard.
    assert (np.abs(velocity) - np.abs(previous) <= LAW.arm.top_speed * PERIOD / 0.2 + 1e-9).all()
    assert (np.abs(velocity - previous) <= 1.5 * LAW.arm.top_speed * PERIOD / 0.2 + 1e-9).all()


def test_a_harmless_request_passes_unchanged():
    request = np.array([0.1, -0.05, 0.02, 0, 0.2, -0.1])
    assert limit_velocity(LAW, request, LAW.home, request, PERIOD) == pytest.approx(request)


def test_the_joints_speed_up_along_the_line_of_the_request():
    request = np.array([0.1, 0, 0, 0.4, 0, 0])
    share = top_acceleration(LAW)[3] * PERIOD / 0.4
    assert limit_velocity(LAW, request, LAW.home, STILL, PERIOD) == pytest.approx(share * request)


def test_a_joint_nears_its_limit_at_the_approach_rate():
    position, request = np.append(LAW.range.upper[0] - 0.1, LAW.home[1:]), np.eye(6)[0]
    velocity = limit_velocity(LAW, request, position, STILL, elapsed=1.0)
    assert velocity == pytest.approx(0.1 * LAW.approach_rate * request)
