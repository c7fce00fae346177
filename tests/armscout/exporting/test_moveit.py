"""An exported URDF and the files beside it, read as MoveIt reads them."""

import json
import runpy
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh
import yaml
from scipy.spatial.transform import Rotation

import armscout as api
from armscout.drafting.command import draft
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.robot.faults import Diagnosis
from emuq_node.scout.agent import Scout
from rigs.cell import Cell
from rigs.profiles import write_profile
from tests.armscout.drafting.conftest import DESK_ARM
from tests.armscout.exporting.test_export import FAULTS, hand_of
from tests.helpers import assert_refused

pytestmark = pytest.mark.slow
SIGNS, NAMES = np.array([-1, 1, -1]), ["a1", "a2", "a3"]
OFFSET = "{kind: encoder_offset, joint: 3, size: 0.15}"
SOFT = '<safety_controller soft_lower_limit="-0.95" soft_upper_limit="0.9" k_velocity="1"/>'
MOTOR = '<ros2_control name="arm" type="system"><joint name="pan"/><joint name="elbow"/></ros2_control>'
LOOK = '<visual><geometry><mesh filename="../meshes/a look.stl"/></geometry></visual>'


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    """The desk arm, whose driver `other` has its own names and signs. Gives its profile."""
    folder = tmp_path_factory.mktemp("arm")
    urdf = shutil.copytree(DESK_ARM, folder / "desk_arm") / "urdf" / "desk_arm.urdf"
    trimesh.creation.box([0.1] * 3).export(folder / "desk_arm" / "meshes" / "a look.stl")
    elbow = '<limit lower="-1" upper="1" effort="10" velocity="0.5"/>'
    text = urdf.read_text().replace(elbow, elbow.replace('"-1"', '"-1.1"') + SOFT)
    urdf.write_text(text.replace('"palm">', '"palm">' + LOOK, 1).replace("</robot>", MOTOR + "</robot>"))
    draft(str(urdf), folder / "arm.yaml", None, None)
    profile = yaml.safe_load((folder / "arm.yaml").read_text())
    drivers = profile["hardware"]["drivers"]
    drivers["other"] = drivers["joint_state"] | {"angle_signs": SIGNS.tolist(), "joint_names": NAMES}
    (folder / "arm.yaml").write_text(yaml.safe_dump(profile))
    return folder / "arm.yaml"


def practise(arm, faults, out, **settings):
    settings |= {"task": "recover", "sensing": "tracker", "practice_seconds": 30}
    return api.train(robot=arm, faults=faults, rough=False, out=out, **settings).make_env().unwrapped


@pytest.fixture(scope="module")
def offset(arm):
    return practise(arm, f"[{OFFSET}]", arm.parent / "run")


@pytest.fixture
def export(armscout):
    def export(run, *flags):
        status, out, error = armscout("export", run, "--out", "my.urdf", "--json", *flags)
        assert status == 0, error
        return SimpleNamespace(
            hand=json.loads(out)["hand"],
            urdf=ElementTree.parse("my.urdf").getroot(),
            srdf=ElementTree.parse("my.srdf").getroot(),
            settings=yaml.safe_load(Path("my.moveit.yaml").read_text())["/**"]["ros__parameters"],
        )

    return export


def numbers(element, key):
    return np.array(element.get(key, "0 0 0").split(), float)


def place(urdf, link, angles):
    """Forward kinematics from the XML alone."""
    point = np.zeros(3)
    joints = {joint.find("child").get("link"): joint for joint in urdf.findall("joint")}
    while (joint := joints.get(link)) is not None:
        if joint.get("type") != "fixed":
            mimic = joint.find("mimic")
            angle = angles[joint.get("name") if mimic is None else mimic.get("joint")]
            if mimic is not None:
                angle = angle * float(mimic.get("multiplier", 1)) + float(mimic.get("offset", 0))
            point = Rotation.from_rotvec(angle * numbers(joint.find("axis"), "xyz")).apply(point)
        origin, link = joint.find("origin"), joint.find("parent").get("link")
        point = Rotation.from_euler("xyz", numbers(origin, "rpy")).apply(point) + numbers(origin, "xyz")
    return point


