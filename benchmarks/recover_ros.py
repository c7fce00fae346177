"""`scout` on three faults, through ROS in real time on each stand-in.

.venv/bin/python -m benchmarks.recover_ros [GROUP ...] [--resume]
"""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measurement import measurement
from benchmarks.recover import DRIVERS, THREE
from rigs.recover import Condition, trial
from rigs.ros.recover import goal_errors, practise
from rigs.ros.standin_graph import Rig

BY_TOUCH = THREE | {"sensing": "touch", "joint_1_zeroed": True}
GROUPS = {
    "recover-ros": (THREE, 4, 20),
    "touch-ros": (BY_TOUCH, 3, 10),
}  # settings, arms, and targets for each
DOMAIN = 210
TOLERANCE = 0.01  # m


def on_a_standin(name: str, driver: str, seed: int, folder: Path) -> dict[str, Any]:
    settings, _, targets = GROUPS[name]
    folder.mkdir()
    with Rig(driver, DOMAIN, folder, task="jaco-recover", seed=seed, autoplay=False, **settings) as rig:
        practise(rig, 180)
        errors = goal_errors(rig, THREE["faults"], seed, targets)
        outcome = {
            "success": np.mean(errors <= TOLERANCE),
            "median_error_mm": round(1000 * float(np.median(errors)), 1),
            "stops": int(not rig.guard["enabled"]),
            "late_requests": len(rig.probe.events("guard", "stale request")),
        }
    return outcome | {"without_ros": trial(Condition(settings), seed, targets=targets)[0]["success"]}


def main() -> None:
    with measurement("recover-ros", __doc__, list(GROUPS)) as tables:
        for name, table in tables.items():
            arms = ((DRIVERS[seed % len(DRIVERS)], "scout", seed) for seed in range(GROUPS[name][1]))
            for driver, method, seed in table.missing(arms):
                table.add((driver, method, seed), on_a_standin(name, driver, seed, table.empty_path(seed)))
            table.publish()
            table.print_summary()


if __name__ == "__main__":
    main()
