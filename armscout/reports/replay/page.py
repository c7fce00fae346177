"""A replay's result as one HTML file that needs nothing else."""

import base64
import hashlib
from importlib.resources import files as package_files

import jinja2
from plotly.offline import get_plotlyjs

from armscout.analysis.regression import Regression
from armscout.analysis.result import Figures
from armscout.recordings.recording import Recording
from armscout.reports.replay.plots import plots, views
from armscout.reports.replay.summary import findings, replay_report, summary
from armscout_calibration.recorded.calibration import RecordedCalibration

PAGE = "armscout.reports.replay"
MAX_ROWS = 500  # of a table in the page


def page(
    result: Figures,
    recording: Recording,
    compared: Regression | None,
    calibration: RecordedCalibration | None,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(PAGE, ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    script = f"{get_plotlyjs()};\n{(package_files(PAGE) / 'report.js').read_text(encoding='utf-8')}"
    return environment.get_template("report.html").render(
        result,
        report=replay_report(result),
        findings=findings(result),
        summary=summary(result),
        other_faults=[str(fault) for fault in calibration.diagnosis.faults if not fault.joint]
        if calibration
        else [],
        # This JSON has every <, > and / escaped, so no name can end its element.
        plots={name: figure.to_json() for name, figure in plots(result, recording, compared, calibration)},
        views=views(result, recording),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        topics=recording.source.message_counts,
        max_rows=MAX_ROWS,
    )
