import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armscout_core.joints import JointReader, MalformedMessage
from armscout_core.profile import load_profile

PROFILE = load_profile("jaco")
READER = JointReader(PROFILE)
NAMES, HOME, STILL = PROFILE.joint_names, list(PROFILE.per_joint("home")), [0.0] * 6


@given(st.permutations(range(8)), st.lists(st.integers(-3, 3), min_size=6, max_size=6))
def test_order_other_joints_and_whole_turns_change_nothing(order, turns):
    speeds = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    wrapped = np.array(HOME) + 2 * np.pi * np.array(turns)
    columns = [*NAMES, "finger_1", "finger_2"], [*wrapped, np.nan, 0], [*speeds, np.nan, 0]
    arm = READER.state(1, *([column[index] for index in order] for column in columns))
    assert arm.position == pytest.approx(HOME)
    assert arm.velocity.tolist() == speeds


@pytest.mark.parametrize(
    ("names", "position", "velocity", "message"),
    [
        (NAMES[:5], HOME[:5], STILL[:5], "lacks j2n6s300_joint_6"),
        ([*NAMES, NAMES[0]], [*HOME, 0], [*STILL, 0], "repeats j2n6s300_joint_1"),
        (NAMES, HOME, [], "6 names but 0 velocity values"),
        (NAMES, [np.nan, *HOME[1:]], STILL, "position of j2n6s300_joint_1 is nan"),
        (NAMES, [1e300, *HOME[1:]], STILL, "position of j2n6s300_joint_1"),
        (NAMES, STILL, STILL, "position of j2n6s300_joint_2 is 0"),
        (NAMES, HOME, [0, 0, 36.0, 0, 0, 0], "velocity of j2n6s300_joint_3 is 36"),
    ],
)
def test_a_malformed_state_is_named(names, position, velocity, message):
    with pytest.raises(MalformedMessage, match=message):
        READER.state(1, names, position, velocity)


def test_a_message_about_other_joints_is_not_ours():
    assert not READER.concerns_arm(["wheel"])
    assert READER.concerns_arm(["wheel", NAMES[2]])
