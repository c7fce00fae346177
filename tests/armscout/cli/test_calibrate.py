"""`armscout calibrate`: the file that it writes is judged by a forward kinematics of the tests' own."""

import csv
import errno
import json
import os
import runpy
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import armscout as api
from rigs.bags import EPOCH, MS, Joints, Place, write
from rigs.tables import (
    MARKER,
    NAMES,
    TRACKER,
    in_socket,
    on_plane,
    pose_of,
    random_angles,
    tracked,
    urdf,
    write_table,
)
from tests.helpers import ROOT, assert_refused, first_only

pytestmark = pytest.mark.slow
HEADER = [*NAMES, "x", "y", "z"]
OFFSETS = np.radians([0, 0, 2, 0, 0, 0])
TRUE_ARM = urdf().replace("0 0.02 0.4", "0 0.02 0.4012")
FRESH = random_angles(50, seed=1001)
SOCKETS = np.array([[0.4, 0, 0.55], [0.4, 0.05, 0.55]])


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.setattr("armscout.reports.pages.page.get_plotlyjs", str)
    (tmp_path / "six.urdf").write_text(urdf())
    angles = random_angles(40)
    write_table(tmp_path / "poses.csv", HEADER, angles, tracked(angles, TRUE_ARM, OFFSETS, 5e-5)[0])


@pytest.fixture
def calibrate(armscout):
    def calibrate(*arguments, robot="six.urdf", out="new.urdf", status=0):
        outcome = armscout("calibrate", *arguments, "--robot", robot, "--out", out, "--json")
        assert outcome[0] == status, outcome
        return json.loads(outcome[1])

    return calibrate


def misfit(places, true_places):
    """m, at most, once the two are laid on each other: nothing ties a tracker to the base."""
    one, other = (each - each.mean(axis=0) for each in (places, true_places))
    return np.linalg.norm(Rotation.align_vectors(other, one)[0].apply(one) - other, axis=1).max()


def tool_misfit(text):
    return misfit(pose_of(text, "tool0", FRESH)[1], pose_of(TRUE_ARM, "tool0", FRESH + OFFSETS)[1])


def without_corrections(text):
    robot = ElementTree.fromstring(text)
    for joint in robot.findall("joint"):
        if joint.get("name") in (*NAMES, "flange"):
            joint.remove(joint.find("origin"))
        if joint.get("name") == "joint3":
            joint.remove(joint.find("limit"))
    return ElementTree.tostring(robot).replace(b"\n", b"")


