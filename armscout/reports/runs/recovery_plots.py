"""The report of a run that has relearned its arm, for the demo."""

from pathlib import Path

from armscout.reports.runs.outcome import Outcome
from armscout.reports.runs.page import write_report
from armscout.training.rollouts import Scores
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder


def draw_recovery(path: Path, run: Run, scores: Scores) -> Path:
    return Path(write_report(RunFolder(path.parent), Outcome.of(run, [], scores), path)["plot"])
