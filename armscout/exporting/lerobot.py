"""Encoder offsets as a LeRobot calibration file, from the one with which they were measured."""

import json
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from armscout.recordings.dataset.units import TICK, TICKS
from armscout_core.arrays import Array
from armscout_core.errors import InputError, unknown_choice

FLAG = "--lerobot-calibration"
HOMING_SIGNS = {"feetech": -1, "dynamixel": 1}  # with which a servo adds its homing offset to its reading
MOST_HOMING = 2047  # ticks that a Feetech servo can store, either way
MAX_BYTES = 2**20


class MotorCalibration(BaseModel):
    """One motor of the file, in ticks."""

    model_config = ConfigDict(extra="allow", strict=True)

    id: int
    drive_mode: int
    homing_offset: int
    range_min: int
    range_max: int


class LerobotCalibration:
    """An arm's file. `names` has, for each of its n joints, the names that the motor may have."""

    def __init__(self, path: Path, names: Sequence[Sequence[str]], out: Path, servos: str | None) -> None:
        if out.suffix.lower() != ".json":
            raise InputError(f"--out: with {FLAG} it is the new calibration, so name it {out.stem}.json")
        self._motors = motors = _read(path)
        if out.exists() and out.samefile(path):
            raise InputError(f"--out would replace {path}, which is the only way back; choose another name")
        self._names = [next((name for name in own if name in motors), own[0]) for own in names]
        for name in (name for name in self._names if name not in motors):
            raise InputError(f"{path} has no motor for the joint {name}, only {', '.join(motors)}")
        self._servos = servos or self._usual_servos(path)
        if self._servos not in HOMING_SIGNS:
            raise InputError(f"--servos: {unknown_choice('kind', servos, HOMING_SIGNS)}")

    def corrected(self, offsets: Array) -> tuple[bytes, dict[str, Any]]:
        """The new file, and its fields for `--json`. `offsets` (n,) are the true less the reported rad."""
        motors = {name: motor.model_dump() for name, motor in self._motors.items()}
        ticks = dict(
            zip(self._names, np.rint(np.nan_to_num(offsets) / TICK).astype(int).tolist(), strict=True)
        )
        for name, change in ticks.items():
            # The range stays, so that -100 to 100 keeps its scale and moves as the degrees do.
            homing = motors[name]["homing_offset"] + HOMING_SIGNS[self._servos] * change
            if self._servos == "feetech" and abs(homing) > MOST_HOMING:  # a turn more or less reads the same
                homing = max((homing + TICKS // 2) % TICKS - TICKS // 2, -MOST_HOMING)
            motors[name]["homing_offset"] = homing
        fields = {"servos": self._servos, "offsets_rad": {name: each * TICK for name, each in ticks.items()}}
        return (json.dumps(motors, indent=4) + "\n").encode(), fields

    def _usual_servos(self, path: Path) -> str:
        """LeRobot's arms on Dynamixel servos are the Koch and the OMX, whose bases have no ends."""
        base = self._motors[self._names[0]]
        if base.range_max - base.range_min < TICKS - 1:
            return "feetech"
        raise InputError(
            f"in {path}, {self._names[0]} has a whole turn, as on a Koch or an OMX, whose offsets have "
            "the other sign. Add --servos dynamixel for those, or --servos feetech for an SO-100 or SO-101"
        )


def open_calibration(
    path: str | PathLike[str] | None, names: Sequence[Sequence[str]], out: Path, servos: str | None
) -> LerobotCalibration | None:
    """From the flags, if they ask for one."""
    if servos and path is None:
        raise InputError(f"--servos needs {FLAG}")
    return None if path is None else LerobotCalibration(Path(path), names, out, servos)


def calibration_lines(result: dict[str, Any]) -> list[str]:
    """What to tell of a file that was written."""
    changes = ", ".join(f"{name} {math.degrees(each):+.1f}°" for name, each in result["offsets_rad"].items())
    file, servos = Path(result["calibration"]), result["servos"].capitalize()
    return [
        f"Wrote {file}, for {servos} servos. It changes the angles: {changes}.",
        f"To load it, put it beside the old file, rest the arm, run lerobot-calibrate with "
        f"--robot.id={file.stem}, and press Enter.",
        "It holds only the encoders' offsets. Earlier models, runs and policies expect the old angles.",
    ]


def _read(path: Path) -> dict[str, MotorCalibration]:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError(f"{FLAG}: {path} is no file of up to 1 MiB")
    try:
        return TypeAdapter(dict[str, MotorCalibration]).validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        why = ": ".join([*map(str, problem["loc"]), problem["msg"]])
        raise InputError(f"{path} is no calibration file of LeRobot 0.3 or later: {why}") from error
