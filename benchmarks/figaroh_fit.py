"""FIGAROH's calibration of the UR10, for `benchmarks.real_geometry`. It runs in FIGAROH's own environment.

    python benchmarks/figaroh_fit.py URDF POSES.csv RESULT.npz [ANGLES.npy]

The settings are its defaults, with the base's and the marker's frames unknown. The result holds the seconds
of the fit, and with ANGLES the marker's predicted positions.
"""

import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pinocchio
import yaml
from figaroh.calibration.base_calibration import BaseCalibration
from figaroh.calibration.calibration_tools import calc_updated_fkm


def main(urdf: str, poses: str, result: str, angles: str | None = None) -> None:
    started, model = time.perf_counter(), pinocchio.buildModelFromUrdf(urdf)
    robot = SimpleNamespace(model=model, data=model.createData(), q0=pinocchio.neutral(model))
    task = {
        "enabled": True,
        "parameters": {"calibration_level": "full_params"},
        "kinematics": {"base_frame": "universe", "tool_frame": "wrist_3_link"},
        "measurements": {
            "markers": [{"name": "target", "measurable_dof": [True] * 3 + [False] * 3}],
            "poses": {"base_pose": [0.0] * 6, "tool_pose": [0.0] * 6},
        },
        "data": {"source_file": poses},
    }
    joints = {"joints": {"active_joints": list(model.names)[1:]}}
    config = Path(result).with_suffix(".yaml")
    config.write_text(
        yaml.dump({"robot": {"name": "ur10", "properties": joints}, "tasks": {"calibration": task}})
    )
    calibration = BaseCalibration(robot, str(config))
    calibration.calib_config |= {"known_baseframe": False, "known_tipframe": False}
    calibration.initialize()
    solution = calibration.solve(enable_logging=False)
    seconds, points = time.perf_counter() - started, np.zeros(0)
    if angles:
        rows = np.load(angles)
        settings = calibration.calib_config | {"NbSample": len(rows)}
        points = calc_updated_fkm(model, robot.data, solution.x, rows, settings).reshape(3, -1).T
    np.savez(result, seconds=seconds, scoring_seconds=time.perf_counter() - started - seconds, points=points)


if __name__ == "__main__":
    main(*sys.argv[1:])
