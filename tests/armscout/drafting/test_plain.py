"""A model file in place of a profile."""

import numpy as np
import pytest

from armscout.analysis.limits import limits
from armscout.drafting.plain import open_robot
from armscout.recordings.opening import read_data, scale_efforts
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm
from rigs.tables import NAMES, pose_of, random_angles, urdf, write_table

SECONDS = np.arange(100) / 100


def opened(folder, text, hand=None):
    (folder / "arm.urdf").write_text(text)
    return open_robot(str(folder / "arm.urdf"), hand)


@pytest.mark.parametrize(("hand", "link"), [(None, "tool0"), ("ball", "ball")])
def test_it_needs_no_meshes_masses_or_limits(tmp_path, hand, link):
    profile, angles = opened(tmp_path, urdf(limit=""), hand), random_angles(5)
    assert profile.joint_names == NAMES
    np.testing.assert_allclose(Arm(profile).chain.hands(angles), pose_of(urdf(), link, angles)[1], atol=1e-9)
    with pytest.raises(InputError, match="no driver"):
        profile.driver("ros2_control")


@pytest.mark.slow
def test_of_two_arms_one_must_be_named(tmp_path):
    other = urdf().partition('<link name="link1">')[2].partition("<transmission")[0]
    for name in [
        *NAMES,
        *(f"link{each}" for each in range(1, 7)),
        "tool0",
        "ball",
        "finger",
        "flange",
        "stem",
        "slide",
    ]:
        other = other.replace(f'"{name}"', f'"left_{name}"')
    both = urdf().replace("</robot>", f'<link name="left_link1">{other}</robot>')
    with pytest.raises(InputError, match=r"more than one arm.*--hand.*left_tool0"):
        opened(tmp_path, both)
    assert opened(tmp_path, both, "left_tool0").joint_names == [f"left_{name}" for name in NAMES]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "passed"),
    [
        ("", None),
        ('<limit lower="-9" upper="9" velocity="0"/>', set()),
        ('<limit lower="-1" upper="1" velocity="2"/>', {"speed", "mechanical range"}),
    ],
)
def test_only_the_files_own_limits_count(tmp_path, limit, passed):
    """At 2.5 rad/s, and through the floor."""
    path = write_table(tmp_path / "log.csv", ["time", *NAMES], SECONDS, 2.5 * SECONDS[:, None] * np.ones(6))
    rows = limits(read_data([path], opened(tmp_path, urdf(limit=limit))))["closest"]
    assert ({row["limit"] for row in rows if row["margin"] < 0} if rows else None) == passed


def test_the_efforts_unit(tmp_path):
    header = ["time", *NAMES, *(f"{name}.effort" for name in NAMES)]
    path = write_table(tmp_path / "log.csv", header, SECONDS, np.ones((100, 12)))
    recording = read_data([path], opened(tmp_path, urdf()))
    scale_efforts(recording, "1,2,3,4,5,-6")
    assert recording.effort[7].tolist() == [1, 2, 3, 4, 5, -6]
    for units in "1,2", "0", "A", "nan":
        with pytest.raises(InputError, match="one number or 6"):
            scale_efforts(recording, units)
