"""A replay's result as one HTML file that needs nothing else, and its tables as CSV."""

import base64
import csv
from io import StringIO
from pathlib import Path
from typing import Any

import jinja2

from armscout.bags.recording import Recording
from armscout.replay.figures import plots
from armscout.replay.regression import Regression
from armscout.replay.summary import summary, title
from armscout_core.config.files import write_atomically
from armscout_core.errors import printable

MAX_ROWS = 500  # of a table in the page
EPISODE_COLUMNS = ("phase", "episode", "start_s", "steps", "success", "reported_success", "time_to_goal_s")


def write_report(
    out: Path, result: dict[str, Any], recording: Recording, compared: Regression | None
) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("armscout.replay", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    images = plots(result, recording, compared)
    page = environment.get_template("report.html").render(
        result,
        title=title(result),
        summary=summary(result),
        plots={name: base64.b64encode(image).decode() for name, image in images.items()},
        topics=sorted(recording.counts.items()),
        max_rows=MAX_ROWS,
    )
    episodes = [
        [*(each[key] for key in EPISODE_COLUMNS), *each["goal"]] for each in result["audit"]["episodes"]
    ]
    events = [[float(recording.seconds(e.stamp)), e.name, e.is_problem, e.message] for e in recording.events]
    files = {
        "episodes.csv": _csv([[*EPISODE_COLUMNS, "goal_x", "goal_y", "goal_z"], *episodes]),
        "events.csv": _csv([["time_s", "event", "problem", "message"], *events]),
        "report.html": page,
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_atomically(out / name, text.encode(errors="replace"))
    return out / "report.html"


def _csv(rows: list[list[Any]]) -> str:
    csv.writer(text := StringIO()).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
