"""Seizures and limits on an arm with a drafted profile, whose efforts come from MuJoCo's inverse dynamics."""

import re

import mujoco
import numpy as np
import pytest
import yaml

from armscout.drafting.command import draft
from rigs.bags import EPOCH, Joints, write

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("drafted arm")]
NAMES = ["pan", "lift", "roll", "bend"]
AXES, LENGTHS, MASSES = ["0 0 1", "0 1 0", "0 0 1", "0 1 0"], [0.2, 0.4, 0.2, 0.25], [3, 4, 1.5, 1]
PEAKS, FRICTION = [120, 120, 30, 30], np.array([4, 4, 1.2, 1.2])  # N·m; the URDF states no friction
MIDDLE, SWING, RATES = np.array([[0, 0.3, 0.9, 0], [0.9, 0.7, 0.8, 1.3], [0.7, 0.5, 0.9, 0.8]])
SECONDS, PAN, LIFT, ROLL, BEND = np.arange(0, 30, 0.02), *range(4)


def urdf_text():
    parts = ['<robot name="four"><link name="link0"/>']
    for index, (name, axis, length, mass, peak) in enumerate(
        zip(NAMES, AXES, LENGTHS, MASSES, PEAKS, strict=True)
    ):
        parts.append(
            f'<link name="link{index + 1}"><inertial><origin xyz="0 0 {length / 2}"/><mass value="{mass}"/>'
            '<inertia ixx=".02" iyy=".02" izz=".005" ixy="0" ixz="0" iyz="0"/></inertial></link>'
            f'<joint name="{name}" type="revolute">'
            f'<parent link="link{index}"/><child link="link{index + 1}"/>'
            f'<origin xyz="0 0 {[0.1, *LENGTHS][index]}"/><axis xyz="{axis}"/>'
            f'<limit lower="-2.5" upper="2.5" effort="{peak}" velocity="2"/></joint>'
        )
    tool = '<parent link="link4"/><child link="tool0"/><origin xyz="0 0 0.25"/>'
    return "".join([*parts, f'<link name="tool0"/><joint name="tool" type="fixed">{tool}</joint></robot>'])


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    (folder / "four.urdf").write_text(urdf_text())
    draft(str(folder / "four.urdf"), folder / "four.yaml", None, None)
    return folder / "four.yaml"


def motion(held=(), pace=1.0, force=lambda _: (0, 0, 0)):
    """Angles, velocities and efforts (N, 4). `force` acts on the tool, in N at each time."""
    swing, rates = SWING * ~np.isin(range(4), held), pace * RATES
    phases = SECONDS[:, None] * rates
    angles, speeds = MIDDLE + swing * np.sin(phases), swing * rates * np.cos(phases)
    model = mujoco.MjModel.from_xml_string(urdf_text())
    model.dof_armature[:] = 0.5, 0.5, 0.15, 0.15
    data, efforts = mujoco.MjData(model), []
    for now, angle, speed in zip(SECONDS, angles, speeds, strict=True):
        data.qpos, data.qvel, data.qacc = angle, speed, (MIDDLE - angle) * rates**2
        mujoco.mj_inverse(model, data)
        tip, outside = data.xpos[4] + 0.25 * data.xmat[4].reshape(3, 3)[:, 2], np.zeros(4)
        mujoco.mj_applyFT(model, data, np.array(force(now), float), np.zeros(3), tip, 4, outside)
        efforts.append(data.qfrc_inverse - outside + FRICTION * np.tanh(speed / 0.005))
    return angles, speeds, efforts + np.random.default_rng(0).normal(0, 0.02, angles.shape)


@pytest.fixture
def judge(replay, profile, tmp_path, brief_drift):
    def judge(angles, speeds, efforts, robot=profile):
        stamps = [EPOCH + round(now * 1e9) for now in SECONDS]
        rows = zip(stamps, angles, speeds, efforts, strict=False)
        states = [Joints("/joint_states", stamp, stamp, NAMES, *columns) for stamp, *columns in rows]
        return replay(write(tmp_path / "bag", states), "--robot", robot)

    return judge


def seized(result):
    return [each["joint"] for each in result["diagnosis"] or [] if each["kind"] == "seized"]


def test_a_joint_that_turns_round_as_the_bag_ends_has_not_seized(judge):
    end = np.searchsorted(SECONDS, 7.5 * np.pi / RATES[ROLL] + 0.05)
    angles, speeds, efforts = (each[:end] for each in motion())
    pause = slice(end - 40, end)
    angles[pause, ROLL], speeds[pause, ROLL] = angles[end - 40, ROLL], 0
    efforts[end - 15 :, ROLL] += 2 * FRICTION[ROLL]
    assert seized(judge(angles, speeds, efforts)) == []


@pytest.mark.parametrize(
    ("force", "stiction"),
    [
        (lambda _: (0, 0, -30), 0),
        (lambda now: (0, 0, -40 * (now % 14 < 7)), 0),
        (lambda now: (0, 35 * np.sin(now), 0), 0),
        (lambda _: (0, 0, 0), 1.5),
    ],
    ids=["a payload", "a payload that comes and goes", "a push to and fro", "its own friction"],
)
def test_a_joint_that_a_servo_holds_is_not_judged(judge, force, stiction):
    angles, speeds, efforts = motion([ROLL], force=force)
    efforts[:, ROLL] += stiction * FRICTION[ROLL] * np.sin(SECONDS)
    result = judge(angles, speeds, efforts)
    assert seized(result) == [] and result["joints"][ROLL]["state"] == "unknown"
    assert [each["joints"] for each in result["open_questions"] if "not judged" in each["text"]] == [[3]]
    assert not any("seized" in each["text"] for each in result["open_questions"])


@pytest.mark.parametrize("joint", [LIFT, ROLL])
def test_a_joint_that_a_servo_cannot_move_has_seized(judge, joint):
    angles, speeds, efforts = motion([joint], force=lambda _: (0, 0, -10))
    efforts[:, joint] += 0.4 * PEAKS[joint] * np.sin(RATES[joint] * SECONDS)
    assert seized(judge(angles, speeds, efforts)) == [joint + 1]


def test_a_drafts_guesses_cannot_make_a_run_unsafe(judge):
    result = judge(*motion(pace=1.5))  # up to 1.56 rad/s, where the draft has 0.8
    assert result["verdict"]["safe"]["answer"] == "yes" and "Not judged" in result["verdict"]["safe"]["text"]
    assert {(row["limit"], row["of"]) for row in result["limits"]["closest"]} == {
        ("mechanical range", None),
        ("speed", 2),
    }


def test_the_makers_limit_can(judge):
    safe = judge(*motion(pace=2.5))["verdict"]["safe"]
    assert safe["answer"] == "no" and re.match(
        r"bend reached 2.6 rad/s at \S+ s \(its limit is 2\)", safe["text"]
    )


def test_and_so_can_one_that_the_user_confirmed(judge, profile):
    confirmed = profile.with_name("confirmed.yaml")
    confirmed.write_text(yaml.safe_dump(yaml.safe_load(profile.read_text()) | {"draft": False}))
    assert judge(*motion(pace=1.5), confirmed)["verdict"]["safe"]["answer"] == "no"
