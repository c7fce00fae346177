"""Bags as people really have them give what the clean one gives."""

import hashlib
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores

from armscout.recordings.bag import contents
from armscout.recordings.bag.reader import read_bag
from armscout.recordings.bag.writer import BagWriter
from armscout_core.errors import InputError
from rigs.bags import EPOCH, JOINT_STATE, MS, NAMES, Joints, Raw, built, store, swinging, write
from tests.helpers import assert_refused

CLEAN = list(swinging())
ORDER = np.random.default_rng(0).permuted(np.tile(np.arange(6), (len(CLEAN), 1)), axis=1)


def assert_clean(recording, count=None, velocity_error=1e-12):
    expected = CLEAN[:count]
    assert recording.names == NAMES
    assert recording.seconds(recording.states.stamps) == pytest.approx(0.01 * np.arange(len(expected)))
    assert np.allclose(recording.position, [state.position for state in expected], rtol=0, atol=1e-12)
    assert np.allclose(
        recording.velocity, [state.velocity for state in expected], rtol=0, atol=velocity_error
    )


def digests(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def own_bag(folder):
    """In chunks of ten messages."""
    writer = BagWriter(folder, {"/joint_states": JOINT_STATE})
    for index, state in enumerate(CLEAN):
        data = store(Stores.ROS2_JAZZY).serialize_cdr(built(state), JOINT_STATE)
        writer.write(state.topic, state.heard, bytes(data))
        if index % 10 == 9:
            writer.flush()
    writer.close()
    return next(folder.glob("*.mcap"))


def storage_file(folder, storage):
    if storage == "MCAP":
        return own_bag(folder)
    written = write(folder, CLEAN, storage)
    return written if storage == "ROS1" else next(written.glob("*.db3"))


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        *(("MCAP", mode) for mode in (None, "STORAGE", "FILE", "MESSAGE")),
        *(("SQLITE3", mode) for mode in (None, "FILE", "MESSAGE")),
        *(("ROS1", kind) for kind in (None, "BZ2", "LZ4")),
    ],
)
def test_each_storage_opens_whole_and_bare_and_is_never_changed(tmp_path, storage, compression):
    bag = write(tmp_path / "bag", CLEAN, storage, compression).rename(tmp_path / "50% of it? #1")
    before = digests(tmp_path)
    for path in [bag, *bag.glob("*")]:
        assert_clean(recording := read_bag(path))
        assert not recording.warnings
    assert digests(tmp_path) == before


def test_rosbags_reads_what_we_write(tmp_path):
    with AnyReader([own_bag(tmp_path / "bag").parent]) as reader:
        read = [(heard, reader.deserialize(data, each.msgtype)) for each, heard, data in reader.messages()]
        assert (reader.message_count, reader.start_time) == (len(CLEAN), CLEAN[0].heard)
    assert [(heard, *state.position) for heard, state in read] == [(s.heard, *s.position) for s in CLEAN]


def test_split_files_open_without_metadata(tmp_path):
    (tmp_path / "bag").mkdir()
    for part in range(12):  # so that 10 sorts before 2
        piece = write(tmp_path / f"bag_{part}", CLEAN[17 * part : 17 * part + 17], "SQLITE3")
        shutil.move(next(piece.glob("*.db3")), tmp_path / "bag")
    assert_clean(read_bag(tmp_path / "bag"))


def with_fingers(state):
    more = {key: np.append(7, getattr(state, key)) for key in ("position", "velocity")}
    return replace(state, name=["finger", *state.name], **more)


HABITS = {
    "another namespace": lambda i, s: [replace(s, topic="/lab/arm/out/joint_state")],
    "joints reordered": lambda i, s: [s.only(ORDER[i])],
    "joints mixed with others": lambda i, s: [with_fingers(s)],
    "a gripper on the same topic": lambda i, s: [s, Joints(s.topic, s.heard, s.stamp + MS, ["finger"], [1])],
    "a gripper on its own topic": lambda i, s: [s, Joints("/gripper", s.heard, s.stamp, ["finger"], [1])],
    "two publishers": lambda i, s: [s.only([0, 2, 4]), replace(s.only([1, 3, 5]), stamp=s.stamp + MS)],
    "zero stamps": lambda i, s: [replace(s, stamp=0)],
    "some zero stamps": lambda i, s: [replace(s, stamp=s.stamp * (i % 7 != 3))],
    "simulated time": lambda i, s: [replace(s, stamp=s.stamp - EPOCH + 10 * MS, heard=EPOCH + i * MS)],
    "simulated time from zero": lambda i, s: [replace(s, stamp=s.stamp - EPOCH, heard=EPOCH + i * MS)],
    "a clock that restarts": lambda i, s: [replace(s, stamp=s.stamp - (i >= 150) * 1500 * MS)],
    "out of order": lambda i, s: [replace(s, heard=s.heard + (i % 5 == 1) * 25 * MS)],
    "repeated": lambda i, s: [s, replace(s, heard=s.heard + MS)],
    "whole turns": lambda i, s: [replace(s, position=s.position + 2 * np.pi * (i % 3 - 1))],
    "ada's names": lambda i, s: [replace(s, name=[name.replace("300", "200") for name in s.name])],
    "unknown types": lambda i, s: [s, Raw("/odd", s.heard, "odd_msgs/msg/Odd", b"\xff")],
    "big-endian": lambda i, s: [
        Raw(
            s.topic,
            s.heard,
            s.type,
            store(Stores.ROS2_JAZZY).serialize_cdr(built(s), s.type, little_endian=False),
        )
    ],
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_changes_nothing(tmp_path, habit):
    messages = [message for index, state in enumerate(CLEAN) for message in HABITS[habit](index, state)]
    assert_clean(read_bag(write(tmp_path / "bag", sorted(messages, key=lambda message: message.heard))))


def test_missing_velocities_are_worked_out_and_said_to_be(tmp_path):
    recording = read_bag(write(tmp_path / "bag", [replace(state, velocity=()) for state in CLEAN]))
    assert_clean(recording, velocity_error=0.01)
    assert "velocities are missing" in recording.warnings[0]


def test_malformed_states_are_left_out_and_counted(tmp_path):
    late = replace(CLEAN[0], stamp=EPOCH + 10**10, heard=EPOCH + 10**10)
    bad = [
        replace(late, position=[np.nan] * 6),
        replace(late, position=[1] * 5),
        late.only([0, 0, 1, 2, 3, 4, 5]),
    ]
    recording = read_bag(write(tmp_path / "bag", [*CLEAN, *bad, Raw(late.topic, 1, late.type, b"\0\1\0\0")]))
    assert_clean(recording)
    assert "1 messages on /joint_states" in recording.warnings[0] and "3 malformed" in recording.warnings[1]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3", "ROS1"])
def test_a_file_that_was_cut_off_gives_its_start_and_says_how_much(tmp_path, storage):
    file = storage_file(tmp_path / "bag", storage)
    file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)])
    recording = read_bag(tmp_path / "bag")
    count = len(recording.states)
    assert 60 < count < len(CLEAN)
    assert_clean(recording, count)
    assert f"{count} " in recording.warnings[-1]


