"""`armscout replay` on public logs of real arms' torques, as they are and with faults added.

    python -m benchmarks.real_dynamics --ur10e DIR --panda DIR --sockets DIR --figaroh DIR --jaco DIR [GROUP]

The folders are checkouts, and no part of this repository:

    --ur10e    github.com/shamilmamedov/dynamic_calibration at 11af40e (Mamedov and Mikhel, 2020)
    --panda    github.com/marcocognetti/FrankaEmikaPandaDynModel at 24d85ce (Gaz et al., RA-L 2019)
    --sockets  github.com/platonics-delft/kinematics_calibration at 05a05ab, for a Panda's URDF without masses
    --figaroh  github.com/thanhndv212/figaroh-examples at c0b5c7f, for a Stäubli TX40 and a TIAGo
    --jaco     github.com/sahandrez/aml_robot_cutting_dataset at 8b85c35a (arXiv:2007.11167)

`prediction` gives the RMS error in N·m over all joints, on torques that were not fitted. The UR10e's are from
another day, while the joints move. The others' are the last 30% of their one log. `payload` compares each
loaded log with one that is not. `healthy` counts what is claimed of healthy arms, and `injected` what is
named of a fault that is added to one joint's torques. A seed numbers the logs, or the joints.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.signal import butter, filtfilt

from armscout.analysis.calibration import calibrate_recording, recover_task
from armscout.drafting.plain import open_robot
from armscout.recordings.opening import read_data, scale_efforts
from armscout.recordings.recording import Recording
from armscout_calibration.estimation.windows import Windows
from armscout_calibration.measurements.motion import Signal
from armscout_calibration.recorded.calibration import RecordedCalibration, calibrate
from armscout_calibration.recorded.comparison import compare
from benchmarks.measurement import add_groups, new_parser
from benchmarks.origin import origin
from benchmarks.process import armscout
from benchmarks.table import KEY_COLUMNS, store_rows, summary

Outcome = tuple[str, str, int, dict[str, Any]]  # a row's case, method and seed, and its figures
WITH_SPEEDS, WITHOUT_SPEEDS = "time,joints,joints.velocity,joints.effort", "time,joints,joints.effort"
PER_AMPERE = "11.98,11.98,9.84,10.75,10.7,10.7"  # N·m: the UR10e's target torques over its target currents
FITTED, ANOTHER_DAY = "20_02_19_14harm50sec", "20_01_17-ptp_10_points"
BEFORE_A_FAULT, WITH_A_FAULT = "20_02_12-50sec_12harm", "20_02_19_15harm50sec"
LOADED = {"20_02_19_14harm50secLoad": 2.805, "20_01_13-load_2600": 2.6}  # kg, as the authors state them
ALSO_LOADED = "20_02_19_15harm50secLoad", "20_01_31-load"
CUTOFF, RATE = 3, 100  # Hz
FAULTS = {
    "weak": ("gain", 0.6),
    "strong": ("gain", 1.6),
    "friction": ("friction", 1.6),
    "bias": ("torque_bias", 0.05),
}


@dataclass(frozen=True)
class Log:
    """A table, and what `replay` is told of it."""

    table: Path
    urdf: Path
    columns: str = WITH_SPEEDS
    unit: str | None = None
    hand: str | None = None

    def replay(self, *more: object) -> dict[str, Any]:
        flags = {
            "--robot": self.urdf,
            "--columns": self.columns,
            "--effort-unit": self.unit,
            "--hand": self.hand,
        }
        return armscout(
            "replay", self.table, *(each for pair in flags.items() if pair[1] for each in pair), *more
        )


@cache
def calibrated(log: Log) -> RecordedCalibration:
    """By the functions behind the command, without its other evaluations."""
    recording = read_data([log.table], _robot(log.urdf, log.hand), log.columns)
    assert isinstance(recording, Recording)
    scale_efforts(recording, log.unit)
    return calibrate_recording(recording, recover_task(recording))


@cache
def _robot(urdf: Path, hand: str | None) -> Any:
    return open_robot(str(urdf), hand)


def ur10e_logs(folder: Path) -> dict[str, Log]:
    urdf, tables = folder / "URe/urdf/ur10e.urdf", sorted(folder.glob("dataset_ur10e/*/*.csv"))
    return {table.stem.removeprefix("ur-"): Log(table, urdf, unit=PER_AMPERE) for table in tables}


def other_logs(panda: Path, sockets: Path, figaroh: Path, folder: Path) -> dict[str, Log]:
    """Their columns are put into one table each. The TX40's are the motors', and go through its gears."""

    def table(name: str, *columns: np.ndarray) -> Path:
        np.savetxt(folder / f"{name}.csv", np.column_stack(columns), "%.9g", ",")
        return folder / f"{name}.csv"

    def numbers(path: Path) -> np.ndarray:
        return np.loadtxt(path, delimiter=",", skiprows=1)

    logs = panda / "matlab/data/Exciting_Traj/Trajectory_1/rbt_log"
    seconds, *signals = (
        np.loadtxt(logs / f"exciting_traj_{name}.txt")
        for name in ("time", "positions", "velocity", "torques")
    )
    of_panda = table("panda", seconds, *(each.reshape(-1, 7) for each in signals))

    tx40, gears = figaroh / "examples/staubli_TX40", np.diag([32.0, 32, 45, -48, 45, 32])
    gears[5, 4] = 32
    angles = numbers(tx40 / "data/pos_read_data.csv") @ np.linalg.inv(gears).T + np.radians(
        [0, -90, 90, 0, 0, 0]
    )
    of_tx40 = table(
        "tx40", np.arange(len(angles)) / 5000, angles, numbers(tx40 / "data/curr_data.csv") @ gears
    )

    tiago = figaroh / "examples/tiago"
    angles, currents = (
        numbers(tiago / f"data/identification/dynamic/tiago_{name}.csv") for name in ("position", "effort")
    )
    of_tiago = table("tiago", angles[:, 0], angles[:, 2:], currents[:, 2:])
    per_ampere = "13.6,13.6,-8.7,-8.7,-20.6,-20.6,-20.6"
    return {
        "panda": Log(of_panda, sockets / "urdf/panda.urdf", hand="panda_link8"),
        "tx40": Log(of_tx40, tx40 / "urdf/tx40_mdh_modified.urdf", WITHOUT_SPEEDS),
        "tiago": Log(of_tiago, tiago / "urdf/tiago_48_schunk.urdf", WITHOUT_SPEEDS, per_ampere, "arm_7_link"),
    }


def prediction(ur10e: dict[str, Log], others: dict[str, Log]) -> Iterator[Outcome]:
    errors = ur10e[ANOTHER_DAY].replay("--baseline", ur10e[FITTED].table)["baseline"]["errors_nm"]
    by_sample = _error_by_sample(calibrated(ur10e[FITTED]), calibrated(ur10e[ANOTHER_DAY]))
    yield "ur10e", "model", 0, {"error_nm": errors["model"]}
    yield "ur10e", "armscout", 0, {"error_nm": errors["baseline"], "error_by_sample_nm": by_sample}
    for name, log in others.items():
        errors = log.replay()["efforts"]["errors_nm"]
        yield name, "model", 0, {"error_nm": errors["model"]}
        yield name, "armscout", 0, {"error_nm": errors["fitted"]}


def _error_by_sample(fitted: RecordedCalibration, tested: RecordedCalibration) -> float:
    """The command averages over windows. This is the literature's way: each sample, low-pass filtered."""
    fit, motion = fitted.efforts, tested.motion
    assert fit and motion.efforts
    seconds = np.arange(0, motion.angles.seconds[-1], 1 / RATE)
    signals = motion.angles, Signal(motion.angles.seconds, motion.velocities), motion.efforts
    angles, speeds, torques = (
        filtfilt(*butter(4, CUTOFF, fs=RATE), each.at(seconds), axis=0) for each in signals
    )
    pairs, mean = np.arange(len(seconds) - 1)[:, None] + [0, 1], fit.posterior.mean
    windows = Windows.of(fitted.calibrator.model.chain, seconds[pairs], angles[pairs], speeds[pairs])
    misses = torques[pairs].mean(axis=1) - fit.terms.rows(windows, 0.0, mean) @ mean
    return float(np.sqrt(np.mean(misses[windows.is_sliding] ** 2)))


