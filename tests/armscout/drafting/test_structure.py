"""Mounts, linkages and chains that are too long."""

import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from armscout.drafting.anatomy import read_anatomy
from armscout.drafting.command import draft
from armscout_core.description.profile import ModelFiles, load_profile
from armscout_core.errors import InputError
from armscout_core.kinematics.forward import Kinematics
from armscout_core.tasks.registry import task_from_arguments
from sim.plants.plant import Plant
from tests.armscout.drafting.test_models import INERTIAL, LIMIT, chain
from tests.helpers import assert_refused

Y, Z = "0 1 0", "0 0 1"
SIX = chain([Z, Y, Y, Z, Y, Z], [0.3] * 6)
NESTED = '<body name="l{0}" pos="0 0 0.3"><joint name="j{0}" axis="0 1 0"/><geom size="0.02"/>'


def mounted(rpy):
    mount = f'<parent link="world"/><child link="l0"/><origin xyz="0 0 1" rpy="{" ".join(map(str, rpy))}"/>'
    return chain().replace(
        "</robot>", f'<link name="world"/><joint name="m" type="fixed">{mount}</joint></robot>'
    )


def weight_torques(pose, rpy):
    """Of `chain()`, in the world's frame: each link's 1 kg lies 0.15 m along it."""
    turn, place, hinges, masses = Rotation.from_euler("xyz", rpy), np.zeros(3), [], []
    for angle, axis, length in zip(pose, np.eye(3)[[2, 1, 1]], (0.1, 0.3, 0.3), strict=True):
        place = place + turn.apply([0, 0, length])
        hinges.append((turn.apply(axis), place))
        turn = turn * Rotation.from_rotvec(angle * axis)
        masses.append(place + turn.apply([0, 0, 0.15]))
    return [
        sum(axis @ np.cross(mass - anchor, [0, 0, 9.81]) for mass in masses[index:])
        for index, (axis, anchor) in enumerate(hinges)
    ]


@pytest.mark.parametrize(
    "rpy", [(0, np.pi / 2, 0), (np.pi, 0, 0), (0.4, -0.7, 2)], ids=["wall", "ceiling", "slope"]
)
def test_the_guards_model_and_the_simulator_have_the_mounts_gravity(rpy, tmp_path, monkeypatch):
    monkeypatch.setattr("armscout.drafting.command.Rehearsal.problems", lambda _: [])
    (tmp_path / "arm.urdf").write_text(mounted(rpy))
    draft(str(tmp_path / "arm.urdf"), tmp_path / "arm.yaml", None, None)
    task = task_from_arguments(task="reach", robot=str(tmp_path / "arm.yaml"), locked="none")
    plant = Plant(task)
    plant.step(np.zeros(3))
    assert plant.effort() == pytest.approx(weight_torques(task.home, rpy), abs=0.002)

    unstated = Kinematics(task.arm.profile.model.model_copy(update={"gravity": None}), ["j1", "j2", "j3"], [])
    for pose in np.random.default_rng(0).uniform(-1.5, 1.5, (5, 3)):
        for model in (task.arm.kinematics, unstated):
            assert model.gravity_torques(pose) == pytest.approx(weight_torques(pose, rpy), abs=0.002)


def test_an_mjcf_mount_may_be_several_bodies_and_gravity_may_be_stated(tmp_path):
    arm = NESTED.format(1) + "</body>"
    (tmp_path / "arm.xml").write_text(
        f'<mujoco><worldbody><body name="wall" euler="90 0 0"><body name="base" axisangle="0 0 1 90">{arm}'
        "</body></body></worldbody></mujoco>"
    )
    files = {"file": str(tmp_path / "arm.xml"), "base_body": "base", "hand_body": "l1"}
    assert Kinematics(ModelFiles(**files), ["j1"], []).model.opt.gravity == pytest.approx([-9.81, 0, 0])
    stated = ModelFiles(**files, gravity=(0, 0, 9.81))
    assert Kinematics(stated, ["j1"], []).model.opt.gravity == pytest.approx([0, 0, 9.81])
    with pytest.raises(ValueError, match=r"about 9\.81"):
        ModelFiles(**files, gravity=(0, 0, -1))


def branch(parent, *joints):
    """Each joint is its name and a mimic's attributes, or None. Its link has the same name."""
    parts = []
    for name, mimic in joints:
        parts.append(
            f'<link name="{name}">{INERTIAL}</link><joint name="{name}" type="continuous">'
            f'<parent link="{parent}"/><child link="{name}"/><origin xyz="0 0.1 0"/><axis xyz="{Y}"/>'
            f"{f'<mimic {mimic}/>' if mimic else ''}</joint>"
        )
        parent = name
    return "".join(parts)


def anatomy(tmp_path, text, *branches):
    (tmp_path / "arm.urdf").write_text(text.replace("</robot>", "".join(branches) + "</robot>"))
    return read_anatomy(str(tmp_path / "arm.urdf"), None, None)


def mimicking(text, joint, mimic):
    return text.replace(
        f'<joint name="{joint}" type="revolute">', rf'<joint name="{joint}" type="revolute"><mimic {mimic}/>'
    )


