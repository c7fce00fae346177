"""Every fault of rigs/ros/faults.py at four seeded moments on each stand-in, over real processes.

    .venv/bin/python -m benchmarks.faults [--resume]

Use an idle machine. It runs one stand-in for each core, and takes two hours on two. More would starve them.
"""

import tempfile
import zlib
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.measurement import Table, measurement
from benchmarks.table import Key
from rigs.ros.faults import CONTROLLER, faults_for, repair, strike
from rigs.ros.standin_graph import Rig
from rigs.servo_arms import DRIVERS as SERVO_DRIVERS

DRIVERS = ["kinova", "ros2_control", "ada", "joint_state", "gazebo", *SERVO_DRIVERS]
SEEDS = range(4)
FIRST_DOMAIN = 11


def trial(rig: Rig, key: Key, faults: Table, false_stops: Table) -> None:
    name, moment = key[0], np.random.default_rng(zlib.crc32(repr(key).encode())).uniform(0, 2)
    rig.drive()  # a stop before the fault is counted below
    rig.probe.spin(moment)
    rig.probe.wait(lambda: rig.speed > 0.1 or not rig.guard["enabled"])
    if not rig.guard["enabled"]:
        false_stops.add(key, {"reason": rig.guard["message"]})
        return
    try:
        reason, seconds = strike(rig, name)
        outcome = {"as_documented": 1, "ms": seconds and round(1000 * seconds), "reason": reason}
    except AssertionError as error:
        reasons = error, rig.guard["message"], rig.log(CONTROLLER).splitlines()[-1].rpartition("]: ")[2]
        outcome = {"as_documented": 0, "ms": None, "reason": "; ".join(map(str, reasons))}
    faults.add(key, outcome)


def measure(driver: str, seed: int, domain: int, faults: Table, false_stops: Table) -> None:
    grid = [(name, driver, seed) for name in faults_for(driver)]
    if not (todo := faults.missing(grid)):
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        Rig(driver, domain, Path(folder), locked="3,4,5,6", episodes=10_000) as rig,
    ):
        while todo:
            trial(rig, last := todo[0], faults, false_stops)
            if todo := faults.missing(grid):
                repair(rig, last[0])


def main() -> None:
    grid = [(name, driver, seed) for driver in DRIVERS for name in faults_for(driver) for seed in SEEDS]
    grids = dict.fromkeys(["faults", "false-stops"], grid)
    with measurement("faults", __doc__, list(grids), selectable=False, grids=grids) as tables:
        faults, false_stops = tables["faults"], tables["false-stops"]
        Parallel(-1, batch_size=1)(
            delayed(measure)(driver, seed, FIRST_DOMAIN + number, faults, false_stops)
            for number, (seed, driver) in enumerate(product(SEEDS, DRIVERS))
        )
        faults.publish()
        false_stops.publish()
        faults.print_summary()
        print(f"False stops: {len(false_stops.rows())}")


if __name__ == "__main__":
    main()
