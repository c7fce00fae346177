"""A replay's result as a page."""

from armscout.analysis.regression import Regression
from armscout.analysis.result import Figures
from armscout.recordings.recording import Recording
from armscout.reports.pages.page import render
from armscout.reports.replay.plots import plots, views
from armscout.reports.replay.summary import findings, replay_report, summary
from armscout_calibration.recorded.calibration import RecordedCalibration


def page(
    result: Figures,
    recording: Recording,
    compared: Regression | None,
    calibration: RecordedCalibration | None,
) -> str:
    faults = calibration.diagnosis.faults if calibration else []
    values = {
        "findings": findings(result),
        "summary": summary(result),
        "other_faults": [str(fault) for fault in faults if not fault.joint],
        "views": views(result, recording),
        "topics": recording.source.message_counts,
    }
    figures = plots(result, recording, compared, calibration)
    whole = 0.0, result["joint_states"]["duration_s"]
    return render("replay/report.html", replay_report(result), figures, result | values, whole)
