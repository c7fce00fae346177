"""The picture of a run that has relearned its arm."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from armscout.reports.colours import BLUE, CALIBRATED, GREY, NOMINAL, ORANGE
from armscout.reports.figures import count_across, save_figure, share_upwards
from armscout.reports.runs import recovery, results
from armscout.reports.runs.plots import draw_targets
from armscout.reports.runs.reach_plots import draw_reach
from armscout.training.rollouts import Scores
from armscout_core.arrays import Array
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_motion.reach_map import ReachMap
from emuq_node.scout.agent import Scout

LINE_WIDTH, MOST_LINES = 58, 19  # of the diagnosis, in characters and lines
LEAST_ERROR = 0.1  # mm, where the logarithmic axes start


def draw_recovery(path: Path, run: Run, scores: Scores | None = None, reach: ReachMap | None = None) -> Path:
    scout, task = run.agent, run.arm_task
    assert isinstance(scout, Scout)
    heights = [8.2 if scores else 4.2, *([3.0] if reach else [])]
    figure = Figure(figsize=(10.8, sum(heights)), layout="constrained")
    figure.suptitle(results.title(results.about(run.config)))
    upper, *lower = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    if reach:
        draw_reach(lower[0], reach, task.arm.profile.safety.table_height)
    panels = upper.subplots(2 if scores else 1, 2, squeeze=False)
    _draw_diagnosis(panels[0, 0], recovery.diagnosis_lines(recovery.diagnosis_fields(run)))
    _draw_measurements(panels[0, 1], *scout.controller.calibrator.hand_misfits())
    if scores:
        _draw_errors(panels[1, 0], scores, run.config.agent, task.tolerance)
        draw_targets(panels[1, 1], task, scores.own)
    return save_figure(path, figure, 110)


def _draw_diagnosis(axes: Axes, sections: dict[str, list[str]]) -> None:
    rows: list[tuple[str, str]] = []  # the text, and its weight
    for heading, lines in sections.items():
        wrapped = "\n".join(fill(f"• {line}", LINE_WIDTH, subsequent_indent="  ") for line in lines)
        rows += [(heading, "bold"), *((row, "normal") for row in wrapped.split("\n")), ("", "normal")]
    pitch = 1 / max(len(rows), MOST_LINES)
    for index, (text, weight) in enumerate(rows):
        axes.text(0, 1 - index * pitch, text, weight=weight, va="top", size=10 * MOST_LINES * pitch)
    axes.set_axis_off()


def _draw_measurements(axes: Axes, nominal: Array, calibrated: Array) -> None:
    numbers = np.arange(len(calibrated)) + 1
    for errors, label, colour in (nominal, *NOMINAL), (calibrated, *CALIBRATED):
        axes.plot(
            numbers, np.maximum(1000 * errors, LEAST_ERROR), "o", markersize=4, color=colour, label=label
        )
    axes.set(title="Where the hand was found in practice", xlabel="measurement", yscale="log")
    axes.set(ylabel="distance from the model's hand (mm)", ylim=(0.8 * LEAST_ERROR, 2000))
    count_across(axes)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, ncols=2, loc="upper center")


def _draw_errors(axes: Axes, scores: Scores, agent: str, tolerance: float) -> None:
    curves: list[tuple[Sequence[EpisodeRecord], str, str]] = [
        (scores.own, agent, BLUE),
        (scores.baseline, "Jacobian controller", ORANGE),
        (scores.chance, "random actions", GREY),
    ]
    for records, label, colour in curves:
        errors = [max(1000 * (record.error_m or 0), LEAST_ERROR) for record in records]
        axes.ecdf(errors, color=colour, label=f"{label}: {np.mean([each.success for each in records]):.0%}")
    axes.axvline(1000 * tolerance, color="black", linestyle=":", linewidth=1)
    axes.set(title=f"{len(scores.own)} unseen targets", xscale="log")
    axes.set(xlabel="distance of the true hand from the target (mm)", ylabel="targets within that distance")
    axes.xaxis.set_major_formatter("{x:g}")
    share_upwards(axes)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)
