"""A calibration's page, and its table of residuals."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from armscout.analysis.geometry import MeasuredGeometry
from armscout.analysis.result import Figures
from armscout.reports.calibration.summary import calibration_report
from armscout.reports.colours import CALIBRATED, NOMINAL
from armscout.reports.pages.local_paths import without_paths
from armscout.reports.pages.opening import Comparison, Step
from armscout.reports.pages.page import render
from armscout.reports.saving import as_csv

ERRORS = "error_before", "error_after", "residual_x", "residual_y", "residual_z"
MODELS = {NOMINAL[0]: "error_before_m", CALIBRATED[0]: "error_after_m"}
IN_BRIEF = "Data", "Corrected", "Tracker", "Model"  # the terminal's other rows have sections of their own
WORST = 10  # poses that the page lists


def report_files(result: Figures, geometry: MeasuredGeometry) -> tuple[str, str]:
    """The page and the table."""
    from armscout.reports.calibration.plots import plots  # plotly is slow to import

    names = _short_names(result["data"])
    poses = _poses(geometry, names)
    models = {path: Path(path).name for key in ("model", "calibration") if (path := result.get(key))}
    result = without_paths(result, [], names | models)
    report = calibration_report(result)
    if result["diagnosis_problem"]:  # these would be read from a fit that means nothing
        result |= {key: [] for key in ("diagnosis_notes", "open_questions", "poses_to_add", "frames")}
    worst = sorted(
        (pose for pose in poses if pose["error_after"] is not None), key=lambda pose: -pose["error_after"]
    )
    page = render(
        "calibration/report.html",
        report,
        result,
        _comparisons(result),
        _steps(result),
        plots(geometry),
        spread=[result[key] | {"model": name} for name, key in MODELS.items() if result[key]],
        worst=worst[:WORST],
        summary={label: lines for label, lines in report.rows.items() if label in IN_BRIEF},
    )
    header = [*poses[0], *geometry.profile.model_names]
    rows = [
        [*pose.values(), *angles]
        for pose, angles in zip(poses, geometry.calibration.angles.tolist(), strict=True)
    ]
    return page, as_csv([header, *rows])


def _comparisons(result: Figures) -> Iterator[Comparison]:
    if all(result[key] for key in MODELS.values()):
        for title, figure in ("The mean error", "mean"), ("The largest error", "max"):
            errors = {name: result[key][figure] for name, key in MODELS.items()}
            yield Comparison(
                title, "on poses that were not fitted" + ", strays aside" * bool(result["strays"]), errors
            )


def _steps(result: Figures) -> Iterator[Step]:
    if written := result.get("model") or result.get("calibration"):
        yield Step(
            f"use {written} in place of the old file",
            "after a repair, calibrate again" * bool(result["diagnosis"]),
        )
    elif result["diagnosis_problem"]:
        yield Step("check the data, and measure again", result["diagnosis_problem"])
    elif result["refusal"]:
        yield Step("keep the nominal model", "these poses gave no better one")
    else:
        command = "armscout calibrate DATA --robot MODEL --out FILE"
        yield Step("write the calibrated model", "a replay writes none", command)
    yield from (Step(f"{each['text']}. So {each['settled_by']}") for each in result["poses_to_add"])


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