PARALLELOGRAM = ("crank", 'joint="j3"'), ("rod", 'joint="j3" multiplier="-1"')
ROD = ("rod", 'joint="crank" multiplier="-1"')


@pytest.mark.parametrize(
    ("text", "side", "count"),
    [
        (SIX, branch("l2", *PARALLELOGRAM), 6),
        (SIX, branch("l2", PARALLELOGRAM[0], ROD), 6),
        (SIX, branch("l2", ("gear", 'joint="j3" multiplier="-5"')), 6),
        (SIX, branch("l2", ("pan", None), ("tilt", None)), 6),
        (mimicking(SIX, "j3", 'joint="crank"'), branch("l2", ("crank", None), ROD), 6),
        (chain(), branch("l2", *PARALLELOGRAM), 3),
        (chain(), branch("l1", ("a", 'joint="j2"'), ("b", 'joint="a"'), ("c", 'joint="b"')), 3),
        (mimicking(chain(), "j3", 'joint="crank"'), branch("l2", ("crank", None), ROD), 3),
    ],
    ids=["parallelogram", "mimic of a mimic", "gear", "camera", "crank leads", "last", "long", "leads last"],
)
def test_a_side_branch_does_not_end_the_arm(text, side, count, tmp_path):
    found = anatomy(tmp_path, text, side)
    assert [joint.name for joint in found.joints] == [f"j{number + 1}" for number in range(count)]
    assert found.files.hand_body == "tool0"


@pytest.mark.parametrize("mimic", [None, 'joint="left" multiplier="-1"'])
def test_fingers_still_end_it_whatever_their_names(mimic, tmp_path):
    left = branch("l3", ("left", None), ("left_2", 'joint="left" multiplier="-1"'))
    found = anatomy(tmp_path, chain(), left, branch("l3", ("right", mimic), ("right_2", 'joint="left"')))
    assert [joint.name for joint in found.joints] == ["j1", "j2", "j3"]


def test_a_rod_that_an_mjcf_model_pins_to_the_arm_is_no_finger(tmp_path):
    first, second, third, rod = map(NESTED.format, (1, 2, 3, 9))
    (tmp_path / "arm.xml").write_text(
        f"<mujoco><worldbody>{first}{second}{third}</body>{rod}</body></body></body></worldbody>"
        '<equality><connect body1="l9" body2="l3" anchor="0.1 0 0"/></equality></mujoco>'
    )
    assert [joint.name for joint in read_anatomy(str(tmp_path / "arm.xml"), None, None).joints] == [
        "j1",
        "j2",
        "j3",
    ]


def test_a_joint_of_the_arm_follows_through_a_side_branch(tmp_path):
    text = mimicking(chain([Z, Y, Y, Y], [0.3] * 4), "j3", 'joint="crank" multiplier="2" offset="0.2"')
    text = mimicking(text, "j4", 'joint="rod" offset="0.1"')
    found = anatomy(tmp_path, text, branch("l2", ("crank", None), ROD))
    assert "j3 is driven through crank" in " ".join(found.warnings)
    model = Kinematics(found.files, [joint.name for joint in found.joints], [])
    crank = 0.4
    angles = [0.1, 0.5, 2 * crank + 0.2, 0.1 - crank]
    assert model.linkage.angles(np.array(angles[:3])) == pytest.approx(angles)


def test_mimics_in_a_circle_are_refused(armscout, tmp_path):
    (tmp_path / "arm.urdf").write_text(mimicking(mimicking(chain(), "j2", 'joint="j3"'), "j3", 'joint="j2"'))
    assert_refused(armscout("draft", "arm.urdf", "--out", "arm.yaml"), "mimics itself")


@pytest.mark.parametrize(
    ("count", "in_urdf", "in_mjcf"),
    [
        (33, "limit of 32", "limit of 32"),
        (300, "limit of 200", "limit of 200"),
        (5000, "limit of 1,000", "limit of 200"),
    ],
)
@pytest.mark.slow
def test_too_long_a_chain_is_refused_at_once(count, in_urdf, in_mjcf, armscout, tmp_path):
    (tmp_path / "arm.urdf").write_text(chain([Y] * count, [0.3] * count, [LIMIT] * count))
    bodies = "".join(map(NESTED.format, range(count))) + "</body>" * count
    (tmp_path / "arm.xml").write_text(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
    began = time.process_time()
    for file, phrase in ("arm.urdf", in_urdf), ("arm.xml", in_mjcf):
        assert_refused(armscout("draft", file, "--out", "arm.yaml"), phrase)
        with pytest.raises(InputError, match=phrase):  # as any profile loads it
            joints = [f"j{number}" for number in range(1, 34 if count == 33 else 3)]
            Kinematics(ModelFiles(file=str(tmp_path / file), hand_body="l2"), joints, [])
    assert time.process_time() - began < 5 and not (tmp_path / "arm.yaml").exists()


def test_an_upright_arm_keeps_its_gravity(profile):
    assert load_profile(str(profile)).model.gravity == (0, 0, -9.81)
