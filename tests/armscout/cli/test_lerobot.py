"""The commands on LeRobot's datasets and calibration files."""

import json

import numpy as np
import pytest

from rigs.datasets import FPS, write_dataset
from rigs.servo_bus import write_calibration
from rigs.tables import NAMES, in_socket, random_angles, tracked, urdf, write_table
from tests.helpers import assert_refused

pytestmark = pytest.mark.slow
OFFSETS = np.radians([0, 0, 5, 0, 0, 0])
TICK = 2 * np.pi / 4096
MOTORS = [f"{name}.pos" for name in NAMES]
MOTOR = {"id": 1, "drive_mode": 0, "homing_offset": 100, "range_min": 800, "range_max": 3200}
CALIBRATE = "calibrate", "--robot", "six.urdf"
OLD = "--lerobot-calibration", "old.json"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.setattr("armscout.reports.pages.page.get_plotlyjs", str)
    (tmp_path / "six.urdf").write_text(urdf())
    write_calibration(tmp_path / "old.json", dict.fromkeys([*NAMES, "gripper"], MOTOR))


def as_feature(angles):
    return MOTORS, np.round(angles / TICK) * 360 / 4095


@pytest.fixture
def motion(tmp_path):
    """40 s in two episodes, with a marker."""
    angles = 1.2 * np.sin(np.arange(40 * FPS)[:, None] / FPS * [0.31, 0.43, 0.53, 0.67, 0.79, 0.91])
    marker = list("xyz"), tracked(angles, offsets=OFFSETS, noise=2e-4)[0]
    features = {"action": as_feature(angles), "observation.state": as_feature(angles), "marker": marker}
    write_dataset(tmp_path / "set", features, np.repeat([0, 1], 20 * FPS))


def only_fault(outcome):
    assert outcome[0] == 0, outcome
    (fault,) = json.loads(outcome[1])["diagnosis"]
    return fault["kind"], fault["joint"], fault["size"]


def test_replay_reads_a_dataset_and_leaves_it_as_it_is(armscout, motion):
    status, out, _ = armscout("replay", "set", "--robot", "six.urdf", "--baseline", "set", "--json")
    assert status == 0
    assert not json.loads(out)["diagnosis"]
    assert_refused(armscout("replay", "set"), "LeRobot dataset", "--robot")
    assert_refused(armscout("replay", "set", "--robot", "six.urdf", "--out", "set/a"), "lies in the dataset")


def test_replay_gives_a_datasets_delay(armscout, tmp_path):
    angles = 1.2 * np.sin(np.arange(20 * FPS + 4)[:, None] / FPS * [0.31, 0.43, 0.53, 0.67, 0.79, 0.91])
    features = {"action": as_feature(angles[4:]), "observation.state": as_feature(angles[:-4])}
    write_dataset(tmp_path / "set", features, np.zeros(20 * FPS, int))
    result = json.loads(armscout("replay", "set", "--robot", "six.urdf", "--json")[1])
    assert result["diagnosis"] == [] and result["servos"]["delay_s"] == pytest.approx(4 / FPS, abs=0.01)


@pytest.mark.parametrize(("beyond", "is_unsafe"), [(0.005, False), (0.05, True)])
def test_an_arm_may_rest_just_beyond_a_plain_models_range(armscout, tmp_path, beyond, is_unsafe):
    angles = np.linspace(2, 2.6 + beyond, 90)[:, None] * np.ones(6)
    write_dataset(tmp_path / "set", {"observation.state": as_feature(angles)}, np.zeros(90, int))
    verdict = json.loads(armscout("replay", "set", "--robot", "six.urdf", "--json")[1])["verdict"]
    assert (verdict["safe"]["answer"] == "no") == is_unsafe


