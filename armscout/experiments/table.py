"""An experiment's table: every cell of the paper's grid, with what was run of it."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from armscout.experiments.definition import Cell, Published
from armscout.experiments.folder import Plan, SweepFolder
from armscout.experiments.statistics import Summary, agrees, summarise
from armscout.experiments.trial import TrialOutcome

MEASURES = {
    "first_goal_episode": "episodes to the first goal",
    "first_goal_step": "steps to the first goal",
    "training_return": "return of the last 100 training episodes",
    "success_rate": "percent of evaluation episodes that succeed",
    "coverage": "cells visited",
}

FILE_KEYS = "robot", "faults", "dynamics", "self_model"  # settings that may be paths


@dataclass(frozen=True)
class Entry:
    """One cell of the table: our runs, beside the paper's figure."""

    outcomes: list[TrialOutcome]
    ours: Summary | None
    paper: Published | None
    agrees: bool | None
    is_smaller: bool

    def lines(self) -> list[str]:
        ours, paper, lines = self.ours, self.paper, ["not run"]
        if ours:
            found = "" if ours.found is None else f"{ours.found}/{ours.runs}"
            lines = [_measure(found, ours.mean, ours.std) + " †" * self.is_smaller]
            if ours.iqm is not None:
                interval = f" [{_number(ours.iqm_low)}, {_number(ours.iqm_high)}]" * (
                    ours.iqm_low is not None
                )
                lines.append(f"IQM {'≥ ' * ours.is_lower_bound}{_number(ours.iqm)}{interval}")
            if ours.failed:
                lines.append(f"{ours.failed} failed")
            unrewarded = sum(each.is_unrewarded for each in self.outcomes)
            if unrewarded and ours.found is None:  # `found` says it already
                lines.append(f"{unrewarded} never found the reward")
        if paper:
            found = "" if paper.found is None else f"{paper.found:.0%}"
            lines.append(f"paper: {_measure(found, paper.mean, paper.std)}{' ≠' * (self.agrees is False)}")
        return lines

    def fields(self) -> dict[str, Any]:
        paper = {f"paper_{key}": value for key, value in self.paper or Published()}
        ours = asdict(self.ours) if self.ours else dict.fromkeys(Summary.__annotations__) | {"runs": 0}
        return ours | {"is_smaller": self.is_smaller} | paper | {"agrees": self.agrees}


class Table:
    """A sweep's outcomes, by row and agent."""

    def __init__(self, folder: SweepFolder) -> None:
        self.folder, self.plan = folder, folder.plan()
        self.experiment = experiment = self.plan.experiment
        outcomes = defaultdict(list)
        for outcome in sorted(folder.outcomes(), key=lambda each: each.seed):
            outcomes[outcome.cell].append(outcome)
        self.entries = {cell: _entry(self.plan, cell, outcomes[cell]) for cell in experiment.cells()}
        self.agents = list(experiment.agents)

    def rows(self) -> list[list[list[str]]]:
        """The lines of each cell, with the header first."""
        corner = f"Task, {self.experiment.vary}" if self.experiment.vary else "Task"
        rows: dict[str, list[list[str]]] = {corner: [[agent] for agent in self.agents]}
        for cell, entry in self.entries.items():
            rows.setdefault(cell.row, []).append(entry.lines())
        return [[[name], *cells] for name, cells in rows.items()]

    def legend(self) -> str:
        experiment, entries = self.experiment, self.entries.values()
        counts = sorted({entry.ours.runs for entry in entries if entry.ours}) or [0]
        runs = f"{counts[0]}" + f" to {counts[-1]}" * (len(counts) > 1) + " seed" + "s" * (counts != [1])
        parts = [f"{MEASURES[experiment.measure].capitalize()}, over {runs}: the mean ± standard deviation."]
        if experiment.measure.startswith("first_goal"):
            parts.append("That covers only the runs that found the goal, which are counted before it.")
        parts.append("IQM is the interquartile mean of all runs, with its 95% bootstrap interval.")
        if any(entry.ours and entry.ours.is_lower_bound for entry in entries):
            parts.append("≥ means that it counts runs that ended without the goal.")
        if any(entry.is_smaller for entry in entries):
            changed = experiment.size(self.plan.size).settings
            also = "".join(f", {key} {_without_folders(key, value)}" for key, value in changed.items())
            parts.append(f"† is smaller than the full size of {experiment.seeds} seeds: here {runs}{also}.")
        if any(entry.agrees is False for entry in entries):
            parts.append("≠ means that our 95% interval and the paper's do not overlap.")
        return " ".join(parts)


def _without_folders(key: str, value: Any) -> Any:
    """A report is sent to others, who have no use for this machine's paths."""
    return Path(value).name if key in FILE_KEYS and isinstance(value, str) else value


def _entry(plan: Plan, cell: Cell, outcomes: list[TrialOutcome]) -> Entry:
    experiment = plan.experiment
    paper = experiment.paper.get(cell.row, {}).get(cell.agent)
    if not outcomes:
        return Entry([], None, paper, None, False)
    config = plan.configs[str(cell)]
    budget = (config["steps"] or 0) if experiment.measure == "first_goal_step" else config["episodes"]
    ours, size = summarise(outcomes, experiment.measure, budget), experiment.size(plan.size)
    is_smaller = ours.runs < experiment.seeds or bool(size.settings or size.eval_episodes)
    return Entry(outcomes, ours, paper, agrees(ours, paper, experiment.seeds) if paper else None, is_smaller)


def _measure(found: str, mean: float | None, std: float | None) -> str:
    spread = f" ± {_number(std)}" * (std is not None)
    return ": ".join(filter(None, [found, _number(mean) + spread])) or "none"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2):.3g}"
