"""A replay's result as a page."""

from collections.abc import Iterator
from typing import Any

from armscout.analysis.regression import Regression
from armscout.analysis.result import Figures
from armscout.recordings.recording import Recording
from armscout.reports.colours import CALIBRATED, NOMINAL
from armscout.reports.pages.opening import Comparison, Step
from armscout.reports.pages.page import render
from armscout.reports.replay.plots import plots, views
from armscout.reports.replay.summary import NOT_GIVEN, findings, replay_report, summary
from armscout.reports.replay.verdict import is_tolerated
from armscout.reports.report import counted
from armscout.reports.verdict import found_faults
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_calibration.recorded.comparison import GEOMETRIC

TORQUE_MODELS = {"model": NOMINAL[0], "model_with_offset": "with constant offsets", "fitted": "fitted model"}


def page(
    result: Figures,
    recording: Recording,
    compared: Regression | None,
    calibration: RecordedCalibration | None,
) -> str:
    rows = summary(result)
    missing = {
        label: [first.removeprefix(NOT_GIVEN)]
        for label, (first, *_) in rows.items()
        if first.startswith(NOT_GIVEN)
    }
    return render(
        "replay/report.html",
        replay_report(result),
        result,
        _comparisons(result),
        _steps(result),
        plots(result, recording, compared, calibration),
        findings=findings(result),
        summary={label: lines for label, lines in rows.items() if label not in missing},
        missing=missing,
        views=views(result, recording),
        whole=(0.0, result["joint_states"]["duration_s"]),
        **_tables(result, recording),
    )


def _comparisons(result: Figures) -> Iterator[Comparison]:
    if hand := result["hand"]:
        errors = {NOMINAL[0]: hand["model_error_m"], CALIBRATED[0]: hand["corrected_error_m"]}
        basis = f"the median over the {counted(hand['poses'], 'configuration')} that were fitted"
        yield Comparison("The hand's error", basis, errors)
    unfitted = "RMS from {tested_from_s:.0f} s on, which was not fitted"
    if "missing" not in (efforts := result["efforts"]):
        errors = {label: efforts["errors_nm"][key] for key, label in TORQUE_MODELS.items()}
        yield Comparison("The torques' error", unfitted.format_map(efforts), errors, "{:.2f} N·m".format)
    if "missing" not in (match := result["matched_simulator"]):
        errors = {NOMINAL[0]: match["drift_before_rad"], "matched simulator": match["drift_after_rad"]}
        title = "The simulator's drift in 1 s"
        yield Comparison(title, unfitted.format_map(match), errors, "{:.4f} rad".format)


def _steps(result: Figures) -> Iterator[Step]:
    if result["verdict"]["safe"]["answer"] in ("no", "partly"):
        yield Step("before the arm runs again, find out why it passed a limit or was stopped")
    if result["joint_states"]["too_slow"]:
        yield Step("make the joint states faster and steadier, before armscout drives this arm")
    if result["robot"] is None:
        yield Step("give the arm's URDF or profile with --robot", "without a model, no fault can be found")
    if any(fault.kind in GEOMETRIC for fault in found_faults(result)):
        yield Step("to correct the model for the arm as it is, give this recording to armscout calibrate")
    if result["verdict"]["well"]["answer"] in ("yes", "partly"):
        yield Step(
            "keep this recording, and give it to a later replay as --baseline", "that shows smaller changes"
        )


def _tables(result: Figures, recording: Recording) -> dict[str, Any]:
    """The rows that the result does not have as they are shown."""
    states, audit, match, drift = (
        result[key] for key in ("joint_states", "audit", "matched_simulator", "drift")
    )
    rates = [states | {"topic": states["topic"] or "joint states"}]
    rates += [audit[name] | {"topic": name} for name in ("torque_request", "torque_applied") if audit[name]]
    tables: dict[str, Any] = {
        "rates": rates,
        "delays": [ms | {"name": name.replace("_", " ")} for name, ms in audit["delays_ms"].items() if ms],
        "margins": sorted(
            (row | {"is_bad": not is_tolerated(row)} for row in result["limits"].get("closest", [])),
            key=lambda row: row["limit"],
        ),
        "topics": [
            {"name": name, "type": kind, "count": count}
            for name, kind, count in recording.source.message_counts
        ],
    }
    if "missing" not in match:
        tables["matched"] = [
            match["dynamics"]["joints"].get(before["joint"], {})
            | {"joint": before["joint"], "before": before["error"][-1], "after": after["error"][-1]}
            for before, after in zip(match["before"]["joints"], match["after"]["joints"], strict=True)
        ]
    if "missing" not in drift:
        tables["drifts"] = {"Joint": [row["joint"] for row in drift["joints"]]} | {
            f"After {horizon:g} s": [
                f"{row['error'][index]:.4f} ({row['motion'][index]:.3f})" for row in drift["joints"]
            ]
            for index, horizon in enumerate(drift["horizons_s"])
        }
    return tables