def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path):
    file = own_bag(tmp_path / "bag")
    data = bytearray(file.read_bytes())
    data[data.index(b"\x28\xb5\x2f\xfd", len(data) // 2) + 100] ^= 0xFF
    file.write_bytes(data)
    recording = read_bag(file.parent)
    assert len(recording.states) == 190 and "190 of the 200 messages" in recording.warnings[-1]


def test_a_crashed_database_is_read_with_its_write_ahead_log(tmp_path):
    file = storage_file(tmp_path / "bag", "SQLITE3")
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 50").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 50; PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.commit()
        crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    before = digests(crashed)
    assert_clean(read_bag(crashed))
    assert digests(crashed) == before


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3", "ROS1"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # garbled numbers overflow
@pytest.mark.slow
def test_random_damage_gives_a_recording_or_one_message(tmp_path, storage):
    file, rng, opened = storage_file(tmp_path / "bag", storage), np.random.default_rng(0), 0
    whole = np.frombuffer(file.read_bytes(), np.uint8)
    for _ in range(60):
        data = whole[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        data[rng.integers(len(data), size=5)] = rng.integers(256, size=5)
        file.write_bytes(data.tobytes())
        with suppress(InputError):
            opened += len(read_bag(file).states) > 1
    assert opened > 15


def test_several_arms_are_listed_and_topic_chooses(tmp_path, armscout, replay):
    bag = write(tmp_path / "bag", [*swinging(50, "/left/joint_states"), *swinging(70, "/right/joint_states")])
    assert_refused(armscout("replay", bag), "--topic", "/left/joint_states, /right/joint_states")
    assert_refused(armscout("replay", bag, "--topic", "/rihgt/joint_states"), "Did you mean '/right/")
    assert replay(bag, "--topic", "right/joint_states")["joint_states"]["count"] == 70


def test_what_is_no_use_is_refused(tmp_path, armscout, monkeypatch):
    assert_refused(armscout("replay", "nowhere"), "no bag at nowhere")
    assert_refused(armscout("replay", write(tmp_path / "empty", [])), "is empty")
    talker = write(tmp_path / "talker", [Raw("/chat\x1b[2J", 1, "odd_msgs/msg/Odd", b"")])
    assert_refused(armscout("replay", talker), "no joint states", r"/chat\x1b[2J (odd_msgs/msg/Odd)")
    (tmp_path / "notes.mcap").write_text("some notes")
    assert_refused(armscout("replay", "notes.mcap"), "notes.mcap is not a bag")
    with closing(sqlite3.connect("other.db3")) as database:
        database.execute("CREATE TABLE other (x)")
    assert_refused(armscout("replay", "other.db3"), "a database, but not a bag")
    bag = write(tmp_path / "runs" / "bag", CLEAN)
    assert_refused(armscout("replay", "runs"), "Did you mean runs/bag?")
    assert_refused(armscout("replay", bag, "--out", bag / "report"), "must not change")
    monkeypatch.setattr(contents, "MAX_MESSAGES", 100)
    for path in bag, next(bag.glob("*.mcap")):
        assert_refused(armscout("replay", path), "limit of 100")


def test_a_joint_that_goes_round_is_read_without_a_jump(tmp_path):
    path = CLEAN[0].position + np.outer(0.04 * np.arange(len(CLEAN)), [0, 0, 0, 0, 0, 1])
    states = [
        replace(state, position=angles % (2 * np.pi)) for state, angles in zip(CLEAN, path, strict=True)
    ]
    assert read_bag(write(tmp_path / "bag", states)).position == pytest.approx(path)
