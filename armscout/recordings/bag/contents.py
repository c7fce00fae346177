"""The messages of a bag that matter here, decoded and still in the bag's own names and clocks."""

import json
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from armscout.recordings.bag.reference import CONTROLLER_STATE, reference_decoder
from armscout.recordings.bag.storage import ZSTD_MAGIC, Topic, is_storage, messages_in
from armscout.recordings.bag.writer import METADATA
from armscout.recordings.runs import Event
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import topics

JOINT_STATE = "sensor_msgs/msg/JointState"
POSE, POINT = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PointStamped"
MAX_MESSAGES = 20_000_000  # of that type: 18 hours of states, requests and torques at 100 Hz
STORAGE_FILE = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd?|\.active)?")


class Layout(NamedTuple):
    """The shape of a `JointState`: its names, and the lengths of its arrays."""

    names: tuple[str, ...]
    sizes: tuple[int, int, int]  # of position, velocity and effort


@dataclass
class Rows:
    """The times and values of like messages, flat and compact because there may be millions."""

    times: "array[int]" = field(default_factory=lambda: array("q"))  # when recorded, then the stamp; ns
    values: bytearray = field(default_factory=bytearray)  # doubles

    @classmethod
    def of(cls, times: np.ndarray, values: np.ndarray) -> "Rows":
        """The inverse of `arrays`."""
        return cls(array("q", times.tobytes()), bytearray(values.tobytes()))

    def add(self, heard: int, message: Any, values: bytes) -> None:
        stamp = message.header.stamp
        self.times.extend((heard, stamp.sec * NANOSECONDS + stamp.nanosec))
        self.values += values

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """(N, 2) and (N, values)."""
        times = np.frombuffer(self.times, np.int64).reshape(-1, 2)
        return times, np.frombuffer(self.values).reshape(len(times), -1)


