"""A run's outcome as a page, and that page's pictures as one PNG."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from armscout.analysis.result import Figures
from armscout.reports.colours import CALIBRATED, NOMINAL
from armscout.reports.figures import Panel, picture, tiled
from armscout.reports.pages.local_paths import without_paths
from armscout.reports.pages.opening import Comparison, Step
from armscout.reports.pages.page import render
from armscout.reports.report import Report, counted
from armscout.reports.runs import plots, results
from armscout.reports.runs.outcome import Outcome
from armscout.reports.runs.recovery import median_error
from armscout.reports.saving import save_aside
from armscout.reports.verdict import answers
from armscout_core.description.urdf import is_urdf
from armscout_core.learning.episode import EpisodeRecord, UpdateRecord
from armscout_core.learning.run_folder import RunFolder

ENOUGH_TARGETS = 100
ENDS = 4  # the first and the last quarter of training are compared
PERCENT, NUMBER = "{:.0%}".format, "{:.4g}".format


def write_report(
    folder: RunFolder, outcome: Outcome, plot: Path, more: Mapping[str, Sequence[Panel]] | None = None
) -> Figures:
    """Returns the verdict, and where the files went. `more` has further panels, by their headings."""
    panels = {f"On {outcome.task.trial}s": plots.score_panels(outcome.task, outcome.scores)} | _learning(
        outcome
    )
    pictures = {title: list(map(picture, own)) for title, own in {**panels, **(more or {})}.items()}
    found = results.about(outcome.config) | outcome.diagnosis
    found |= {"verdict": outcome.verdict(), "warnings": list(outcome.warnings)}
    result = without_paths(found, [], {})
    report = Report(results.title(result), _in_brief(outcome), answers(result))
    page = render(
        "runs/report.html", report, result, _comparisons(outcome), _steps(outcome), pictures=pictures
    )
    sheet = tiled([each for own in pictures.values() for each in own])
    places = save_aside({plot: sheet, folder.report: page.encode(errors="replace")})
    return {"verdict": found["verdict"], "plot": str(places[plot]), "report": str(places[folder.report])}


def _learning(outcome: Outcome) -> dict[str, list[Panel]]:
    if not outcome.calibrator:
        return {"Training": plots.training_panels(outcome.task, outcome.training)}
    nominal, calibrated = outcome.calibrator.hand_misfits()
    draw = partial(plots.draw_measurements, nominal=nominal, calibrated=calibrated)
    return {"The practice": [draw] if len(nominal) else []}


def _in_brief(outcome: Outcome) -> dict[str, list[str]]:
    rows = {"Robot": [arm.arm.profile.name]} if (arm := outcome.task.on_arm) else {}
    if outcome.calibrator:
        return rows | results.practice_rows(outcome.diagnosis)
    episodes, steps = _totals(outcome)
    if not steps:
        return rows
    lines = {"Trained": f"{counted(episodes, 'episode')}, {counted(steps, 'step')}"}
    return rows | {
        label: [line] for label, line in results.with_missing_reward(lines, outcome.missing_reward).items()
    }


def _totals(outcome: Outcome) -> tuple[int, int]:
    """The episodes and the steps of the training that the folder records."""
    training = outcome.training
    if training and isinstance(last := training[-1], UpdateRecord):
        return last.episode, last.steps
    return len(training), sum(record.steps for record in training)


def _comparisons(outcome: Outcome) -> Iterator[Comparison]:
    if (scores := outcome.scores) and (other := scores.baseline or scores.chance):
        label = "Jacobian controller" if scores.baseline else "random actions"
        sides = {label: other, "scout" if scores.baseline else "agent": scores.own}
        basis = f"on {counted(len(other), outcome.task.trial)}, in simulation"
        if outcome.task.goal_test:
            rates = {name: float(np.mean([each.success for each in own])) for name, own in sides.items()}
            yield Comparison("Targets reached", basis, rates, PERCENT, full=1)
        errors = {name: error for name, own in sides.items() if (error := median_error(own)) is not None}
        if len(errors) == len(sides):
            yield Comparison("The median distance from the target", basis, errors)
    elif not outcome.calibrator:
        yield from _over_training(outcome)
    if outcome.calibrator and len((misfits := outcome.calibrator.hand_misfits())[0]):
        errors = dict(zip((NOMINAL[0], CALIBRATED[0]), np.median(misfits, axis=1).tolist(), strict=True))
        basis = f"the median over the {counted(len(misfits[0]), 'measurement')} that were fitted"
        yield Comparison("The hand's error", basis, errors)


def _over_training(outcome: Outcome) -> Iterator[Comparison]:
    has_goal = outcome.task.goal_test is not None
    figures = (
        (record.success if has_goal else record.total_reward)
        if isinstance(record, EpisodeRecord)
        else (record.success_rate if has_goal else record.mean_return)
        for record in outcome.training
    )
    known = [each for each in figures if each is not None]
    if count := len(known) // ENDS:
        ends = {
            "first quarter": float(np.mean(known[:count])),
            "last quarter": float(np.mean(known[-count:])),
        }
        title, worded = (
            ("Goals reached in training", PERCENT) if has_goal else ("The return in training", NUMBER)
        )
        yield Comparison(title, "with exploration on, so this is no score", ends, worded, full=has_goal)


def _steps(outcome: Outcome) -> Iterator[Step]:
    """The page names none of the user's folders, so its commands say RUN."""
    run = results.opening_words("RUN", results.about(outcome.config))
    scored = outcome.scores.own if outcome.scores else []
    if outcome.diagnosis.get("diagnosis_problem"):
        yield Step("practise again, for longer than before, or with a better hand signal")
        return
    if len(scored) < ENOUGH_TARGETS and not outcome.why_unscored:
        if outcome.task.on_arm:
            command = f"armscout report {run} --targets {ENOUGH_TARGETS}"
        else:
            command = f"armscout eval {run}"
        yield Step(f"score it on {ENOUGH_TARGETS} episodes, beside chance", command=command)
    if outcome.task.on_arm and not outcome.why_unscored:
        yield Step("watch it", command=f"armscout view {run} --before --video arm.gif")
    if outcome.calibrator and (cell := outcome.task.on_arm):
        suffix = "urdf" if is_urdf(cell.arm.profile.model.file) else "xml"
        yield Step(
            "give the calibrated model to a planner",
            "after a repair, practise again" * bool(outcome.diagnosis["diagnosis"]),
            f"armscout export RUN --out calibrated.{suffix}",
        )
    elif outcome.config.reward_topic:
        yield from [Step("explore for longer, or make the goal easier to find")] * bool(
            outcome.missing_reward
        )
    elif outcome.training and not (scored and all(record.success for record in scored)):
        episodes, steps = _totals(outcome)
        budget = f"--steps {2 * steps}" if outcome.config.steps else f"--episodes {2 * episodes}"
        command = f"armscout train --resume {budget} --out {run}"
        if outcome.missing_reward:
            yield Step("explore for longer, or make the goal easier to find", command=command)
        else:
            yield Step("if it was still improving, train twice as long", command=command)
