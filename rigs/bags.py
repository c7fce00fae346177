"""Bags made without ROS: messages as plain values, written by rosbags' own writers."""

import json
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from rigs.cell import START, Cell

JOINT_STATE, EVENTS = "sensor_msgs/msg/JointState", "diagnostic_msgs/msg/DiagnosticArray"
NAMES = [f"j2n6s300_joint_{number}" for number in range(1, 7)]
HOME = np.array([4.8047, 2.9248, 1.002, 4.2032, 1.4458, 1.3233])
EPOCH = 1_800_000_000 * 10**9
MS = 10**6
store = cache(get_typestore)


@dataclass(frozen=True)
class Joints:
    topic: str
    heard: int
    stamp: int
    name: list
    position: object = ()
    velocity: object = ()
    effort: object = ()
    type = JOINT_STATE

    def build(self, types, header):
        values = (np.array(each, dtype=float) for each in (self.position, self.velocity, self.effort))
        return types[self.type](header(self.stamp), list(self.name), *values)

    def only(self, columns):
        return replace(
            self,
            name=[self.name[column] for column in columns],
            position=self.position[columns],
            velocity=self.velocity[columns],
        )


@dataclass(frozen=True)
class Event:
    topic: str
    heard: int
    name: str
    message: str = ""
    values: dict = field(default_factory=dict)
    problem: bool = False
    type = EVENTS

    def build(self, types, header):
        pair, status = (types[f"diagnostic_msgs/msg/{name}"] for name in ("KeyValue", "DiagnosticStatus"))
        pairs = [pair(key, json.dumps(value)) for key, value in self.values.items()]
        return types[self.type](
            header(self.heard), [status(int(self.problem), self.name, self.message, "", pairs)]
        )


@dataclass(frozen=True)
class Place:
    """A PointStamped, or with an orientation (w, x, y, z) a PoseStamped."""

    topic: str
    heard: int
    stamp: int
    position: object
    orientation: object = None
    frame: str = "j2n6s300_link_base"

    @property
    def type(self):
        return f"geometry_msgs/msg/{'Point' if self.orientation is None else 'Pose'}Stamped"

    def build(self, types, header):
        place = types["geometry_msgs/msg/Point"](*self.position)
        if self.orientation is not None:
            turn = types["geometry_msgs/msg/Quaternion"](*np.roll(self.orientation, -1))
            place = types["geometry_msgs/msg/Pose"](place, turn)
        return types[self.type](replace(header(self.stamp), frame_id=self.frame), place)


@dataclass(frozen=True)
class Reward:
    topic: str
    heard: int
    stamp: int
    value: int
    type = "sensor_msgs/msg/Joy"

    def build(self, types, header):
        return types[self.type](header(self.stamp), np.zeros(0, np.float32), np.array([self.value], np.int32))


@dataclass(frozen=True)
class Raw:
    topic: str
    heard: int
    type: str
    data: bytes


def write(path, messages, storage="MCAP", compression=None):
    """`storage` is MCAP, SQLITE3 or ROS1. `compression` is a mode of rosbag2's, or a format of ROS 1's."""
    is_ros1 = storage == "ROS1"
    types = store(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    serialize = types.serialize_ros1 if is_ros1 else types.serialize_cdr
    if is_ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 4000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for message in messages:
            is_raw = isinstance(message, Raw)
            if message.topic not in connections:
                unknown = {"msgdef": "uint8 x"} | ({"md5sum": "0"} if is_ros1 else {"rihs01": "RIHS01_00"})
                known = {"typestore": types} if message.type in types.types else unknown
                connections[message.topic] = writer.add_connection(message.topic, message.type, **known)
            data = message.data if is_raw else serialize(built(message, is_ros1), message.type)
            writer.write(connections[message.topic], message.heard, data)
    return path


def built(message, is_ros1=False):
    types = store(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY).types

    def header(stamp):
        time = types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
        return types["std_msgs/msg/Header"](*[0] * is_ros1, time, "")

    return message.build(types, header)


def swinging(count=200, topic="/joint_states", period=10 * MS):
    """Joints 1 and 2 swing about home, at 2 rad/s of phase. Each state is heard 3 ms after its stamp."""
    swing = np.array([0.3, 0.1, 0, 0, 0, 0])
    for tick in range(count):
        stamp, phase = EPOCH + tick * period, 2 * tick * period / 1e9
        yield Joints(
            topic, stamp + 3 * MS, stamp, NAMES, HOME + swing * np.sin(phase), 2 * swing * np.cos(phase)
        )


def lock_step(mass=1, **arguments):
    """What the recorder would hear of a lock-step launch with these arguments, and its controller's run."""
    cell = Cell(None, **{"lockstep": True, "seed": None} | arguments).control()
    cell.plant.scale(mass, 1)
    shift, messages = EPOCH - round(START * 1e9), []

    def record():
        stamp, state = shift + cell.state.stamp, cell.state
        for name, values in cell.events:
            values = values | {"state_stamp": values["state_stamp"] and shift + values["state_stamp"]}
            text, problem = values.pop("message"), values.pop("problem", False)
            messages.append(Event("/sim/events", stamp, name, text, values, problem))
        cell.events.clear()
        if cell.applied is not None:  # or else the simulator offers this state again
            messages.append(Joints("/sim/joint_states", stamp, stamp, NAMES, state.position, state.velocity))
            messages.append(Joints("/sim/torque_request", stamp + MS, stamp, NAMES, effort=cell.request))
            messages.append(Joints("/sim/torque_applied", stamp + 2 * MS, stamp, NAMES, effort=cell.applied))
            cell.applied = None

    cell.watch = record
    cell.run(np.inf, until=lambda: cell.controller.is_ready)
    return messages, cell.controller.run
