"""LeRobot datasets: their layouts, their units and what is wrong with them."""

import json
import re

import numpy as np
import pytest

from armscout.drafting.plain import open_robot
from armscout.recordings.opening import read_data
from armscout_core.errors import InputError
from rigs.datasets import FPS, write_dataset
from rigs.tables import NAMES, urdf

pytestmark = pytest.mark.slow

SPANS = np.array([2549, 2303, 2205, 2287, 3835, 2600])  # ticks between each joint's ends
EPISODES = np.repeat([0, 1], 60)
WAVES = np.sin(np.arange(124)[:, None] / 25 + np.arange(6))
TOLD = np.round(SPANS / 2 + 700 * WAVES)  # ticks above each lower end, four frames before they are reached
STATES, ACTIONS = TOLD[:-4], TOLD[4:]
UNITS = {
    "percent": lambda ticks: ticks / SPANS * 200 - 100,
    "degrees": lambda ticks: (ticks - SPANS / 2) * 360 / 4095,
    "radians": lambda ticks: (ticks - SPANS / 2) * 2 * np.pi / 4096,
    "smoothed": lambda ticks: np.degrees(radians(ticks)) + 1e-3 * np.sin(ticks),
}
radians = UNITS["radians"]
SO101 = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "tool"]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    (file := tmp_path_factory.mktemp("model") / "six.urdf").write_text(urdf())
    return open_robot(str(file))


@pytest.fixture
def dataset(tmp_path):
    def dataset(unit="percent", states=STATES, actions=ACTIONS, motors=NAMES, name="set [1]", **options):
        names = ["gripper.pos", *(f"{motor}.pos" for motor in reversed(motors))]
        features = {
            key: (names, np.column_stack([np.arange(len(ticks)), UNITS[unit](ticks)[:, ::-1]]))
            for key, ticks in {"action": actions, "observation.state": states}.items()
        }
        return write_dataset(tmp_path / name, features, EPISODES, **options)

    return dataset


def edit_info(folder, **changes):
    file = folder / "meta/info.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize("unit", ["percent", "degrees", "radians"])
def test_the_steps_show_the_unit(dataset, profile, unit, version):
    recording = read_data([dataset(unit, version=version)], profile)
    np.testing.assert_allclose(recording.position, radians(STATES), atol=1e-6)
    np.testing.assert_allclose(recording.reference.values, radians(ACTIONS), atol=1e-6)
    assert recording.warnings == ["velocities are missing, so they were computed from the angles"]


def test_a_pause_separates_episodes_and_datasets(dataset, profile):
    recording = read_data([dataset(), dataset("degrees", name="other")], profile)
    steps = np.diff(recording.seconds(recording.states.stamps))
    np.testing.assert_allclose(steps, np.where(np.arange(1, 240) % 60, 1 / FPS, 2), atol=1e-8)


@pytest.mark.parametrize("options", [{"unit": "smoothed"}, {"robot_type": "other"}])
def test_an_unknown_unit_is_refused(dataset, profile, options):
    with pytest.raises(InputError, match="Add --columns joints:deg or --columns joints:rad; or for -100"):
        read_data([dataset(**options)], profile)


def test_the_flag_settles_the_unit_of_the_actions_too(dataset, profile):
    recording = read_data([dataset("smoothed")], profile, "joints:deg")
    np.testing.assert_allclose(recording.position, radians(STATES), atol=1e-4)
    np.testing.assert_allclose(recording.reference.values, radians(ACTIONS), atol=1e-4)


def test_a_joint_that_hides_its_range_is_named_with_a_flag_that_keeps_the_others(dataset, profile):
    still = np.where(np.arange(6) == 5, SPANS / 2, STATES)
    with pytest.raises(InputError, match="steps of joint6 do not show") as refusal:
        read_data([folder := dataset(states=still)], profile)
    recording = read_data([folder], profile, re.search(r"--columns (\S+),", str(refusal.value))[1])
    np.testing.assert_allclose(recording.position, radians(still), atol=1e-4)


