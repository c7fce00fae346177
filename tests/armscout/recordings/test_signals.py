"""Velocities in a wrong unit, and the readings of a lost marker."""

from dataclasses import replace

import numpy as np
import pytest

from armscout.recordings.bag.reader import read_bag
from rigs.bags import EPOCH, MS, NAMES, Place, swinging, write

STATES = list(swinging(200, period=20 * MS))
VELOCITIES = np.array([state.velocity for state in STATES])
SEEN = [Place("/hand", s.heard, s.stamp, [*s.position[:2] / 10, 0.3], [1.0, 0, 0, 0]) for s in STATES]


def with_velocities(tmp_path, change):
    return write(tmp_path / "bag", [replace(state, velocity=change(state.velocity)) for state in STATES])


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (180 / np.pi, "the velocities are in deg/s"),
        (60 / (2 * np.pi), "in rpm"),
        (1 / (2 * np.pi), "in rev/s"),
        (0.5, "0.5 times"),
        (-101, "-1e+02 times"),
        ([1, 180 / np.pi, 1, 1, 1, 1], f"the velocities of {NAMES[1]} are in deg/s"),
    ],
)
def test_velocities_in_any_unit_are_converted(tmp_path, factor, words):
    recording = read_bag(with_velocities(tmp_path, lambda velocity: velocity * factor))
    assert recording.velocity == pytest.approx(VELOCITIES, abs=1e-3)
    assert len(recording.warnings) == 1 and words in recording.warnings[0]


def test_an_arm_that_creeps_shows_its_unit_too(tmp_path):
    slow = [
        replace(s, stamp=EPOCH + 80 * (s.stamp - EPOCH), velocity=np.degrees(s.velocity) / 80) for s in STATES
    ]
    assert read_bag(write(tmp_path / "bag", slow)).velocity == pytest.approx(VELOCITIES / 80)


@pytest.mark.parametrize("change", [np.zeros_like, np.abs, lambda velocity: np.degrees(velocity) % 360])
def test_velocities_that_no_factor_corrects_come_from_the_angles(tmp_path, change):
    recording = read_bag(with_velocities(tmp_path, change))
    assert recording.velocity[:, :2] == pytest.approx(VELOCITIES[:, :2], abs=0.03)
    assert "do not follow the angles" in recording.warnings[0]


@pytest.mark.parametrize(("pace", "factor", "answer"), [(1, 180 / np.pi, "yes"), (2, 0.25, "no")])
def test_the_true_speed_decides_whether_it_was_safe(replay, tmp_path, pace, factor, answer):
    quicker = [replace(s, stamp=s.stamp // pace, heard=s.heard // pace) for s in STATES]
    bag = write(tmp_path / "bag", [replace(s, velocity=s.velocity * pace * factor) for s in quicker])
    assert replay(bag)["verdict"]["safe"]["answer"] == answer


def test_a_shipped_profiles_table_is_not_held_against_a_stranger(replay, tmp_path):
    low = [replace(s, position=s.position + np.array([0, 1.9, 1.6, 0, 0, 0])) for s in STATES]
    bag = write(tmp_path / "bag", low)
    assert "clearance to the table" in replay(bag, "--robot", "jaco")["verdict"]["safe"]["text"]
    assert replay(bag)["verdict"]["safe"]["answer"] == "yes"


@pytest.mark.parametrize(
    "lost",
    [
        {"position": [0, 0, 0], "orientation": [0, 0, 0, 0]},
        {"position": [0, 0, 0]},
        {"position": [np.nan, 0, np.inf]},
        {"orientation": [0, 0, 0, 0]},
        {"orientation": [np.nan] * 4},
        {"position": [0.9, -0.2, 1.1]},  # zeros in the camera's frame
        {"position": SEEN[59].position},
    ],
)
def test_a_lost_markers_readings_are_left_out(tmp_path, lost):
    hidden = range(60, 100)
    seen = [replace(each, **lost) if index in hidden else each for index, each in enumerate(SEEN)]
    hand = read_bag(write(tmp_path / "bag", [*STATES, *seen]), hand_topic="/hand").hand
    kept = np.searchsorted([each.stamp for each in SEEN], hand.series.stamps)
    assert set(kept).isdisjoint(hidden) and len(kept) >= 159 and "hidden marker" in hand.remark
    assert hand.series.values[:, :3] == pytest.approx(np.array([SEEN[row].position for row in kept]))


def test_a_slow_trackers_repeats_are_no_loss(tmp_path):
    seen = [replace(each, position=SEEN[index // 5 * 5].position) for index, each in enumerate(SEEN)]
    hand = read_bag(write(tmp_path / "bag", [*STATES, *seen]), hand_topic="/hand").hand
    assert {each.stamp for each in SEEN[::5]} <= set(hand.series.stamps) and hand.remark is None


@pytest.mark.parametrize("place", [[0, 0, 0], [0.1, 0.2, 0.3]])
def test_a_marker_that_is_never_seen_is_said_to_be_so(tmp_path, place):
    seen = [replace(each, position=place) for each in SEEN]
    hand = read_bag(write(tmp_path / "bag", [*STATES, *seen]), hand_topic="/hand").hand
    assert hand.series is None and "every reading" in hand.remark


@pytest.mark.parametrize("frame", ["camera", "j2n6s300_link_base"])
def test_a_markers_pose_is_found_in_the_frame_that_most_readings_have(tmp_path, frame):
    seen = [replace(each, topic="/marker_pose", frame=frame) for each in SEEN]
    seen[10:20] = [replace(each, frame="other") for each in seen[10:20]]
    seen[50:] = [replace(each, frame="hidden", position=[0, 0, 0]) for each in seen[50:]]
    hand = read_bag(write(tmp_path / "bag", [*STATES, *seen])).hand
    assert len(hand.series) == 40 and hand.is_in_base == (frame != "camera") and "'other'" in hand.remark
