"""A rosbag2 folder in MCAP that stays readable, up to its last flush, if the writer dies."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import yaml
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

from armscout_core.config.files import write_atomically
from armscout_core.errors import InputError

METADATA = "metadata.yaml"
METADATA_VERSION = 5  # Humble's, which later distributions also read


def require_new_bag(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"cannot record to {folder}: it exists and is not an empty folder")
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not (parent.is_dir() and os.access(folder if folder.exists() else parent, os.W_OK)):
        raise InputError(f"cannot record to {folder}: {parent} is not a folder that can be written to")


class BagWriter:
    """rosbags' own writer cannot flush, so this one uses mcap's."""

    def __init__(self, folder: Path, types: Mapping[str, str]) -> None:
        """`types` gives each topic's message type."""
        require_new_bag(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._types, self._path = types, folder / f"{folder.resolve().name}_0.mcap"
        self._file = self._path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2")
        store = get_typestore(Stores.ROS2_HUMBLE)
        texts = {kind: store.generate_msgdef(kind, ros_version=2)[0] for kind in types.values()}
        schemas = {
            kind: self._writer.register_schema(kind, "ros2msg", texts[kind].encode()) for kind in texts
        }
        self._channels = {
            topic: self._writer.register_channel(topic, "cdr", schemas[kind], {"offered_qos_profiles": ""})
            for topic, kind in types.items()
        }
        self._counts: Counter[str] = Counter()
        self._first = self._last = 0

    def write(self, topic: str, heard: int, data: bytes) -> None:
        self._writer.add_message(self._channels[topic], heard, data, heard)
        self._first, self._last = min(self._first or heard, heard), max(self._last, heard)
        self._counts[topic] += 1

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        os.fsync(self._file.fileno())

    def abandon(self) -> None:
        with suppress(OSError):  # closing tries the failed write again
            self._file.close()

    def close(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]
        self._file.close()
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first},
            "duration": {"nanoseconds": self._last - self._first},
            "message_count": self._counts.total(),
        }
        plain = {"serialization_format": "cdr", "offered_qos_profiles": ""}
        information = extent | {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name} | deepcopy(extent)],
            "topics_with_message_count": [
                {
                    "topic_metadata": {"name": topic, "type": kind} | plain,
                    "message_count": self._counts[topic],
                }
                for topic, kind in self._types.items()
            ],
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": information})
        write_atomically(self._path.with_name(METADATA), text.encode())