def payload(ur10e: dict[str, Log]) -> Iterator[Outcome]:
    for name, mass in LOADED.items():
        for words, unit in ("in N·m", PER_AMPERE), ("in A", None):
            result = replace(ur10e[name], unit=unit).replay("--baseline", ur10e[FITTED].table)
            for how, claims in (
                ("with a baseline", result["baseline"]["changes"]),
                ("alone", result["diagnosis"]),
            ):
                found = next((each["size"] for each in claims if each["kind"] == "payload"), None)
                figures = {
                    "true_kg": mass,
                    "found_kg": found,
                    "other_faults": len(claims) - (found is not None),
                }
                yield name, f"{words}, {how}", 0, figures


def healthy(ur10e: dict[str, Log], others: dict[str, Log], jaco: Path) -> Iterator[Outcome]:
    def claims(calibration: RecordedCalibration) -> dict[str, int]:
        return {
            "faults": len(calibration.diagnosis.faults),
            "joints_judged": int(calibration.is_judged.sum()),
        }

    logs = [log for name, log in ur10e.items() if name not in (*LOADED, *ALSO_LOADED)]
    for seed, log in enumerate(logs):
        yield "ur10e", "in N·m, alone", seed, claims(calibrated(log))
        yield "ur10e", "in A, alone", seed, claims(calibrated(replace(log, unit=None)))
        if log != ur10e[FITTED]:
            changes = compare(calibrated(log), calibrated(ur10e[FITTED])).changes
            yield "ur10e", "in N·m, with a baseline", seed, claims(calibrated(log)) | {"faults": len(changes)}
    for name, log in others.items():
        yield name, "in N·m, alone", 0, claims(calibrated(log))
    yield "tiago", "in A, alone", 0, claims(calibrated(replace(others["tiago"], unit=None)))
    for seed, bag in enumerate(sorted(jaco.glob("robot_data/*/*.bag"))):
        recording = read_data([bag], None)
        assert isinstance(recording, Recording)
        yield "jaco", "in N·m, alone", seed, claims(calibrate_recording(recording, recover_task(recording)))


