"""A rosbag2 folder in MCAP that stays readable, up to its last flush, if the writer dies."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

from armscout_core.config.files import write_atomically
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS

METADATA = "metadata.yaml"
METADATA_VERSION = 5  # Humble's, which later distributions also read
QOS_NUMBERS = "history", "depth", "reliability", "durability", "liveliness"
QOS_DURATIONS = "deadline", "lifespan", "liveliness_lease_duration"


def require_new_bag(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"cannot record to {folder}: it exists and is not an empty folder")
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not (parent.is_dir() and os.access(folder if folder.exists() else parent, os.W_OK)):
        raise InputError(f"cannot record to {folder}: {parent} is not a folder that can be written to")


class BagWriter:
    """Writes serialised messages to a new bag. It uses mcap's writer, because rosbags' cannot flush."""

    def __init__(
        self, folder: Path, types: Mapping[str, str], offered: Callable[[str], Iterable[Any]] = lambda _: ()
    ) -> None:
        """`types` gives each topic's message type, and `offered` its publishers' `QoSProfile`s."""
        require_new_bag(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"{folder.resolve().name}_0.mcap"
        self._file = self._path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2")
        self._store, self._types, self._schemas = (
            get_typestore(Stores.ROS2_HUMBLE),
            dict[str, str](),
            dict[str, int](),
        )
        for topic, kind in types.items():
            self.add_topic(topic, kind)
        self._offered, self._channels, self._qos = offered, dict[str, int](), dict[str, str]()
        self._counts: Counter[str] = Counter()
        self._first = self._last = 0

    def add_topic(self, topic: str, kind: str) -> None:
        self._types[topic] = kind
        if kind not in self._schemas:
            text = self._store.generate_msgdef(kind, ros_version=2)[0]
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", text.encode())

    def write(self, topic: str, heard: int, data: bytes) -> None:
        self._writer.add_message(self._channel(topic), heard, data, heard)
        self._first, self._last = min(self._first or heard, heard), max(self._last, heard)
        self._counts[topic] += 1

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        os.fsync(self._file.fileno())

    def abandon(self) -> None:
        with suppress(OSError):  # closing tries the failed write again
            self._file.close()

    def _channel(self, topic: str) -> int:
        """It is made at the topic's first message, when the publishers are known."""
        if topic not in self._channels:
            self._qos[topic] = _qos_text(self._offered(topic))
            metadata = {"offered_qos_profiles": self._qos[topic]}
            schema = self._schemas[self._types[topic]]
            self._channels[topic] = self._writer.register_channel(topic, "cdr", schema, metadata)
        return self._channels[topic]

    def close(self) -> None:
        for topic in self._types:
            self._channel(topic)
        self._writer.finish()  # type: ignore[no-untyped-call]
        self._file.close()
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first},
            "duration": {"nanoseconds": self._last - self._first},
            "message_count": self._counts.total(),
        }
        information = extent | {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name} | deepcopy(extent)],
            "topics_with_message_count": [
                {
                    "topic_metadata": {
                        "name": topic,
                        "type": kind,
                        "serialization_format": "cdr",
                        "offered_qos_profiles": self._qos[topic],
                    },
                    "message_count": self._counts[topic],
                }
                for topic, kind in self._types.items()
            ],
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": information})
        write_atomically(self._path.with_name(METADATA), text.encode())


def _qos_text(profiles: Iterable[Any]) -> str:
    """YAML inside a string, with rmw's numbers for the policies, as rosbag2 has it up to version 8.

    `ros2 bag play` reads it to latch `events`, `goal_result` and `practice_goal`.
    """
    listed = []
    for profile in profiles:
        entry: dict[str, Any] = {key: int(getattr(profile, key)) for key in QOS_NUMBERS}
        for key in QOS_DURATIONS:
            seconds, rest = divmod(getattr(profile, key).nanoseconds, NANOSECONDS)
            entry[key] = {"sec": seconds, "nsec": rest}
        listed.append(entry | {"avoid_ros_namespace_conventions": profile.avoid_ros_namespace_conventions})
    return yaml.safe_dump(listed, sort_keys=False) if listed else ""
