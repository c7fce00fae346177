"""A calibration's page, and its table of residuals."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from armscout.analysis.geometry import MeasuredGeometry
from armscout.analysis.result import Figures
from armscout.reports.calibration.summary import calibration_report, geometry_rows
from armscout.reports.replay.local_paths import without_paths
from armscout.reports.saving import as_csv

ERRORS = "error_before", "error_after", "residual_x", "residual_y", "residual_z"
WORST = 10  # poses that the page lists


def report_files(result: Figures, geometry: MeasuredGeometry) -> tuple[str, str]:
    """The page and the table."""
    from armscout.reports.calibration.plots import plots  # plotly is slow to import
    from armscout.reports.pages.page import render

    names = _short_names(result["data"])
    poses = _poses(geometry, names)
    models = {result["model"]: Path(result["model"]).name} if result.get("model") else {}
    result = without_paths(result, [], names | models)
    report = calibration_report(result)
    worst = sorted(
        (pose for pose in poses if pose["error_after"] is not None), key=lambda pose: -pose["error_after"]
    )
    values = {"rows": geometry_rows(result), "worst": worst[:WORST], "model": result.get("model")}
    page = render("calibration/report.html", report, plots(geometry), result | values)
    header = [*poses[0], *geometry.profile.model_names]
    rows = [
        [*pose.values(), *angles]
        for pose, angles in zip(poses, geometry.calibration.angles.tolist(), strict=True)
    ]
    return page, as_csv([header, *rows])


def _short_names(paths: list[str]) -> dict[str, str]:
    """Only as many folders as tell them apart, since a report is sent to others."""
    whole = [Path(each).absolute() for each in paths]
    top = os.path.commonpath([each.parent for each in whole])
    return {path: str(each.relative_to(top)) for path, each in zip(paths, whole, strict=True)}


def _poses(geometry: MeasuredGeometry, names: dict[str, str]) -> list[dict[str, Any]]:
    """Lengths are in m. A motion's poses are means over moments of it, and have no line."""
    found, table, poses = geometry.calibration, geometry.table, []
    errors = np.column_stack([found.before, found.after, found.residuals]).round(9)
    for row, own in enumerate(errors.tolist()):
        pose: dict[str, Any] = {"pose": row + 1}
        if table:
            pose |= {"file": names[str(table.paths[table.files[row]])], "line": int(table.lines[row])}
        pose |= {name: None if np.isnan(value) else value for name, value in zip(ERRORS, own, strict=True)}
        poses.append(pose | {"stray": bool(found.is_stray[row])})
    return poses
