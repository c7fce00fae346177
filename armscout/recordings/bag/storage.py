"""One storage file's messages, read from front to back, so that a file without its end still opens.

rosbags reads through a file's index, which is written last, and so gives nothing after a crash.
"""

import bz2
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader, breakup_chunk

from armscout_core.errors import InputError

MAX_RECORD_BYTES = 2**30
ZSTD_MAGIC = zstandard.FRAME_HEADER
# What the libraries raise on bytes that are not what they should be. lz4 has only RuntimeError.
DAMAGE = (McapError, zstandard.ZstdError, struct.error, ValueError, KeyError, EOFError, RuntimeError, OSError)


class Topic(NamedTuple):
    """A topic, as a bag declares it."""

    name: str
    type: str  # as ROS 2 spells it
    encoding: str  # "cdr" or "ros1"


Message = tuple[Topic, int, bytes]  # with the time in ns at which it was recorded
Lost = Callable[[str], None]  # is told what could not be read


def is_storage(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16).startswith(tuple(_READERS))


def messages_in(path: Path, lost: Lost) -> Iterator[Message]:
    with path.open("rb") as file:
        start = file.read(16)
    for magic, read in _READERS.items():
        if start and (start.startswith(magic) or magic.startswith(start)):
            return read(path, lost)
    if start:
        raise InputError(f"{path} is not a bag: it is neither MCAP, sqlite3 nor ROS 1")
    return iter(())


def _mcap(path: Path, lost: Lost) -> Iterator[Message]:
    types: dict[int, str] = {}
    topics: dict[int, Topic] = {}
    size, sound, skipped = path.stat().st_size, 0, 0
    with path.open("rb") as file:
        try:
            for outer in StreamReader(
                file, emit_chunks=True, record_size_limit=min(size, MAX_RECORD_BYTES)
            ).records:
                inner = _unpacked(outer) if isinstance(outer, records.Chunk) else [outer]
                skipped, sound = skipped + (0 if inner else file.tell() - sound), file.tell()
                for record in inner:
                    if isinstance(record, records.Message):
                        yield topics[record.channel_id], record.log_time, record.data
                    elif isinstance(record, records.Schema):
                        types[record.id] = _ros2_name(record.name)
                    elif isinstance(record, records.Channel):
                        kind = types.get(record.schema_id, "")
                        topics[record.id] = Topic(record.topic, kind, record.message_encoding)
        except (*DAMAGE, OverflowError, MemoryError):  # the last two from a garbled length
            lost(_cut_off(size - sound, size))
    if skipped:
        lost(f"has {skipped:,} damaged bytes ({skipped / size:.1%}), which were skipped")


def _unpacked(chunk: records.Chunk) -> list[records.McapRecord]:
    try:
        return breakup_chunk(chunk, validate_crc=True) if chunk.uncompressed_size < MAX_RECORD_BYTES else []
    except DAMAGE:
        return []


def _sqlite(path: Path, lost: Lost) -> Iterator[Message]:
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.resolve().as_uri()}?immutable=1"
        if (log := Path(f"{path}-wal")).exists() and log.stat().st_size:  # applying it writes, so use a copy
            shutil.copyfile(log, Path(scratch, "bag-wal"))
            address = shutil.copyfile(path, Path(scratch, "bag")).as_uri()
        count = 0
        with closing(sqlite3.connect(address, uri=True)) as database:
            try:
                database.execute("PRAGMA writable_schema = ON")  # or a short file is refused whole
                rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
                topics = {key: Topic(*map(str, fields)) for key, *fields in rows}
                for key, heard, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
                    yield topics[key], int(heard), bytes(data)
                    count += 1
            except (sqlite3.DatabaseError, KeyError, TypeError, ValueError) as error:
                if "no such" in str(error):
                    raise InputError(f"{path} is a database, but not a bag") from error
                lost(f"is damaged after its first {count:,} messages")


def _ros1(path: Path, lost: Lost) -> Iterator[Message]:
    topics: dict[bytes, Topic] = {}
    unpack: dict[bytes, Callable[[bytes], bytes]] = {
        b"none": bytes,
        b"bz2": bz2.decompress,
        b"lz4": lz4.frame.decompress,
    }
    size, sound, is_indexed = path.stat().st_size, 0, False
    with path.open("rb") as file:
        file.readline()
        try:
            for outer in _ros1_records(file):
                is_chunk = outer[0][b"op"] == b"\x05"
                inner = (
                    _ros1_records(BytesIO(unpack[outer[0][b"compression"]](outer[1])))
                    if is_chunk
                    else [outer]
                )
                for header, data in inner:
                    if header[b"op"] == b"\x02":
                        seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                        yield topics[header[b"conn"]], seconds * 10**9 + nanoseconds, data
                    elif header[b"op"] == b"\x07":
                        kind = _ros2_name(_ros1_fields(data)[b"type"].decode())
                        topics[header[b"conn"]] = Topic(header[b"topic"].decode(), kind, "ros1")
                    elif header[b"op"] == b"\x03":
                        is_indexed = 0 < int.from_bytes(header[b"index_pos"], "little") <= size
                sound = file.tell()
        except DAMAGE:
            is_indexed = False
    if not is_indexed:
        lost(_cut_off(size - sound, size))


def _ros1_records(file: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    pieces = _sized_pieces(file)
    return ((_ros1_fields(header), data) for header, data in zip(pieces, pieces, strict=True))


def _ros1_fields(header: bytes) -> dict[bytes, bytes]:
    return dict(field.partition(b"=")[::2] for field in _sized_pieces(BytesIO(header)))


def _sized_pieces(file: BinaryIO) -> Iterator[bytes]:
    while prefix := file.read(4):
        (length,) = struct.unpack("<I", prefix)
        if length > MAX_RECORD_BYTES or len(piece := file.read(length)) < length:
            raise EOFError
        yield piece


def _zstd(path: Path, lost: Lost) -> Iterator[Message]:
    with tempfile.NamedTemporaryFile() as plain, zstandard.open(path) as packed:
        try:
            shutil.copyfileobj(packed, plain)
        except zstandard.ZstdError:
            lost(f"cannot be unpacked beyond its first {plain.tell():,} bytes")
        plain.flush()
        try:
            yield from messages_in(Path(plain.name), lost)
        except InputError as error:
            raise InputError(f"{path} is compressed, but does not hold a bag") from error


def _ros2_name(kind: str) -> str:
    return kind if kind.count("/") != 1 else kind.replace("/", "/msg/")


def _cut_off(unread: int, size: int) -> str:
    return f"was cut off, and its last {unread:,} bytes ({unread / size:.1%}) cannot be read"


_READERS = {
    b"\x89MCAP0\r\n": _mcap,
    b"SQLite format 3\0": _sqlite,
    b"#ROSBAG V2.0\n": _ros1,
    ZSTD_MAGIC: _zstd,
}
