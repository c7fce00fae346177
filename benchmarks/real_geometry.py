"""`armscout calibrate` on public measurements of real arms, scored on poses that it was not given.

    python -m benchmarks.real_geometry --sockets DIR --tracker DIR --ur10 DIR [--figaroh PYTHON] [GROUP ...]

The folders are checkouts, and no part of this repository:

    --sockets  github.com/platonics-delft/kinematics_calibration at 05a05ab (MUKCa, MIT; arXiv:2503.12584)
    --tracker  github.com/christianlandgraf/ipa-robot-accuracy at 507fba6 (MIT; Landgraf et al., CASE 2021)
    --ur10     github.com/thanhndv212/figaroh-examples at c0b5c7f, for the URDF

A socket arm is fitted at one place. Its error is the mean distance from each socket's mean, at the others.
The UR10 is fitted to random positions of series C. Its error is the mean miss of all the others, with the
tracker's pose and the marker fitted to the former. Errors are those of the written URDF, by this file's own
kinematics. `offsets` adds one to each joint but the first and the last, which no such data can show; there
the UR10 has its orientations too. `speed` needs the Python of an environment with FIGAROH.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import armscout
from armscout.analysis.geometry import measure_geometry
from armscout.drafting.plain import open_robot
from armscout.recordings.table.reader import read_tables
from benchmarks.measurement import add_groups, new_parser
from benchmarks.origin import origin
from benchmarks.table import KEY_COLUMNS, store_rows, stored_rows, summary

# Each arm's URDF, and the place that is fitted.
SOCKET_ARMS = {
    "panda_3": ("panda", "frontcenter"),
    "panda_1": ("panda", "front"),
    "kuka_14": ("iiwa14", "front"),
    "dinova_2": ("gen3lite", "front"),
}
DEVELOPMENT_ARMS = {  # on which the defaults were chosen; panda_2 seems to be panda_1 again
    "panda_2": ("panda", "front_center"),
    "panda_4": ("panda", "front"),
    "panda_6": ("panda", "front"),
    "panda_7": ("panda", "front"),
    "dinova_1": ("gen3lite", "front"),
}
TABLE = "real-geometry"
SOCKET_DISTANCE = 0.05  # m
MANY, FEW = 200, 20  # poses
DRAWS, TIMED_DRAWS = 10, 3
OFFSETS = 1, 2, 4  # degrees
Outcome = tuple[str, str, int, dict[str, Any]]  # case, method, seed and figures


class Urdf:
    """Forward kinematics that share no code with armscout's."""

    def __init__(self, path: Path, hand: str) -> None:
        by_child = {each.find("child").get("link"): each for each in ElementTree.parse(path).findall("joint")}
        self._joints = []
        while hand in by_child:
            self._joints.insert(0, by_child[hand])
            hand = by_child[hand].find("parent").get("link")
        self.names = [each.get("name") for each in self._joints if each.get("type") != "fixed"]

    def poses(self, angles: np.ndarray) -> tuple[np.ndarray, Rotation]:
        def numbers(joint: ElementTree.Element, tag: str, key: str) -> np.ndarray:
            return np.array(next(joint.iter(tag), {}).get(key, "0 0 0").split(), float)

        points, turns = np.zeros((len(angles), 3)), Rotation.identity(len(angles))
        for joint in self._joints:
            points = points + turns.apply(numbers(joint, "origin", "xyz"))
            turns = turns * Rotation.from_euler("xyz", numbers(joint, "origin", "rpy"))
            if joint.get("name") in self.names:
                own = angles[:, [self.names.index(joint.get("name"))]]
                turns = turns * Rotation.from_rotvec(own * numbers(joint, "axis", "xyz"))
        return points, turns