def test_calibrate_takes_a_marker_only_if_it_is_named(armscout, motion):
    command = *CALIBRATE, "set", "--out", "new.urdf", "--json"
    assert_refused(armscout(*command), "where the hand really was", "xyz=FEATURE.*", "socket=episode_index")
    fault = only_fault(armscout(*command, "--columns", "xyz=marker.*"))
    assert fault == ("encoder_offset", 3, pytest.approx(OFFSETS[2], abs=0.005))


def test_calibrate_takes_an_episode_for_each_socket(armscout, tmp_path):
    places = [0.4, 0, 0.55], [0.3, 0.3, 0.3]
    angles = np.vstack([in_socket(25, place, urdf(), offsets=OFFSETS) for place in places]).repeat(3, axis=0)
    write_dataset(tmp_path / "set", {"observation.state": as_feature(angles)}, np.repeat([0, 1], 75))
    outcome = armscout(*CALIBRATE, "set", "--columns", "socket=episode_index", "--out", "new.urdf", "--json")
    assert only_fault(outcome) == ("encoder_offset", 3, pytest.approx(OFFSETS[2], abs=0.01))
    assert json.loads(outcome[1])["poses"] == 50


def test_calibrate_writes_the_offsets_for_lerobot(armscout, tmp_path):
    angles, offsets = random_angles(60), np.radians([0, -8, 5, 10, -3, 0])
    write_table(tmp_path / "poses.csv", [*NAMES, *"xyz"], angles, tracked(angles, None, offsets, 2e-4)[0])
    before = (tmp_path / "old.json").read_bytes()
    status, out, _ = armscout(*CALIBRATE, "poses.csv", *OLD, "--out", "new.json")
    assert status == 0
    assert "--robot.id=new" in out
    new = json.loads((tmp_path / "new.json").read_text())
    assert [100 - new[name]["homing_offset"] for name in NAMES] == pytest.approx(offsets / TICK, abs=4)
    assert new["gripper"] == MOTOR
    assert (tmp_path / "old.json").read_bytes() == before


def test_export_writes_the_offsets_of_a_run(armscout, relearned, task, tmp_path):
    run = relearned("[{kind: encoder_offset, joint: 2, size: 0.15}]")
    names = task.arm.profile.model_names
    before = write_calibration(tmp_path / "old.json", dict.fromkeys(names, MOTOR)).read_bytes()
    command = "export", run, "--driver", "none", *OLD, "--out"
    status, out, error = armscout(*command, "new.json", "--json")
    assert status == 0
    assert "simulated arm" in error
    assert json.loads(out)["offsets_rad"][names[1]] == pytest.approx(0.15, abs=0.02)
    new = json.loads((tmp_path / "new.json").read_text())
    assert new[names[1]] == MOTOR | {"homing_offset": pytest.approx(100 - 0.15 / TICK, abs=13)}
    assert_refused(armscout(*command, "old.json"), "must be a new file")
    assert (tmp_path / "old.json").read_bytes() == before


@pytest.mark.parametrize(
    ("motors", "flags", "phrase"),
    [
        (dict.fromkeys(NAMES, MOTOR), ("--out", "old.json"), "would replace old.json"),
        (dict.fromkeys(NAMES, MOTOR), ("--out", "new.urdf"), "name it new.json"),
        (dict.fromkeys(NAMES, MOTOR), ("--servos", "other"), "feetech, dynamixel"),
        (dict.fromkeys(NAMES[1:], MOTOR), (), "no motor for the joint joint1"),
        (dict.fromkeys(NAMES, MOTOR | {"range_min": 0, "range_max": 4095}), (), "Add --servos dynamixel"),
        ({"homing_offset": [1, 2, 3]}, (), "no calibration file of LeRobot"),
    ],
)
def test_a_wrong_calibration_is_refused_before_the_data_is_read(armscout, tmp_path, motors, flags, phrase):
    write_calibration(tmp_path / "old.json", motors)
    assert_refused(armscout(*CALIBRATE, "absent.csv", *OLD, "--out", "new.json", *flags), phrase)
