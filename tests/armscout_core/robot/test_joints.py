import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armscout_core.description.profile import load_profile
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import JointReader, MalformedMessage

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


def with_range_of_joint_1(limits):
    joints = PROFILE.joints[0].model_copy(update={"range": limits}), *PROFILE.joints[1:]
    return PROFILE.model_copy(update={"joints": joints})


def read_joint_1(profile, angles):
    assembler = StateAssembler(profile)
    return [assembler.take(1, NAMES, [angle, *HOME[1:]], STILL).position[0] for angle in angles]


@pytest.mark.parametrize(
    ("limits", "true_angle"),
    [
        ((-2 * np.pi, 2 * np.pi), HOME[0]),
        ((-2 * np.pi, 2 * np.pi), 2.0),
        ((-2 * np.pi, 2 * np.pi), 0.5),  # the turn nearer home, 6.78, is out of range
        ((-0.5, 5.0), -0.4),
        (None, HOME[0] + 3),
    ],
)
@pytest.mark.parametrize("turns", [-1, 0, 2])
def test_a_first_angle_is_in_the_turn_nearest_home_that_is_in_range(limits, true_angle, turns):
    reported = true_angle + 2 * np.pi * turns
    assert read_joint_1(with_range_of_joint_1(limits), [reported]) == pytest.approx([true_angle])


@pytest.mark.parametrize("angle", [-6.0, -3.2, 0.3, 4.0])
def test_in_a_range_of_two_turns_about_home_a_first_angle_is_as_reported(angle):
    assert read_joint_1(with_range_of_joint_1((-2 * np.pi, 2 * np.pi)).with_homes({0: 0.0}), [angle]) == [
        angle
    ]


@pytest.mark.parametrize("limits", [None, (-2 * np.pi, 2 * np.pi)])
def test_an_angle_stays_continuous_for_more_than_a_turn(limits):
    path = np.arange(HOME[0], -6, -0.3)
    reported = np.arctan2(np.sin(path), np.cos(path))
    assert read_joint_1(with_range_of_joint_1(limits), reported) == pytest.approx(path)


def test_after_a_jump_an_angle_starts_again_from_home():
    path = [*np.arange(HOME[0], HOME[0] + 4.5, 0.3), HOME[0]]
    assert read_joint_1(PROFILE, path) == pytest.approx(path)


@given(st.lists(st.sampled_from([-0.9, 0.2, 0.7, 0.9, 2.5, 2 * np.pi]), min_size=1, max_size=40))
def test_a_recording_is_read_as_the_nodes_read_it(steps):
    angles = np.tile(HOME, (len(steps), 1))
    angles[:, 0] += np.cumsum(steps)
    in_bulk = JointReader(PROFILE).continuous(angles)
    assert in_bulk[:, 0] == pytest.approx(read_joint_1(PROFILE, angles[:, 0]))


@pytest.mark.parametrize(("limits", "end"), [(None, HOME[0]), ((-2 * np.pi, 2 * np.pi), HOME[0] - 2 * np.pi)])
def test_only_a_joint_with_a_range_remembers_a_turn_that_it_made_while_not_driven(limits, end):
    assembler = StateAssembler(with_range_of_joint_1(limits))
    for angle in np.linspace(HOME[0], HOME[0] - 2 * np.pi, 30):
        arm = assembler.take(1, NAMES, [angle, *HOME[1:]], STILL)
        assembler.forget_turns()
    assert arm.position[0] == pytest.approx(end)
