"""A replay's result as one HTML file that needs nothing else, with its tables and its fitted simulator."""

import base64
import csv
import hashlib
from importlib.resources import files as package_files
from io import StringIO
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from armscout.bags.recording import Recording
from armscout.replay.folder import EPISODES_FILE, EVENTS_FILE, PAGE_FILE, replace_report
from armscout.replay.local_paths import with_bare_names, without_paths
from armscout.replay.matching import DYNAMICS_FILE, FAULTS_FILE, Match
from armscout.replay.page.plots import plots, views
from armscout.replay.regression import Regression
from armscout.replay.summary import findings, summary, title
from armscout.replay.verdict import QUESTIONS, word_for
from armscout_calibration.recorded.examination import Examination
from armscout_core.errors import printable

PAGE = "armscout.replay.page"
MAX_ROWS = 500  # of a table in the page
EPISODE_COLUMNS = ("phase", "episode", "start_s", "steps", "success", "reported_success", "time_to_goal_s")


def write_report(
    out: Path,
    result: dict[str, Any],
    recording: Recording,
    compared: Regression | None,
    exam: Examination | None = None,
    match: Match | None = None,
) -> Path:
    episodes = [
        [*(each[key] for key in EPISODE_COLUMNS), *each["goal"]] for each in result["audit"]["episodes"]
    ]
    events = [[float(recording.seconds(e.stamp)), e.name, e.is_problem, e.message] for e in recording.events]
    events, result = without_paths([events, with_bare_names(result)], recording)
    files = {
        EPISODES_FILE: _csv([[*EPISODE_COLUMNS, "goal_x", "goal_y", "goal_z"], *episodes]),
        EVENTS_FILE: _csv([["time_s", "event", "problem", "message"], *events]),
        PAGE_FILE: _page(result, recording, compared, exam),
    } | (match.files() if match else {})
    replace_report(out, files, outdated={DYNAMICS_FILE, FAULTS_FILE} - files.keys())
    return out / PAGE_FILE


def _page(
    result: dict[str, Any], recording: Recording, compared: Regression | None, exam: Examination | None
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(PAGE, ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    script = f"{get_plotlyjs()};\n{(package_files(PAGE) / 'report.js').read_text(encoding='utf-8')}"
    return environment.get_template("report.html").render(
        result,
        title=title(result),
        questions=QUESTIONS,
        word_for=word_for,
        findings=findings(result),
        summary=summary(result),
        other_faults=[str(fault) for fault in exam.diagnosis.faults if not fault.joint] if exam else [],
        # This JSON has every <, > and / escaped, so no name can end its element.
        plots={name: figure.to_json() for name, figure in plots(result, recording, compared, exam)},
        views=views(result, recording),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        topics=sorted(recording.counts.items()),
        max_rows=MAX_ROWS,
    )


def _csv(rows: list[list[Any]]) -> str:
    csv.writer(text := StringIO()).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