def injected(ur10e: dict[str, Log]) -> Iterator[Outcome]:
    """The baseline is a week older. The added friction is dry, and a bias is a share of the peak torque."""
    before, healthy = calibrated(ur10e[BEFORE_A_FAULT]), calibrated(ur10e[WITH_A_FAULT])
    motion, peaks = healthy.motion, healthy.task.arm.peak_torque
    assert motion.efforts and healthy.efforts
    for (name, (kind, size)), joint in product(FAULTS.items(), range(len(peaks))):
        size, torques = size * (peaks[joint] if kind == "torque_bias" else 1), motion.efforts.values.copy()
        if kind == "gain":
            torques[:, joint] /= size
        elif kind == "friction":
            torques[:, joint] += (
                (size - 1) * healthy.efforts.friction[joint] * np.tanh(motion.velocities[:, joint] / 0.01)
            )
        else:
            torques[:, joint] -= size
        faulty = calibrate(healthy.task, replace(motion, efforts=Signal(motion.efforts.seconds, torques)))
        changes = compare(faulty, before).changes
        found = next((each.size for each in changes if (each.kind, each.joint) == (kind, joint + 1)), None)
        figures = {"named": int(found is not None), "true_size": size, "found_size": found}
        figures["joint_named"] = int(any(each.joint == joint + 1 for each in changes))
        yield (
            name,
            "with a baseline",
            joint,
            figures | {"other_faults": sum(each.joint != joint + 1 for each in changes)},
        )


def _text(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def main() -> None:
    parser, names = new_parser(__doc__), ["prediction", "payload", "healthy", "injected"]
    add_groups(parser, names)
    for name in ("ur10e", "panda", "sockets", "figaroh", "jaco"):
        parser.add_argument(f"--{name}", type=Path, required=True, metavar="DIR")
    given, source = parser.parse_args(), origin()
    with TemporaryDirectory() as folder:
        ur10e, others = (
            ur10e_logs(given.ur10e),
            other_logs(given.panda, given.sockets, given.figaroh, Path(folder)),
        )
        outcomes = {
            "prediction": prediction(ur10e, others),
            "payload": payload(ur10e),
            "healthy": healthy(ur10e, others, given.jaco),
            "injected": injected(ur10e),
        }
        for group in given.groups or names:
            fields = [
                dict(zip(KEY_COLUMNS, key, strict=True)) | own | source for *key, own in outcomes[group]
            ]
            columns = list(dict.fromkeys(column for row in fields for column in row))
            rows = [{column: _text(row.get(column)) for column in columns} for row in fields]
            store_rows(f"real-dynamics-{group}", rows)
            print("\n".join(summary(f"real-dynamics-{group}", rows)))


if __name__ == "__main__":
    main()