class Contents:
    """A bag's decoded messages. Each mapping is by topic, and those of places then by frame."""

    def __init__(self, path: Path, hand_topic: str | None = None) -> None:
        self._hand_topic = hand_topic
        self.path = path.parent if path.name == METADATA else path
        self.counts: Counter[Topic] = Counter()
        self.joints: dict[str, dict[Layout, Rows]] = defaultdict(lambda: defaultdict(Rows))
        self.references: dict[str, dict[Layout, Rows]] = defaultdict(lambda: defaultdict(Rows))
        self.poses: dict[str, dict[str, Rows]] = defaultdict(lambda: defaultdict(Rows))
        self.goals: dict[str, dict[str, Rows]] = defaultdict(lambda: defaultdict(Rows))
        self.hands: dict[str, dict[str, Rows]] = defaultdict(lambda: defaultdict(Rows))
        self.rewards: dict[str, Rows] = defaultdict(Rows)
        self.events: dict[str, list[Event]] = defaultdict(list)
        self.warnings: list[str] = []
        self._joint_messages = 0
        expected, files = self._expected_messages(), _storage_files(self.path)
        for file in files:
            self._read(file, is_alone=len(files) == 1)
        read = self.counts.total()
        if read < expected:
            self.warnings.append(f"read {read:,} of the {expected:,} messages that {METADATA} lists")
        elif self.warnings:
            self.warnings[-1] += f"; {read:,} messages were read"
        if not read:
            raise InputError("; ".join([f"{self.path} is empty: it has no messages", *self.warnings[:1]]))

    def _read(self, file: Path, is_alone: bool) -> None:
        def lost(text: str) -> None:
            self.warnings.append(f"{file.name} {text}")

        handler, unreadable = cache(self._handler), Counter[str]()
        try:
            messages = messages_in(file, lost)
        except InputError:
            if is_alone:
                raise
            return lost("is not a bag, and was skipped")
        for topic, heard, data in messages:
            self.counts[topic] += 1
            if handle := handler(topic):
                try:
                    # rosbag2 can compress each message, and no CDR message starts like that.
                    is_packed = topic.encoding == "cdr" and data.startswith(ZSTD_MAGIC)
                    handle(heard, zstandard.decompress(data, 2**24) if is_packed else data)
                except (SerdeError, zstandard.ZstdError, json.JSONDecodeError, OverflowError, RecursionError):
                    unreadable[topic.name] += 1
        for name, count in unreadable.items():
            lost(f"has {count:,} messages on {name} that cannot be decoded")

    def _handler(self, topic: Topic) -> Callable[[int, bytes], None] | None:
        name = "/" + topic.name.lstrip("/")
        if topic.type == CONTROLLER_STATE and topic.encoding in ("cdr", "ros1"):
            return lambda heard, data: self._take_reference(
                name, heard, reference_decoder(topic.encoding)(data)
            )
        take = {
            (JOINT_STATE, name.rpartition("/")[2]): self._take_joints,
            (POSE, topics.OBJECT_POSE): self._take_pose,
            (POINT, topics.GOAL): self._take_goal,
            (POINT, topics.PRACTICE_GOAL): self._take_goal,
            (POINT, topics.TRACKED_HAND): self._take_hand,
            (POSE, topics.MARKER_POSE): self._take_hand,
            ("sensor_msgs/msg/Joy", topics.AT_GOAL): self._take_reward,
            ("diagnostic_msgs/msg/DiagnosticArray", topics.EVENTS): self._take_events,
        }.get((topic.type, name.rpartition("/")[2]))
        if name == self._hand_topic and topic.type in (POSE, POINT):
            take = self._take_hand
        if take is None or topic.encoding not in ("cdr", "ros1"):
            return None
        decode = partial(_decoder(topic.encoding), typename=topic.type)
        return lambda heard, data: take(name, heard, decode(data))

    def _take_joints(self, topic: str, heard: int, message: Any) -> None:
        self._joint_messages += 1
        if self._joint_messages > MAX_MESSAGES:
            raise _too_long(self.path)
        fields = position, velocity, effort = message.position, message.velocity, message.effort
        layout = Layout(tuple(message.name), (len(position), len(velocity), len(effort)))
        self.joints[topic][layout].add(heard, message, np.concatenate(fields, dtype=float).tobytes())

    def _take_reference(self, topic: str, heard: int, message: Any) -> None:
        layout = Layout(tuple(message.name), (len(message.position), 0, 0))
        self.references[topic][layout].add(heard, message, message.position.astype(float).tobytes())

    def _take_pose(self, topic: str, heard: int, message: Any) -> None:
        self.poses[topic][message.header.frame_id].add(heard, message, _pose_values(message))

    def _take_hand(self, topic: str, heard: int, message: Any) -> None:
        self.hands[topic][message.header.frame_id.lstrip("/")].add(heard, message, _pose_values(message))

    def _take_reward(self, topic: str, heard: int, message: Any) -> None:
        if len(message.buttons):
            self.rewards[topic].add(heard, message, array("d", [bool(message.buttons[0])]).tobytes())

    def _take_goal(self, topic: str, heard: int, message: Any) -> None:
        values = array("d", (message.point.x, message.point.y, message.point.z))
        self.goals[topic][message.header.frame_id].add(heard, message, values.tobytes())

    def _take_events(self, topic: str, heard: int, message: Any) -> None:
        for status in message.status:
            values = {pair.key: json.loads(pair.value) for pair in status.values}
            self.events[topic].append(Event(heard, status.name, status.message, status.level > 0, values))

    def _expected_messages(self) -> int:
        """The metadata only says how many there should be. All else is in the storage files."""
        if not (file := self.path / METADATA).is_file():
            return 0
        try:
            listed = yaml.safe_load(file.read_bytes())["rosbag2_bagfile_information"][
                "topics_with_message_count"
            ]
            counts = [(each["topic_metadata"]["type"], int(each["message_count"])) for each in listed]
        except (yaml.YAMLError, KeyError, TypeError, ValueError):
            self.warnings.append(f"{METADATA} cannot be read, and was ignored")
            return 0
        if sum(count for kind, count in counts if kind == JOINT_STATE) > MAX_MESSAGES:
            raise _too_long(self.path)
        return sum(count for _, count in counts)


def is_bag(path: Path) -> bool:
    """Or meant as one, by its name."""
    if path.is_dir() or path.name == METADATA or STORAGE_FILE.fullmatch(path.name):
        return True
    return path.is_file() and is_storage(path)


def _pose_values(message: Any) -> bytes:
    """x, y, z, and a quaternion's w, x, y, z, which is zero for a point."""
    if hasattr(message, "point"):
        return array("d", (message.point.x, message.point.y, message.point.z, 0, 0, 0, 0)).tobytes()
    at, turn = message.pose.position, message.pose.orientation
    return array("d", (at.x, at.y, at.z, turn.w, turn.x, turn.y, turn.z)).tobytes()


@cache
def _decoder(encoding: str) -> Callable[..., Any]:
    """These types have never changed, so a bag's own definitions are not needed."""
    if encoding == "ros1":
        return get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
    return get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr


def _storage_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"there is no bag at {path}")
    if path.is_file():
        return [path]
    files = sorted(file for file in path.glob("*") if STORAGE_FILE.fullmatch(file.name) and file.is_file())
    if not files:
        inside = sorted(file.parent for file in path.glob(f"*/{METADATA}"))
        inside += [path / "*.csv"] * any(path.glob("*.csv"))
        hint = f". Did you mean {inside[0]}?" if inside else ""
        raise InputError(f"{path} is not a bag: it is no folder with a .mcap, .db3 or .bag file{hint}")
    # A crash while compressing leaves the file beside a part of its copy.
    return [file for file in files if file.with_suffix("") not in files]


def _too_long(path: Path) -> InputError:
    return InputError(f"{path} has more than the limit of {MAX_MESSAGES:,} JointState messages; split it")