def test_it_takes_the_drivers_names_and_angles(arm, offset, export, armscout):
    assert_refused(armscout("export", arm.parent / "run", "--out", "my.urdf"), "give --driver", "other")
    found = export(arm.parent / "run", "--driver", "other")
    for angles in np.random.default_rng(0).uniform(-0.7, 0.7, (5, 3)):
        hand = place(found.urdf, found.hand, dict(zip(NAMES, SIGNS * angles, strict=True)))
        assert hand == pytest.approx(offset.plant.hand_at(angles), abs=0.004)

    elbow = found.urdf.find("joint[@name='a3']")
    ends = [float(elbow.find("limit").get(end)) for end in ("lower", "upper")]
    soft = [float(elbow.find("safety_controller").get(f"soft_{end}_limit")) for end in ("lower", "upper")]
    assert ends + soft == pytest.approx([-0.85, 1.25, -0.75, 1.1], abs=0.02)
    limits = found.settings["robot_description_planning"]["joint_limits"]
    assert [limits["a3"]["min_position"], limits["a3"]["max_position"]] == pytest.approx(
        [-0.75, 1.1], abs=0.02
    )
    assert "min_position" not in limits["a1"] and limits["a1"]["max_acceleration"] > 0
    assert [float(each.get("value")) for each in found.srdf.iter("joint")] == list(SIGNS * offset.task.home)
    controllers = found.settings["moveit_simple_controller_manager"]
    [name] = controllers["controller_names"]
    assert (name, controllers[name]["action_ns"]) == ("follow_joint_trajectory", "")
    assert controllers[name]["joints"] == NAMES and found.settings["use_sim_time"] is False


@pytest.mark.parametrize("how", ["seized", "locked"])
def test_a_joint_that_cannot_move_is_fixed_with_its_mimic(how, arm, export, tmp_path):
    stuck = {"locked": "3", "locked_at": {3: 0.3}} if how == "locked" else {}
    faults = "none" if stuck else "[{kind: seized, joint: 3, size: 0.2}]"
    env = practise(arm, faults, tmp_path / "run", **stuck)
    found = export("run", "--driver", "none")
    for name in ("elbow", "wrist"):
        joint = found.urdf.find(f"joint[@name='{name}']")
        assert joint.get("type") == "fixed" and {each.tag for each in joint} == {"parent", "child", "origin"}
    true = env.plant.hand_at(np.array([0.5, -0.3, 0.3 if stuck else env.task.home[2] + 0.2]))
    assert place(found.urdf, found.hand, {"pan": 0.5, "shoulder": -0.3}) == pytest.approx(true, abs=0.004)
    assert [joint.get("name") for joint in found.urdf.find("ros2_control")] == ["pan"]
    assert found.settings["moveit_simple_controller_manager"]["sim"]["joints"] == ["pan", "shoulder"]


@pytest.mark.parametrize("is_installed", [False, True])
def test_ros_can_find_every_mesh(is_installed, arm, offset, export, tmp_path, monkeypatch):
    shutil.copytree(DESK_ARM, tmp_path / "share" / "desk_arm")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path) if is_installed else "/nowhere")
    addresses = [
        each.get("filename") for each in export(arm.parent / "run", "--driver", "none").urdf.iter("mesh")
    ]
    assert len(addresses) == 2 and (addresses[0] == "package://desk_arm/meshes/base.obj") == is_installed
    for address in map(urlparse, addresses[is_installed:]):
        assert (address.scheme, address.netloc) == ("file", "") and Path(unquote(address.path)).is_file()


