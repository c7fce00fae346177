"""`armscout calibrate` on a real arm's touches of two tables and a wall, scored by a laser tracker.

    ARMSCOUT_MOTOMAN=FOLDER .venv/bin/python -m benchmarks.real_touches

FOLDER is a checkout of github.com/ctu-vras/multirobot-calibration at a20f045 (Stepanova et al., RCIM 2022),
and no part of this repository. The arm is their right Motoman MA1400, which touched with a ball.

The error is the written URDF's mean miss at tracked poses, which no touch came from. The tracker's pose and
its marker are fitted to half of those. The other half, with joint 1 on its other side, is scored.
Settings were chosen on the first half, and on draws from 100 up.
"""

import os
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

import armscout
from benchmarks.grid import measure_grids
from benchmarks.real_geometry import Urdf, tracked_error, write_table

FOLDER = "ARMSCOUT_MOTOMAN"
# Denavit-Hartenberg's a, d, alpha and theta, in m and degrees: of the turntable, which stands still, and then
# of each joint. The ball's middle is the hand.
LINKS = [
    (0, -0.263, 15, -90),
    (0.15, 1.4159, -90, 0),
    (0.614, 0, 180, -90),
    (0.2, 0, -90, 0),
    (0, -0.64, 90, 0),
    (0.03, 0, 90, -90),
    (0, 0.554, 0, 0),
]
HAND = "ball"
PLANES = {"three planes": ["lower", "higher", "wall"], "one table": ["lower"]}
FEW, DRAWS = 24, 5  # touches, and how often so few are drawn
ALL, OF_FEW, TRACKER = "all touches", f"{FEW} touches", "tracker"
OFFSET = np.radians(5)


def write_urdf(path: Path) -> Path:
    """Each row of `LINKS` is a turn about z, and then a fixed step to the next axis."""
    parts, parent = ['<link name="base"/>'], "base"
    for number, (a, d, alpha, theta) in enumerate(LINKS):
        turn = "continuous" if number else "fixed", f"link_{number}", f'rpy="0 0 {np.radians(theta)}"'
        end = HAND if number == len(LINKS) - 1 else f"end_{number}"
        for kind, child, origin in turn, ("fixed", end, f'xyz="{a} 0 {d}" rpy="{np.radians(alpha)} 0 0"'):
            inside = f'<parent link="{parent}"/><child link="{child}"/><origin {origin}/><axis xyz="0 0 1"/>'
            parts.append(f'<link name="{child}"/><joint name="to_{child}" type="{kind}">{inside}</joint>')
            parent = child
    path.write_text(f'<robot name="ma1400">{"".join(parts)}</robot>')
    return path


def _poses(name: str) -> np.ndarray:
    """The six angles, and the tracker's point in m or NaN. A file repeats each pose for each marker seen."""
    if FOLDER not in os.environ:
        raise SystemExit(f"Set {FOLDER} to the checkout; see --help")
    rows = loadmat(Path(os.environ[FOLDER], "UserData/Robots/Motoman/Dataset/leica_dataset", name))["dataset"]
    return rows[np.unique(rows[:, 0], return_index=True)[1]][:, [*range(7, 13), 19, 20, 21]]


def _touches(planes: list[str], count: int | None, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
    """Of the first of two runs, since the second repeats its poses."""
    each = [rng.permutation(_poses(f"no_leica_{plane}_table1_5x5_dataset.mat")) for plane in planes]
    each = [own[: count and count // len(planes)] for own in each]
    return np.vstack(each)[:, :6], {"plane": np.repeat(range(len(each)), [*map(len, each)])}


def calibrating(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """A model that is refused scores as the uncorrected one. With an offset, the seed counts its joint."""
    rng, nominal = np.random.default_rng(seed), write_urdf(folder / "nominal.urdf")
    tracked = _poses("updated_leica_dataset.mat")
    fitted, scored = np.array_split(tracked[np.isfinite(tracked).all(axis=1)].copy(), 2)
    planes, _, has_offset = case.partition(", ")
    if method == TRACKER:
        drawn = rng.permutation(fitted)[:FEW]
        angles, others = drawn[:, :6], dict(zip("xyz", drawn[:, 6:].T, strict=True))
    else:
        angles, others = _touches(PLANES[planes], FEW if method == OF_FEW else None, rng)
    joint, size = 2 + seed // 2, OFFSET * (-1) ** seed * bool(has_offset)
    for each in angles, fitted, scored:
        each[:, joint - 1 if size else 0] -= size
    table = write_table(folder / "poses.csv", Urdf(nominal, HAND), angles, others)
    result = armscout.calibrate(table, robot=nominal, hand=HAND, out=folder / "calibrated.urdf")
    corrected = Urdf(folder / "calibrated.urdf", result["hand"]) if result["model"] else Urdf(nominal, HAND)
    sites = [
        [(own["kind"], own["joint"]) for own in (each, *each.get("look_alikes", []))]
        for each in result["diagnosis"] or []
    ]
    listed = [bool(size) and ("encoder_offset", joint) in each for each in sites]
    return {
        "poses": result["poses"],
        "error_mm": round(1000 * tracked_error(corrected, fitted, scored), 2),
        "uncorrected_mm": round(1000 * tracked_error(Urdf(nominal, HAND), fitted, scored), 2),
        "own_before_mm": round(1000 * result["error_before_m"]["mean"], 2),
        "own_after_mm": round(1000 * result["error_after_m"]["mean"], 2),
        "refused": int(not result["model"]),
        "named_or_listed": int(any(listed)) if size else None,
        "other_faults": listed.count(False),
    }


def main() -> None:
    grid = [*product(PLANES, [ALL], [0]), *product(PLANES, [OF_FEW], range(DRAWS))]
    grid += product(["no plane"], [TRACKER], range(DRAWS))
    grid += product([f"{each}, an offset of 5 deg" for each in PLANES], [OF_FEW], range(8))
    measure_grids("real-touches", __doc__, {"real-touches": (calibrating, grid)})


if __name__ == "__main__":
    main()