def test_a_unit_that_the_steps_contradict_is_pointed_out(dataset, profile):
    assert "show another unit" in read_data([dataset()], profile, "joints:deg").warnings[0]


def test_motors_of_other_names_bring_their_actions(dataset, profile):
    folder = dataset(motors=[*NAMES[:5], "twist"])
    with pytest.raises(InputError, match=r"no column for joint6.*observation\.state\.twist\.pos"):
        read_data([folder], profile)
    recording = read_data([folder], profile, "joint6=observation.state.twist.pos")
    np.testing.assert_allclose(recording.reference.values, radians(ACTIONS), atol=1e-6)


@pytest.mark.parametrize("robot_type", ["so100", "koch"])
def test_the_old_calibration_has_other_zeros(tmp_path, robot_type):
    text = urdf()
    for old, new in zip(NAMES, SO101, strict=True):
        text = text.replace(old, new)
    (tmp_path / "so.urdf").write_text(text)
    profile, angles = open_robot(str(tmp_path / "so.urdf")), np.round(600 * WAVES[4:]) * 360 / 4096
    stored = [f"main_{name}" for name in SO101], angles * [1, -1, 1, 1, 1, 1] + [0, 90, 90, 0, 0, 0]
    features = {"action": stored, "observation.state": stored}
    folder = write_dataset(tmp_path / "old", features, EPISODES, "v2.1", robot_type)
    if robot_type == "koch":
        with pytest.raises(InputError, match=r"old calibration.*--columns joints=1"):
            read_data([folder], profile)
        angles = stored[1]
    recording = read_data([folder], profile, "joints=1" * (robot_type == "koch"))
    np.testing.assert_allclose(recording.position, np.radians(angles), atol=1e-6)
    np.testing.assert_allclose(recording.reference.values, np.radians(angles), atol=1e-6)


def test_actions_that_are_steps_are_no_commands(dataset, profile):
    recording = read_data([dataset(actions=ACTIONS - STATES + SPANS / 2)], profile)
    assert not len(recording.reference)
    assert "no action that is the commanded angles" in recording.warnings[0]


def test_a_bad_frame_and_a_missing_file_are_pointed_out(dataset, profile):
    folder = dataset(states=np.where(np.arange(120)[:, None] == 7, np.nan, STATES), version="v2.1")
    (folder / "data/chunk-000/episode_000001.parquet").unlink()
    missing, bad, _ = read_data([folder], profile).warnings
    assert "60 frames, and its info.json says 120" in missing
    assert "frame 7 was left out" in bad


@pytest.mark.parametrize(
    ("spoil", "phrase"),
    [
        (lambda folder, _: edit_info(folder, codebase_version="v1.6"), "version v1.6 cannot be read"),
        (lambda folder, _: edit_info(folder, fps=0), "info.json: fps"),
        (lambda folder, _: edit_info(folder, features={}), "no list of numbers named observation.state"),
        (lambda folder, _: (folder / "meta/info.json").write_text("{"), "Invalid JSON"),
        (lambda folder, _: (folder / "meta/info.json").unlink(), "only a part of a LeRobot dataset"),
        (lambda _, file: file.unlink(), "no Parquet files"),
        (lambda _, file: file.write_bytes(file.read_bytes()[:-100]), "file-000.parquet cannot be read"),
        (lambda _, file: file.write_text("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
    ],
)
def test_a_spoilt_dataset_is_refused(dataset, profile, spoil, phrase):
    spoil(folder := dataset(), folder / "data/chunk-000/file-000.parquet")
    with pytest.raises(InputError, match=phrase):
        read_data([folder], profile)


def test_a_part_leads_to_the_whole(dataset, profile):
    with pytest.raises(InputError, match=re.escape(f"Give {(folder := dataset())}")):
        read_data([folder / "data/chunk-000/file-000.parquet"], profile)


def test_the_frames_are_limited(dataset, profile, monkeypatch):
    monkeypatch.setattr("armscout.recordings.dataset.folder.MAX_ROWS", 119)
    with pytest.raises(InputError, match="limit of 119"):
        read_data([dataset(version="v2.1")], profile)
