"""What `armscout replay` tells of an arm from a bag, and how well `scout` learns from one.

    .venv/bin/python -m benchmarks.bag_diagnosis [GROUP ...] [--resume]

A seed is one arm: its faults, its rotors and frictions, and its motion. Settings were tuned on seeds from
1000 up.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from armscout_core.robot.faults import Diagnosis, Fault
from benchmarks.grid import measure_grids
from benchmarks.process import armscout
from rigs.bags import write
from rigs.ordinary_motion import HAND_TOPIC, leaning, one_fault, ordinary_motion, other_build
from rigs.recover import judged
from sim.plants.fault_list import DRAWN

SIGNALS: dict[str, dict[str, Any]] = {
    "efforts and applied torques": {},
    "efforts from sensors": {"applied": False},
    "efforts from currents": {"applied": False, "currents": True},
}
SLIGHT: dict[str, dict[str, Any]] = {
    "friction": {"kind": "friction", "size": 1.25},
    "weak": {"kind": "gain", "size": 0.8},
    "payload": {"kind": "payload", "size": 0.15},
}
TARGETS = 100


def with_one_fault(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    own_seed = len(DRAWN) * seed + DRAWN.index(case)  # so that each bag has its own arm and motion
    fault = one_fault(case, own_seed)
    return _replayed(ordinary_motion([fault], own_seed, **SIGNALS[method]), [fault], folder)


def healthy(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    push = leaning(seed) if case == "pushed" else None
    return _replayed(ordinary_motion([], seed, push=push, **SIGNALS[method], **other_build(seed)), [], folder)


def _replayed(messages: list[Any], faults: list[Fault], folder: Path) -> dict[str, Any]:
    result = armscout("replay", write(folder / "bag", messages), "--hand-topic", HAND_TOPIC)
    diagnosis = Diagnosis(faults=result["diagnosis"] or [], problem=result["diagnosis_problem"])
    counts, match = judged(diagnosis, faults), result["matched_simulator"]
    kept = "named", "named_or_listed", "faults_claimed", "intervals", "intervals_holding"
    return {key: counts[key] for key in kept} | {
        "called_well": int(result["verdict"]["well"]["answer"] == "yes"),
        "drift_before_rad": _rounded(match.get("drift_before_rad")),
        "drift_after_rad": _rounded(match.get("drift_after_rad")),
    }


def _rounded(value: float | None) -> float | None:
    return value and float(np.round(value, 5))


def against_a_baseline(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """Both bags are of one arm, which goes through other poses in each."""
    faults = (
        [Fault(joint=None if case == "payload" else seed % 6 + 1, **SLIGHT[case])] if case in SLIGHT else []
    )
    well, later = (
        write(
            folder / str(tour), ordinary_motion(own, seed, tour=tour, **SIGNALS[method], **other_build(seed))
        )
        for tour, own in enumerate([[], faults])
    )
    result = armscout("replay", later, "--baseline", well, "--hand-topic", HAND_TOPIC)
    sites = [(each.kind, each.joint) for each in faults]
    changes = [(each["kind"], each["joint"]) for each in result["baseline"]["changes"]]
    return {
        "named": sum(site in changes for site in sites),
        "changes_claimed": len(changes),
        "named_without_baseline": judged(Diagnosis(faults=result["diagnosis"] or []), faults)["named"],
    }


def from_a_practice(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    live, learned = folder / "live", folder / "learned"
    arm = "--task", "jaco-recover", "--faults", "random:3", "--sensing", case, "--seed", seed
    scored_live = armscout(
        "demo", *arm, "--agent", "scout", "--eval-episodes", TARGETS, "--record", "--out", live
    )
    armscout("train", "--agent", "scout", "--from-bag", live / "bag", "--out", learned)
    scored = armscout("eval", learned, "--episodes", TARGETS)
    truth = [Fault.model_validate(each) for each in scored["true_faults"]]
    return {
        "success": scored["success_rate"],
        "live": scored_live["success_rate"],
        "baseline": scored["baseline_rate"],
        "chance": scored["chance_rate"],
        "named": judged(Diagnosis(faults=scored["diagnosis"]), truth)["named"],
        "named_live": judged(Diagnosis(faults=scored_live["diagnosis"]), truth)["named"],
    }


def main() -> None:
    groups: dict[str, Any] = {
        "bag-faults": (with_one_fault, list(product(DRAWN, SIGNALS, range(5)))),
        "bag-healthy": (healthy, list(product(["free", "pushed"], list(SIGNALS)[:2], range(20)))),
        "bag-changes": (against_a_baseline, list(product(["none", *SLIGHT], list(SIGNALS)[:1], range(12)))),
        "bag-practice": (from_a_practice, list(product(["reward", "tracker"], ["scout"], range(5)))),
    }
    measure_grids("bag-diagnosis", __doc__, groups)


if __name__ == "__main__":
    main()
