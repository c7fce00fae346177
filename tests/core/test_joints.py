import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armscout_core.assembly import StateAssembler
from armscout_core.joints import MalformedMessage
from armscout_core.profile import load_profile

PROFILE = load_profile("jaco")
READER = StateAssembler(PROFILE)
NAMES, HOME, STILL = PROFILE.joint_names, list(PROFILE.per_joint("home")), [0.0] * 6


@given(st.permutations(range(8)), st.lists(st.integers(-3, 3), min_size=6, max_size=6))
def test_order_other_joints_and_whole_turns_change_nothing(order, turns):
    speeds = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    wrapped = np.array(HOME) + 2 * np.pi * np.array(turns)
    columns = [*NAMES, "finger_1", "finger_2"], [*wrapped, np.nan, 0], [*speeds, np.nan, 0]
    arm = READER.take(1, *([column[index] for index in order] for column in columns))
    assert arm.position == pytest.approx(HOME)
    assert arm.velocity.tolist() == speeds


@pytest.mark.parametrize(
    ("names", "position", "velocity", "message"),
    [
        ([], [], [], "names no joints"),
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
        READER.take(1, names, position, velocity)


def test_a_message_about_other_joints_is_not_ours():
    assert not READER.concerns_arm(["wheel"])
    assert READER.concerns_arm(["wheel", NAMES[2]])


def test_parts_from_two_publishers_make_one_state_with_the_older_stamp():
    assembler = StateAssembler(PROFILE)
    assert assembler.take(10, NAMES[3:], HOME[3:], STILL[3:]) is None
    arm = assembler.take(20, NAMES[:3], HOME[:3], [0.1, 0.2, 0.3])
    assert (arm.stamp, arm.position.tolist(), arm.velocity.tolist()) == (10, HOME, [0.1, 0.2, 0.3, 0, 0, 0])
    assert assembler.take(30, NAMES[:3], HOME[:3], STILL[:3]) is None  # no part is used twice


def test_a_joint_that_never_comes_is_named_and_an_old_part_is_dropped():
    assembler = StateAssembler(PROFILE)
    for stamp in (1, 2):
        assert assembler.take(stamp, NAMES[:5], HOME[:5], STILL[:5]) is None
    assert assembler.absent == ["j2n6s300_joint_6"]
    assert assembler.take(10**9, NAMES[5:], HOME[5:], STILL[5:]) is None


def test_a_drivers_names_signs_and_units_are_undone():
    changes = {"velocity_unit": "deg/s", "velocity_scale": 2, "angle_signs": (1, 1, 1, 1, -1, 1)}
    driver = PROFILE.driver("ada").model_copy(update=changes)
    angles = [*HOME[:4], -HOME[4], HOME[5]]
    arm = StateAssembler(PROFILE, driver).take(1, driver.joint_names, angles, [9, 351, 0, 0, 9, 0])
    assert arm.position == pytest.approx(HOME)
    assert arm.velocity == pytest.approx(np.pi / 10 * np.array([1, -1, 0, 0, -1, 0]))