def test_the_launch_file_gives_move_group_all_it_needs(arm, offset, export, tmp_path, monkeypatch):
    found = export(arm.parent / "run", "--driver", "none")
    (tmp_path / "default_configs").mkdir()
    (tmp_path / "default_configs" / "ompl_planning.yaml").write_text("planning_plugins: [a]")
    for module, content in {
        "ament_index_python.packages": {"get_package_share_directory": lambda _: tmp_path},
        "launch": {"LaunchDescription": list},
        "launch_ros.actions": {"Node": dict},
    }.items():
        monkeypatch.setitem(sys.modules, module, SimpleNamespace(**content))
    [node] = runpy.run_path("my.launch.py")["generate_launch_description"]()
    given, file = node["parameters"]
    assert given["robot_description"] == Path("my.urdf").read_text() and Path(file).samefile("my.moveit.yaml")
    assert given["robot_description_semantic"] == Path("my.srdf").read_text()
    assert node["remappings"] == [("joint_states", "/sim/joint_states")]
    settings = found.settings
    assert settings["use_sim_time"] is settings["ompl"]["fix_start_state"] is True
    assert settings["moveit_controller_manager"].endswith("/MoveItSimpleControllerManager")
    assert settings["moveit_simple_controller_manager"]["sim"]["action_ns"] == "follow_joint_trajectory"
    assert found.srdf.find("group/chain").attrib == {"base_link": "base_link", "tip_link": "tool0"}
    allowed = {(each.get("link1"), each.get("link2")) for each in found.srdf.iter("disable_collisions")}
    assert {("base_link", "turret"), ("forearm", "palm"), ("left_finger", "right_finger")} <= allowed
    assert ("base_link", "palm") not in allowed


@pytest.mark.parametrize("name", ["my.srdf", "my.moveit.yaml", "my.launch.py"])
def test_it_replaces_no_file_beside_the_model(name, arm, offset, armscout, tmp_path):
    (tmp_path / name).write_text("mine")
    assert_refused(armscout("export", arm.parent / "run", "--out", "my.urdf", "--driver", "none"), name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_model_that_is_not_to_be_trusted_is_refused(arm, offset, armscout, tmp_path, monkeypatch):
    untrusted = Diagnosis(problem="the hand was never found")
    model = property(lambda scout: replace(scout.controller.model, diagnosis=untrusted))
    monkeypatch.setattr(Scout, "calibrated_model", model)
    outcome = armscout("export", arm.parent / "run", "--out", "my.urdf", "--driver", "none")
    assert_refused(outcome, "not to be trusted", "never found")
    assert not list(tmp_path.iterdir())


@pytest.mark.release
def test_a_run_on_a_driver_remembers_it_and_an_mjcf_takes_its_signs(armscout, relearned, tmp_path):
    Cell("ada", None, task="jaco-recover").control(task="jaco-recover", out=str(tmp_path / "on-ada"))
    assert load_checkpoint(tmp_path / "on-ada").metadata.driver == "ada"

    signs, profile = np.array([1, -1, 1, 1, -1, 1]), yaml.safe_load(Path(write_profile(tmp_path)).read_text())
    for driver in profile["hardware"]["drivers"].values():
        driver["angle_signs"] = signs.tolist()
    (tmp_path / "signs.yaml").write_text(yaml.safe_dump(profile))
    assert armscout("export", relearned(FAULTS), "--robot", "signs.yaml", "--out", "a.xml")[0] == 0
    env = api.load(relearned(FAULTS)).make_env().unwrapped
    angles = env.task.draw_configuration(np.random.default_rng(0))
    pose = dict(zip(env.task.arm.profile.model_names, signs * angles, strict=True))
    assert hand_of(tmp_path / "a.xml", "gripsite", pose) == pytest.approx(
        env.plant.hand_at(angles), abs=0.005
    )
    low, high = mujoco.MjModel.from_xml_path("a.xml").joint("joint_2").range
    assert low < pose["joint_2"] < high < 0