def held_by(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_written_urdf_is_the_true_arm_although_a_tenth_of_the_rows_stray(calibrate, tmp_path):
    angles = random_angles(60)
    points, quaternions = tracked(angles, TRUE_ARM, OFFSETS, 5e-5)
    points[::10] += np.random.default_rng(1000).normal(0, 0.05, (6, 3))
    write_table(tmp_path / "poses.csv", [*HEADER, "qx", "qy", "qz", "qw"], angles, points, quaternions)
    result = calibrate(tmp_path / "poses.csv")
    text = (tmp_path / "new.urdf").read_text()
    assert tool_misfit(text) < 0.0007 and tool_misfit(urdf()) > 0.007
    assert without_corrections(text) == without_corrections(urdf()) and "Made up." in text
    assert "<!-- A licence. -->\n<robot" in text
    [fault] = result["diagnosis"]
    assert (fault["kind"], fault["joint"]) == ("encoder_offset", 3)
    assert fault["size"] == pytest.approx(OFFSETS[2], abs=0.004)
    limit = ElementTree.fromstring(text).find("joint[@name='joint3']/limit")
    assert [float(limit.get(end)) + fault["size"] for end in ("lower", "upper")] == pytest.approx([-2.6, 2.6])
    assert result["error_after_m"]["mean"] < 0.0002 and result["error_before_m"]["mean"] > 0.003
    assert result["tracker"]["marker_m"] == pytest.approx(MARKER, abs=0.002)
    assert result["tracker"]["position_m"] == pytest.approx(TRACKER[1], abs=0.02)
    with (tmp_path / result["residuals"]).open() as file:
        strays = [(row["file"], int(row["line"])) for row in csv.DictReader(file) if row["stray"] == "True"]
    assert strays == [("poses.csv", line) for line in range(2, 62, 10)]
    assert tmp_path.name not in (tmp_path / result["report"]).read_text()


@pytest.mark.parametrize(("hand", "frame"), first_only(([], "ball"), (["--hand", "tool0"], "corrected_hand")))
def test_two_sockets_in_bare_files(calibrate, tmp_path, hand, frame):
    true_arm = TRUE_ARM.replace("0 0.02 0.1", "0.002 0.02 0.103")
    for number, place in enumerate(SOCKETS):
        angles = in_socket(25, place, true_arm, offsets=OFFSETS, seed=1000 + number)
        angles[::12] = random_angles(3, seed=number + 1000)  # strays
        write_table(tmp_path / f"hole_{number}.csv", [], angles)
    result = calibrate("hole_0.csv", "hole_1.csv", "--socket-distance", 0.05, *hand)
    text, fresh = (
        (tmp_path / "new.urdf").read_text(),
        in_socket(10, [0.38, 0.1, 0.5], true_arm, offsets=OFFSETS, seed=1002),
    )
    assert result["hand"] == frame and result["sockets"] == ["hole_0.csv", "hole_1.csv"]
    assert np.ptp(pose_of(text, frame, fresh)[1], axis=0).max() < 0.0005
    assert np.ptp(pose_of(urdf(), "ball", fresh)[1], axis=0).max() > 0.004
    assert pose_of(text, "tool0", fresh, top="link6")[1][0] == pytest.approx([0.03, 0, 0])


def test_a_model_that_is_no_better_is_not_written(calibrate, tmp_path):
    angles = random_angles(40)
    write_table(tmp_path / "poses.csv", [], angles, 1000 * tracked(angles, noise=0.002)[0])
    result = calibrate("poses.csv", "--columns", "joints,xyz", "--columns", "xyz:mm", status=1)
    assert result["model"] is None and not (tmp_path / "new.urdf").exists()
    assert (
        result["verdict"]["better"]["answer"] == "no" and "no better" in result["verdict"]["better"]["text"]
    )
    assert result["diagnosis"] == [] and (tmp_path / result["report"]).is_file()


@pytest.mark.parametrize(
    ("angles", "cause"), [(random_angles(6), "too few poses"), (0.5 + random_angles(40) / 1000, "alike")]
)
def test_poses_that_cannot_show_the_arm(armscout, tmp_path, angles, cause):
    write_table(tmp_path / "poses.csv", HEADER, angles, tracked(angles)[0])
    before = held_by(tmp_path)
    assert_refused(armscout("calibrate", "poses.csv", "--robot", "six.urdf", "--out", "new.urdf"), cause)
    assert held_by(tmp_path) == before


def test_no_input_is_replaced(armscout, tmp_path):
    (tmp_path / "link.urdf").symlink_to("six.urdf")
    (tmp_path / "dangling.urdf").symlink_to("nothing")
    (tmp_path / "a.residuals.csv").hardlink_to(tmp_path / "poses.csv")
    before = held_by(tmp_path)
    for out in "six.urdf", "link.urdf", "poses.csv", "a.urdf", "dangling.urdf", "absent/a.urdf", ".":
        assert_refused(armscout("calibrate", "poses.csv", "--robot", "six.urdf", "--out", out), "--out")
    assert held_by(tmp_path) == before


def test_a_full_disk_leaves_no_file(armscout, tmp_path, monkeypatch):
    before, calls = held_by(tmp_path), []

    def fsync(_):
        if calls.append(None) or len(calls) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    status, printed, error = armscout("calibrate", "poses.csv", "--robot", "six.urdf", "--out", "new.urdf")
    assert (status, printed) == (1, "") and "No space left" in error
    assert held_by(tmp_path) == before


def test_meshes_are_found_from_the_new_place_and_a_users_report_stays(tmp_path):
    for folder in "arm/meshes", "elsewhere":
        (tmp_path / folder).mkdir(parents=True)
    (mesh := tmp_path / "arm/meshes/link.stl").write_text("never read")
    text = urdf("meshes/link.stl").replace("meshes/link.stl", "package://arm/meshes/link.stl", 1)
    (tmp_path / "arm/six.urdf").write_text(text)
    (mine := tmp_path / "elsewhere/new.report.html").write_text("mine")
    result = api.calibrate(
        tmp_path / "poses.csv", robot=tmp_path / "arm/six.urdf", out=mine.with_name("new.urdf")
    )
    first, *names = (each.get("filename") for each in ElementTree.parse(result["model"]).iter("mesh"))
    assert first == "package://arm/meshes/link.stl" and {
        (mine.parent / name).resolve() for name in names
    } == {mesh}
    assert mine.read_text() == "mine" and result["report"] != str(mine)


@pytest.mark.release
def test_an_mjcf_model_keeps_its_fingers_and_motors(calibrate, tmp_path):
    spec = mujoco.MjSpec.from_string(
        urdf()
        .replace('<mesh filename="package://absent/link.stl"/>', '<sphere radius="0.01"/>')
        .replace(
            '<link name="finger"/>',
            '<link name="finger"><collision><geometry><sphere radius="0.01"/></geometry></collision></link>'
            '<mujoco><compiler fusestatic="false"/></mujoco>',
        )
    )
    spec.add_actuator(name="motor", target="joint1", trntype=mujoco.mjtTrn.mjTRN_JOINT)
    absent = '<asset><mesh name="gone" file="gone.stl"/></asset><worldbody><geom type="mesh" mesh="gone"/>'
    (tmp_path / "six.xml").write_text(spec.to_xml().replace("<worldbody>", absent))
    assert "gone.stl" in calibrate("poses.csv", robot="six.xml", out="new.xml")["warnings"][0]
    data, places = mujoco.MjData(model := mujoco.MjModel.from_xml_path(str(tmp_path / "new.xml"))), []
    for data.qpos[:6] in FRESH:
        mujoco.mj_kinematics(model, data)
        places.append(data.body("tool0").xpos.copy())
    assert (model.joint(6).name, model.actuator(0).name) == ("slide", "motor")
    assert misfit(np.array(places), pose_of(TRUE_ARM, "tool0", FRESH + OFFSETS)[1]) < 0.001


@pytest.mark.parametrize("kind", ["table", pytest.param("bags", marks=pytest.mark.release)])
def test_a_motion_under_a_tracker(calibrate, tmp_path, kind):
    seconds = np.arange(800) / 20
    angles = 1.2 * np.sin(seconds[:, None] * [0.31, 0.43, 0.57, 0.71, 0.83, 0.97] + np.arange(6))
    points, data = tracked(angles, TRUE_ARM, OFFSETS, 5e-5)[0], ["log.csv"]
    write_table(tmp_path / "log.csv", ["time", *HEADER], seconds, angles, points)
    if kind == "bags":
        for name, rows in {"a": range(400), "b": range(400, 800)}.items():
            stamps = {row: EPOCH + row % 400 * 50 * MS for row in rows}
            states = [Joints("/joint_states", at, at, NAMES, angles[row]) for row, at in stamps.items()]
            hands = [Place("/marker", at, at, points[row], frame="camera") for row, at in stamps.items()]
            write(tmp_path / name, sorted(states + hands, key=lambda each: each.heard))
        data = ["a", "b", "--hand-topic", "/marker"]
    assert [each["joint"] for each in calibrate(*data)["diagnosis"]] == [3]
    assert tool_misfit((tmp_path / "new.urdf").read_text()) < 0.002


def test_the_readmes_example(armscout, capsys, tmp_path):
    examples = ROOT / "docs" / "examples"
    runpy.run_path(str(examples / "measure_poses.py"))
    (tmp_path / "poses.csv").write_text(capsys.readouterr().out)
    model = examples / "six_joints.urdf"
    status, printed, error = armscout("calibrate", "poses.csv", "--robot", model, "--out", "calibrated.urdf")
    assert (status, error) == (0, "")
    assert "Is the model better? Yes" in printed.splitlines()[1] and "joint 3's encoder reads 2.0°" in printed


def test_replay_diagnoses_a_table_of_poses(replay, tmp_path):
    result = replay("poses.csv", "--robot", "six.urdf", "--out", "report")
    assert [(each["kind"], each["joint"]) for each in result["diagnosis"]] == [("encoder_offset", 3)]
    assert [each["answer"] for each in result["verdict"].values()] == ["no", "unknown", "unknown"]
    assert (tmp_path / "report" / "residuals.csv").read_text().count("\n") == 41


def test_replay_sees_in_a_table_that_a_joint_does_not_follow_its_command(armscout, replay, tmp_path):
    seconds = np.arange(600) / 20
    commands = 0.8 * np.sin(seconds[:, None] * [0.5, 0.6, 0.7, 0.8, 0.9, 1.0])
    angles = commands.copy()
    angles[200:, 3] = angles[200, 3]
    header = ["time", *NAMES, *(f"{name}.command" for name in NAMES)]
    write_table(tmp_path / "log.csv", header, seconds, angles, commands)
    result = replay("log.csv", "--robot", "six.urdf", "--baseline", "log.csv", "--out", "report")
    assert [(each["kind"], each["joint"]) for each in result["diagnosis"]] == [("seized", 4)]
    assert (
        result["joint_states"]["rate_hz"] == pytest.approx(20)
        and not result["audit"]["delays_ms"]["stamp_to_recorder"]
    )
    for table, flag, value in (
        ("log.csv", "--policy", "a"),
        ("log.csv", "--socket-distance", 1),
        ("poses.csv", "--baseline", "log.csv"),
    ):
        assert_refused(armscout("replay", table, "--robot", "six.urdf", flag, value), f"{flag} needs")


def test_touches_of_three_unmeasured_planes_give_the_true_arm(calibrate, tmp_path):
    planes = {"table": ([0, 0, 1], 0.3), "wall": ([-1, 0, 0], -0.6), "=board": ([0, 1, 0.3], 0.0)}
    angles = np.vstack([on_plane(20, *plane, TRUE_ARM, OFFSETS, radius=0.01) for plane in planes.values()])
    angles += np.random.default_rng(1000).normal(0, 5e-5, angles.shape)
    write_table(tmp_path / "touches.csv", [*NAMES, "plane"], angles, np.repeat([*planes], 20))
    result = calibrate(tmp_path / "touches.csv", "--hand", "ball")
    assert (result["planes"], result["sockets"], result["tracker"]) == ([*planes], None, None)
    assert [(each["kind"], each["joint"]) for each in result["diagnosis"]] == [("encoder_offset", 3)]
    assert result["diagnosis"][0]["size"] == pytest.approx(OFFSETS[2], abs=0.003)
    assert "the mesh" in result["warnings"][0] and "planes show no length" in str(result["open_questions"])
    written, true = (
        pose_of(*own)[1]
        for own in [((tmp_path / "new.urdf").read_text(), "ball", FRESH), (TRUE_ARM, "ball", FRESH + OFFSETS)]
    )
    assert misfit(written, true) < 0.002 < 0.01 < misfit(pose_of(urdf(), "ball", FRESH)[1], true)
    assert "the mean distance from the planes falls" in result["verdict"]["better"]["text"]
    assert "in all three, the hand is uncertain" in str(result["open_questions"])


def test_planes_write_no_model_whose_correction_is_smaller_than_its_doubt(calibrate, tmp_path):
    angles = on_plane(16, [0, 0, 1], 0.3, urdf(), np.radians([0, 0.15, -0.15, 0.15, -0.15, 0]))
    angles += np.random.default_rng(1000).normal(0, 5e-5, angles.shape)
    write_table(tmp_path / "touches.csv", [*NAMES, "plane"], angles, ["table"] * 16)
    result = calibrate(tmp_path / "touches.csv", "--hand", "ball", status=1)
    assert "planes cannot show" in result["refusal"] and not (tmp_path / "new.urdf").exists()


def test_a_bowed_table_does_not_bend_the_model(calibrate, tmp_path):
    angles = on_plane(40, [0, 0, 1], 0.3, urdf(), OFFSETS, bow=0.01)
    angles += np.random.default_rng(1000).normal(0, 5e-5, angles.shape)
    write_table(tmp_path / "touches.csv", [*NAMES, "plane"], angles, ["table"] * 40)
    calibrate(tmp_path / "touches.csv", "--hand", "ball")
    written = pose_of((tmp_path / "new.urdf").read_text(), "ball", FRESH)[1]
    assert misfit(written, pose_of(urdf(), "ball", FRESH + OFFSETS)[1]) < 0.0015