class SocketArm:
    """An arm of MUKCa."""

    hand, distance = "ball_link", SOCKET_DISTANCE

    def __init__(self, root: Path, name: str, model: str, place: str) -> None:
        self.name, self.urdf = name, root / "urdf" / f"{model}.urdf"
        self.authors = root / "calibrated_urdf" / name / f"{model}.urdf"
        files = sorted((root / "data" / name).glob("*/hole_[01].csv"))
        self._fitted = [np.loadtxt(each, delimiter=",") for each in files if each.parent.name == place]
        self._scored = [np.loadtxt(each, delimiter=",") for each in files if each.parent.name != place]

    def draws(self, count: int) -> int:
        return DRAWS * self.name.startswith("panda") * (self.name in SOCKET_ARMS) if count == FEW else 1

    def table(self, count: int, seed: int, *, with_turns: bool = False) -> tuple[np.ndarray, dict[str, Any]]:
        """The angles and the other columns of at most `count` poses."""
        rng = np.random.default_rng(seed)
        sockets = [rng.permutation(each)[: count // 2] if count == FEW else each for each in self._fitted]
        return np.vstack(sockets), {"socket": np.repeat([0, 1], [len(each) for each in sockets])}

    def error(self, urdf: Urdf, count: int, seed: int) -> float:
        points = [urdf.poses(each)[0] for each in self._scored]
        return float(np.linalg.norm(np.vstack([each - each.mean(axis=0) for each in points]), axis=1).mean())


@dataclass
class TrackedArm:
    """The UR10 under its laser tracker."""

    file: Path
    urdf: Path
    name, hand, distance, authors = "ur10", "tool0", None, None

    @cached_property
    def _rows(self) -> np.ndarray:
        """The six angles, and then the target's position in m and its XYZ angles in degrees."""
        lines = self.file.read_text().replace(",", ".").splitlines()[1:]
        rows = np.loadtxt(lines, delimiter=";", usecols=[*range(7, 13), *range(14, 26, 2)])
        return rows * np.repeat([1, 1, 0.001, 1], 3)

    def draws(self, count: int) -> int:
        return DRAWS if count == FEW else DRAWS // 2

    def split(self, count: int, seed: int) -> list[np.ndarray]:
        """The rows to fit, and those to score."""
        return np.split(np.random.default_rng(seed).permutation(self._rows), [count])

    def table(self, count: int, seed: int, *, with_turns: bool = False) -> tuple[np.ndarray, dict[str, Any]]:
        rows = self.split(count, seed)[0]
        turns = Rotation.from_euler("XYZ", rows[:, 9:], degrees=True).as_quat()
        names = ["x", "y", "z", *["qx", "qy", "qz", "qw"] * with_turns]
        return rows[:, :6], dict(zip(names, np.hstack([rows[:, 6:9], turns]).T, strict=False))

    def error(self, urdf: Urdf, count: int, seed: int) -> float:
        return tracked_error(urdf, *self.split(count, seed))


def tracked_error(urdf: Urdf, *parts: np.ndarray) -> float:
    """m: the mean miss of the second part, with the tracker's pose and the marker fitted to the first.

    A row is six angles and a point.
    """

    def misses(numbers: np.ndarray, hands: np.ndarray, turns: Rotation, seen: np.ndarray) -> np.ndarray:
        markers = hands + turns.apply(numbers[6:])
        return (Rotation.from_rotvec(numbers[:3]).apply(markers) + numbers[3:6] - seen).ravel()

    fitted, scored = ((*urdf.poses(rows[:, :6]), rows[:, 6:9]) for rows in parts)
    turn = Rotation.align_vectors(*(each - each.mean(axis=0) for each in (fitted[2], fitted[0])))[0]
    numbers = least_squares(misses, np.pad(turn.as_rotvec(), (0, 6)), args=fitted).x
    return float(np.linalg.norm(misses(numbers, *scored).reshape(-1, 3), axis=1).mean())


Arm = SocketArm | TrackedArm


def write_table(path: Path, urdf: Urdf, angles: np.ndarray, others: dict[str, Any]) -> Path:
    header = ",".join([*urdf.names, *others])
    np.savetxt(path, np.column_stack([angles, *others.values()]), "%.12g", ",", header=header, comments="")
    return path


def millimetres(arm: Arm, urdf: Path, count: int, seed: int, hand: str | None = None) -> dict[str, float]:
    return {"error_mm": round(1000 * arm.error(Urdf(urdf, hand or arm.hand), count, seed), 3)}


def accuracy(arm: Arm, folder: Path) -> Iterator[Outcome]:
    """A model that is refused scores as the uncorrected one."""
    if arm.authors and arm.authors.exists():
        yield arm.name, "authors", 0, millimetres(arm, arm.authors, MANY, 0)
    for seed in range(arm.draws(MANY)):
        yield arm.name, "uncorrected", seed, millimetres(arm, arm.urdf, MANY, seed)
    for count, method in ((MANY, "armscout"), (FEW, f"armscout from {FEW} poses")):
        for seed in range(arm.draws(count)):
            table = write_table(folder / "poses.csv", Urdf(arm.urdf, arm.hand), *arm.table(count, seed))
            out = folder / f"{arm.name}-{count}-{seed}.urdf"
            result = armscout.calibrate(
                table, robot=arm.urdf, hand=arm.hand, socket_distance=arm.distance, out=out
            )
            figures = millimetres(arm, out if result["model"] else arm.urdf, count, seed, result["hand"])
            figures["cross_validated_mm"] = round(1000 * result["error_after_m"]["mean"], 3)
            figures |= {"faults": len(result["diagnosis"] or []), "refused": int(not result["model"])}
            yield arm.name, method, seed, figures | {"poses": result["poses"]}


def offsets(arm: Arm, folder: Path) -> Iterator[Outcome]:
    """By the function behind the command, which writes no files. The seed counts the joints and the signs."""
    profile, (angles, others) = open_robot(str(arm.urdf), arm.hand), arm.table(MANY, 0, with_turns=True)
    for degrees in OFFSETS:
        for seed, (joint, sign) in enumerate(product(range(2, angles.shape[1]), (1, -1))):
            size, read = np.radians(sign * degrees), angles.copy()
            read[:, joint - 1] -= size
            table = read_tables(
                [write_table(folder / "poses.csv", Urdf(arm.urdf, arm.hand), read, others)], profile, None
            )
            found = measure_geometry(table, profile, arm.distance).calibration.diagnosis
            site = "encoder_offset", joint
            named = next((each for each in found.faults if (each.kind, each.joint) == site), None)
            listed = [
                site in [(own.kind, own.joint) for own in (each, *each.look_alikes)] for each in found.faults
            ]
            figures = {
                "joint": joint,
                "named": int(named is not None),
                "named_or_listed": int(any(listed)),
                "noted": int(any(note.startswith(f"joint {joint}'s encoder") for note in found.notes)),
                "other_faults": listed.count(False),
                "size_error_deg": named and round(float(np.degrees(abs(named.size - size))), 2),
                "interval_holds": named and int(named.interval[0] <= size <= named.interval[1]),
            }
            yield arm.name, f"offset of {degrees} deg", seed, figures


def speed(arm: TrackedArm, folder: Path, figaroh: Path) -> Iterator[Outcome]:
    """`seconds` are of the whole process, and `fit_seconds` from the table to the fit, without imports.

    Ours include the diagnosis and the cross-validation, and for the process the URDF and the report.
    """
    profile, script = open_robot(str(arm.urdf), arm.hand), Path(__file__).with_name("figaroh_fit.py")
    for seed in range(TIMED_DRAWS):
        (angles, others), out = arm.table(MANY, seed), folder / f"timed-{seed}.urdf"
        table = write_table(folder / "poses.csv", Urdf(arm.urdf, arm.hand), angles, others)
        started = time.perf_counter()
        measure_geometry(read_tables([table], profile, None), profile)
        figures = {"fit_seconds": round(time.perf_counter() - started, 2)}
        command = (
            sys.executable,
            "-m",
            "armscout",
            "calibrate",
            table,
            "--robot",
            arm.urdf,
            "--hand",
            arm.hand,
        )
        figures |= {"seconds": _seconds(*command, "--out", out)} | millimetres(arm, out, MANY, seed)
        yield arm.name, "timed armscout", seed, figures

        write_table(
            table, Urdf(arm.urdf, arm.hand), angles, {f"{name}1": own for name, own in others.items()}
        )
        scored, result = arm.split(MANY, seed)[1], folder / "figaroh.npz"
        np.save(folder / "scored.npy", scored[:, :6])
        seconds = _seconds(figaroh, script, arm.urdf, table, result, folder / "scored.npy")
        stored = np.load(result)
        error = np.linalg.norm(stored["points"] - scored[:, 6:9], axis=1).mean()
        figures = {"fit_seconds": round(float(stored["seconds"]), 2)}
        figures["seconds"] = round(seconds - float(stored["scoring_seconds"]), 2)
        yield arm.name, "timed figaroh", seed, figures | {"error_mm": round(1000 * error, 3)}


def _seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return round(time.perf_counter() - started, 2)


def main() -> None:
    parser = new_parser(__doc__)
    add_groups(parser, ["accuracy", "offsets", "speed"])
    for name in ("sockets", "tracker", "ur10"):
        parser.add_argument(f"--{name}", type=Path, required=True, metavar="DIR")
    parser.add_argument("--figaroh", type=Path, metavar="PYTHON")
    arguments = parser.parse_args()
    groups, source = arguments.groups or ["accuracy", "offsets", "speed"], origin()
    if "speed" in groups and not arguments.figaroh:
        parser.error("speed needs --figaroh")
    ur10 = TrackedArm(
        arguments.tracker / "Series_C" / "measurements_random_poses.csv",
        arguments.ur10 / "models" / "ur_description" / "urdf" / "ur10_robot.urdf",
    )
    arms, others = (
        [SocketArm(arguments.sockets, name, *own) for name, own in each.items()]
        for each in (SOCKET_ARMS, DEVELOPMENT_ARMS)
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        outcomes = {
            "accuracy": (each for arm in (*arms, ur10, *others) for each in accuracy(arm, folder)),
            "offsets": (each for arm in (*arms, ur10) for each in offsets(arm, folder)),
            "speed": speed(ur10, folder, arguments.figaroh),
        }
        measured = [each for group in groups for each in outcomes[group]]
    fields = [dict(zip(KEY_COLUMNS, key, strict=True)) | own | source for *key, own in measured]
    methods = {row["method"] for row in fields}
    fields += [row for row in stored_rows(TABLE) if row["method"] not in methods]
    columns = list(dict.fromkeys(column for row in fields for column in row))
    rows = [{key: "" if row.get(key) is None else str(row[key]) for key in columns} for row in fields]
    store_rows(TABLE, rows)
    print("\n".join(summary(TABLE, [row for row in rows if row["method"] in methods])))


if __name__ == "__main__":
    main()
