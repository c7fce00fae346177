"""Bags made without ROS: messages as plain values, written by rosbags' own writers."""

import json
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from armscout.training.agents import AGENTS
from armscout_core.config.settings import Settings
from armscout_core.control.controller import Controller
from armscout_core.control.node_plan import plan_node
from armscout_core.control.node_run import NodeRun
from armscout_core.control.routine import Agenda
from guard_node.guard import Guard
from sim.plants.reach_plant import ReachPlant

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
                unknown = {"msgdef": "uint8 x", "rihs01": "RIHS01_00"}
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


def lock_step(mass=1, **parameters):
    """What the recorder would hear from a controller with these parameters, and that controller's run."""
    plan = plan_node(AGENTS, Settings({"locked": "3,4,5,6"} | parameters))
    runs, task, messages = NodeRun(AGENTS, plan), plan.task, []
    if plan.options.out:
        runs.start_saving()
    plant, guard, arm = ReachPlant(task, EPOCH), Guard(task.law), None
    plant.scale(mass, 1)

    def report(name, message, problem=False, **values):
        values["state_stamp"] = arm and arm.stamp
        messages.append(Event("/sim/events", arm.stamp if arm else EPOCH, name, message, values, problem))

    controller = Controller(runs.run, report, Agenda(plan.options.learn, plan.options.eval_episodes))
    guard.enable()
    report("guard", "passing", mode="passing", enabled=True, task=task.identity())
    while not controller.is_ready:
        arm = plant.state()
        guard.take_state(arm, 0)
        guard.take_request(arm.stamp, request := controller.step(arm), 0)
        plant.step(applied := guard.command(0))
        messages += [
            Joints("/sim/joint_states", arm.stamp, arm.stamp, NAMES, arm.position, arm.velocity),
            Joints("/sim/torque_request", arm.stamp + MS, arm.stamp, NAMES, effort=request),
            Joints("/sim/torque_applied", arm.stamp + 2 * MS, arm.stamp, NAMES, effort=applied),
        ]
    return messages, runs.run
