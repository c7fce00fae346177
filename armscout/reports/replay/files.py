"""What `replay --out` writes: the page, its tables and the matched simulator."""

from pathlib import Path

import yaml

from armscout.analysis.matched_simulator import Match
from armscout.analysis.regression import Regression
from armscout.analysis.result import Figures
from armscout.recordings.recording import Recording
from armscout.reports.pages.local_paths import with_bare_names, without_paths
from armscout.reports.saving import as_csv, replace_report
from armscout_calibration.recorded.calibration import RecordedCalibration

ALWAYS_WRITTEN = PAGE_FILE, EPISODES_FILE, EVENTS_FILE = "report.html", "episodes.csv", "events.csv"
DYNAMICS_FILE, FAULTS_FILE, RESIDUALS_FILE = "fitted_dynamics.yaml", "found_faults.yaml", "residuals.csv"
ALL_FILES = {*ALWAYS_WRITTEN, DYNAMICS_FILE, FAULTS_FILE, RESIDUALS_FILE}
EPISODE_COLUMNS = ("phase", "episode", "start_s", "steps", "success", "reported_success", "time_to_goal_s")


def write_report(
    out: Path,
    result: Figures,
    recording: Recording,
    compared: Regression | None,
    calibration: RecordedCalibration | None,
    match: Match | None,
) -> Path:
    """Returns the page's path."""
    from armscout.reports.replay.page import page  # plotly is slow to import

    episodes = [
        [*(each[key] for key in EPISODE_COLUMNS), *each["goal"]] for each in result["audit"]["episodes"]
    ]
    events = [[float(recording.seconds(e.stamp)), e.name, e.is_problem, e.message] for e in recording.events]
    source = recording.source
    names = {str(source.path): source.path.name} if recording.is_table else {}
    topics = (name for name, _, _ in source.message_counts)
    events, result = without_paths([events, with_bare_names(result)], topics, names)
    files = {
        EPISODES_FILE: as_csv([[*EPISODE_COLUMNS, "goal_x", "goal_y", "goal_z"], *episodes]),
        EVENTS_FILE: as_csv([["time_s", "event", "problem", "message"], *events]),
        PAGE_FILE: page(result, recording, compared, calibration),
    } | (_simulator_files(match) if match else {})
    replace_report(out, files, outdated=ALL_FILES - files.keys())
    return out / PAGE_FILE


def _simulator_files(match: Match) -> dict[str, str]:
    faults = [fault.model_dump(mode="json", exclude_defaults=True) for fault in match.faults]
    contents = {DYNAMICS_FILE: match.dynamics.model_dump(mode="json"), FAULTS_FILE: faults}
    return {
        name: yaml.safe_dump(content, default_flow_style=None, sort_keys=False)
        for name, content in contents.items()
    }
