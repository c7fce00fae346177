"""`scout` on three faults, through ROS in real time on each stand-in.

.venv/bin/python -m benchmarks.recover_ros [--resume]
"""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measurement import measurement
from benchmarks.recover import DRIVERS, THREE
from rigs.recover import Condition, trial
from rigs.ros.recover import goal_errors, practise
from rigs.ros.standin_graph import Rig

ARMS, TARGETS = 4, 20
DOMAIN = 210
TOLERANCE = 0.01  # m


def on_a_standin(driver: str, seed: int, folder: Path) -> dict[str, Any]:
    folder.mkdir()
    with Rig(driver, DOMAIN, folder, task="jaco-recover", seed=seed, autoplay=False, **THREE) as rig:
        practise(rig)
        errors = goal_errors(rig, THREE["faults"], seed, TARGETS)
        outcome = {
            "success": np.mean(errors <= TOLERANCE),
            "median_error_mm": round(1000 * float(np.median(errors)), 1),
            "stops": int(not rig.guard["enabled"]),
            "late_requests": len(rig.probe.events("guard", "stale request")),
        }
    return outcome | {"without_ros": trial(Condition(THREE), seed, targets=TARGETS)[0]["success"]}


def main() -> None:
    with measurement("recover-ros", __doc__, ["recover-ros"], selectable=False) as tables:
        table = tables["recover-ros"]
        for key in table.missing((DRIVERS[seed % len(DRIVERS)], "scout", seed) for seed in range(ARMS)):
            driver, _, seed = key
            table.add(key, on_a_standin(driver, seed, table.empty_path(seed)))
        table.publish()
        table.print_summary()


if __name__ == "__main__":
    main()
