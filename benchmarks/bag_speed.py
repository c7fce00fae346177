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

import numpy as np
from rosbags.typesys import Stores

from benchmarks.cost import cost
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.table import publish_figures
from rigs.bags import EPOCH, MS, Event, Raw, built, lock_step, store, write

HOUR = 3600_000 * MS
DESERIALISE = """
import sys, pathlib, rosbags.highlevel
with rosbags.highlevel.AnyReader([pathlib.Path(sys.argv[1])]) as bag:
    for connection, _, data in bag.messages():
        bag.deserialize(data, connection.msgtype)
"""


def repeated(hours: int, states_only: bool) -> Iterator[Event | Raw]:
    run = [each for each in lock_step(episodes=5)[0] if not states_only or each.topic.endswith("states")]
    serialize = store(Stores.ROS2_JAZZY).serialize_cdr
    encoded = [bytes(serialize(built(each), each.type)) for each in run]
    for lap in count():
        shift = lap * (run[-1].stamp - EPOCH + 20 * MS)
        for each, data in zip(run, encoded, strict=True):
            if each.heard + shift > EPOCH + hours * HOUR:
                return
            if not isinstance(each, Event):
                for late in shift, shift + 10 * MS:
                    stamp = struct.pack("<iI", *divmod(each.stamp + late, 10**9))
                    yield Raw(each.topic, each.heard + late, each.type, data[:4] + stamp + data[12:])
            elif lap == 0 or each.name.startswith("episode"):
                values = each.values | {"state_stamp": each.heard + shift}
                yield replace(each, heard=each.heard + shift, values=values)


def measure(hours: int, states_only: bool) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        bag = write(Path(folder, "bag"), repeated(hours, states_only), "MCAP", "STORAGE")
        replay = "-m", "armscout", "replay", bag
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
    cases = {"1 hour, states only": (1, True), "1 hour": (1, False), "10 hours": (10, False)}
    publish_figures("bag-speed", source | {name: measure(*case) for name, case in cases.items()})


if __name__ == "__main__":
    main()
