"""Every fault of rigs/faults.py at 20 seeded moments, five on each stand-in, over real processes.

    .venv/bin/python -m benchmarks.faults

Use an idle machine. It runs one stand-in for each core, and takes 50 minutes on two.
Finished trials are kept in benchmarks/results/faults.csv.
"""

import tempfile
import zlib
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.table import Key, append_row, missing, read_rows
from rigs.faults import CONTROLLER, FAULTS, repair, strike
from rigs.ros_cell import Rig

DRIVERS = ["kinova", "ros2_control", "ada", "joint_state"]
SEEDS = range(5)
FIRST_DOMAIN = 11


def trial(rig: Rig, key: Key) -> None:
    name, moment = key[0], np.random.default_rng(zlib.crc32(repr(key).encode())).uniform(0, 2)
    rig.drive()  # a stop before the fault is counted below
    rig.probe.spin(moment)
    rig.probe.wait(lambda: rig.speed > 0.1 or not rig.guard["enabled"])
    if not rig.guard["enabled"]:
        append_row("false-stops", key, {"reason": rig.guard["message"]})
        return
    try:
        reason, seconds = strike(rig, name)
        outcome = {"as_documented": 1, "ms": seconds and round(1000 * seconds), "reason": reason}
    except AssertionError as error:
        reasons = error, rig.guard["message"], rig.log(CONTROLLER).splitlines()[-1].rpartition("]: ")[2]
        outcome = {"as_documented": 0, "ms": None, "reason": "; ".join(map(str, reasons))}
    append_row("faults", key, outcome)


def measure(driver: str) -> None:
    grid = [(name, driver, seed) for seed in SEEDS for name in FAULTS]
    domain = FIRST_DOMAIN + DRIVERS.index(driver)
    with (
        tempfile.TemporaryDirectory() as folder,
        Rig(driver, domain, Path(folder), locked="3,4,5,6", episodes=10_000) as rig,
    ):
        while todo := missing("faults", grid):
            trial(rig, todo[0])
            repair(rig, todo[0][0])


if __name__ == "__main__":
    Parallel(-1)(map(delayed(measure), DRIVERS))
    for fault in FAULTS:
        rows = [row for row in read_rows("faults") if row["case"] == fault]
        times = [int(row["ms"]) for row in rows if row["ms"]]
        delay = f"; {np.median(times):.0f} ms at the median, {max(times)} at worst" if times else ""
        print(f"{fault}: {sum(int(row['as_documented']) for row in rows)} of {len(rows)}{delay}")
    print(f"False stops: {len(read_rows('false-stops'))}")
