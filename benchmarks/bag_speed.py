"""The time and memory of `armscout replay` on long bags, beside rosbags only deserialising them.

    .venv/bin/python -m benchmarks.bag_speed

Use an idle machine. The bags repeat a short recorded run, at 100 Hz, and need about 3 GB of disk.
"""

import struct
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.typesys import Stores

from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.process import cost
from benchmarks.table import publish_figures
from rigs.bags import EPOCH, MS, Event, Raw, built, lock_step, store, write
from rigs.ordinary_motion import HAND_TOPIC, one_fault, ordinary_motion

HOUR = 3600_000 * MS
DESERIALISE = """
import sys, pathlib, rosbags.highlevel
with rosbags.highlevel.AnyReader([pathlib.Path(sys.argv[1])]) as bag:
    for connection, _, data in bag.messages():
        bag.deserialize(data, connection.msgtype)
"""


def recorded_run(states_only: bool) -> list[Any]:
    return [each for each in lock_step(episodes=5)[0] if not states_only or each.topic.endswith("states")]


def faulty_arm() -> list[Any]:
    """With efforts, applied torques and a tracked hand, so that all of the diagnosis runs."""
    return ordinary_motion([one_fault(name, 0) for name in ("encoder_offset", "payload")], feedback_rate=100)


def repeated(run: list[Any], hours: int, copies: int) -> Iterator[Event | Raw]:
    """Two `copies` of each message make 100 Hz of 50."""
    serialize = store(Stores.ROS2_JAZZY).serialize_cdr
    encoded = [bytes(serialize(built(each), each.type)) for each in run]
    for lap in count():
        shift = lap * (run[-1].stamp - EPOCH + 20 * MS)
        for each, data in zip(run, encoded, strict=True):
            if each.heard + shift > EPOCH + hours * HOUR:
                return
            if not isinstance(each, Event):
                for late in (shift, shift + 10 * MS)[:copies]:
                    stamp = struct.pack("<iI", *divmod(each.stamp + late, 10**9))
                    yield Raw(each.topic, each.heard + late, each.type, data[:4] + stamp + data[12:])
            elif lap == 0 or each.name.startswith("episode"):
                values = each.values | {"state_stamp": each.heard + shift}
                yield replace(each, heard=each.heard + shift, values=values)


def measure(run: list[Any], hours: int, copies: int, *flags: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        bag = write(Path(folder, "bag"), repeated(run, hours, copies), "MCAP", "STORAGE")
        replay = "-m", "armscout", "replay", bag, *flags
        commands = {
            "rosbags": ("-c", DESERIALISE, bag),
            "with the report": (*replay, "--out", Path(folder, "out")),
        }
        commands = {"replay": replay} | commands if hours == 1 else commands
        costs = [[cost(*command) for command in commands.values()] for _ in range(3 if hours == 1 else 1)]
    return {
        name: {"seconds": round(seconds, 1), "megabytes": round(megabytes)}
        for name, (seconds, megabytes) in zip(commands, np.median(costs, axis=0), strict=True)
    }


def main() -> None:
    new_parser(__doc__).parse_args()
    source = origin()
    cases: dict[str, tuple[Any, ...]] = {
        "1 hour, states only": (recorded_run(states_only=True), 1, 2),
        "1 hour": (recorded_run(states_only=False), 1, 2),
        "1 hour of a faulty arm": (faulty_arm(), 1, 1, "--hand-topic", HAND_TOPIC),
        "10 hours": (recorded_run(states_only=False), 10, 2),
    }
    publish_figures("bag-speed", source | {name: measure(*case) for name, case in cases.items()})


if __name__ == "__main__":
    main()
