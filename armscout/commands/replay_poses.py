"""`armscout replay` of separate poses, which show the arm's geometry and nothing of its motion."""

from pathlib import Path

from armscout.analysis.result import Figures
from armscout.commands.calibrate import fitted
from armscout.recordings.table.table import Table
from armscout.reports.calibration.files import report_files
from armscout.reports.replay.files import ALL_FILES, PAGE_FILE, RESIDUALS_FILE
from armscout.reports.saving import replace_report
from armscout.reports.verdict import answer, is_well
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError, warn

NO_MOTION = "separate poses show no motion"
OF_A_MOTION = (
    "joint_states",
    "audit",
    "baseline",
    "efforts",
    "matched_simulator",
    "limits",
    "regression",
    "drift",
    "estimate",
)


def replay_poses(
    table: Table,
    profile: RobotProfile,
    socket_distance: float | None,
    out: Path | None,
    *,
    may_choose_hand: bool,
) -> Figures:
    [path] = table.paths
    if out and any((out / name).exists() and path.samefile(out / name) for name in ALL_FILES):
        raise InputError(f"--out would replace {path}, which is an input; choose another folder")
    geometry = fitted(table, profile, socket_distance, may_choose_hand=may_choose_hand)
    found, unknown = geometry.figures(), answer("unknown", NO_MOTION)
    found["verdict"] = {"well": is_well(found, "its geometry"), "task": unknown, "safe": unknown}
    result: Figures = {"bag": str(path), "policy": None, "runs": [], "report": None} | found
    result |= {part: {"missing": NO_MOTION} for part in OF_A_MOTION}
    warn(found["warnings"])
    if out:
        texts = report_files(found | {"data": [str(path)]}, geometry)
        files = dict(zip((PAGE_FILE, RESIDUALS_FILE), texts, strict=True))
        replace_report(out, files, outdated=ALL_FILES - files.keys())
        result["report"] = str(out / PAGE_FILE)
    return result
