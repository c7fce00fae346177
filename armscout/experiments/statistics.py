"""One cell's figures, and whether they agree with a paper's."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from armscout.analysis.intervals import wilson_interval
from armscout.experiments.definition import Measure, Published
from armscout.experiments.trial import TrialOutcome
from armscout_core.arrays import Array

RACES = {"first_goal_episode": "episodes", "first_goal_step": "steps"}  # with what a run spends on each
MIN_FOR_INTERVAL = 3  # runs


@dataclass(frozen=True)
class Summary:
    """The statistics of one cell's runs. A race is a measure of the time to the first goal."""

    runs: int
    failed: int
    found: int | None  # in a race to the goal
    mean: float | None  # in a race, of the runs that found the goal, as in the EMU-Q paper
    std: float | None
    iqm: float | None  # in a race, a run that never found the goal counts with all that it spent
    iqm_low: float | None
    iqm_high: float | None
    is_lower_bound: bool  # such a run is in the middle half


def interquartile_mean(values: Array, axis: int = -1) -> Array:
    return np.asarray(stats.trim_mean(values, 0.25, axis=axis))


def summarise(outcomes: list[TrialOutcome], measure: Measure, budget: int = 0) -> Summary:
    """A run that failed counts in a race with the `budget`, or as the longest if that is more."""
    scale = 100 if measure == "success_rate" else 1
    measured = [getattr(each, measure) for each in outcomes]
    values = counted = scale * np.array([value for value in measured if value is not None], dtype=float)
    missed = 0
    if measure in RACES:
        spent = [getattr(each, RACES[measure]) for each in outcomes]
        missed = len(outcomes) - len(values)
        if longest := max(budget, *spent):
            counted = np.array([v or own or longest for v, own in zip(measured, spent, strict=True)], float)
    low, high = _bootstrap(counted) if len(counted) >= MIN_FOR_INTERVAL else (None, None)
    return Summary(
        runs=len(outcomes),
        failed=sum(bool(each.error) for each in outcomes),
        found=len(values) if measure in RACES else None,
        mean=float(values.mean()) if len(values) else None,
        std=float(values.std()) if len(values) > 1 else None,
        iqm=float(interquartile_mean(counted)) if len(counted) else None,
        iqm_low=low,
        iqm_high=high,
        is_lower_bound=missed > len(outcomes) // 4,
    )


def agrees(ours: Summary, paper: Published, paper_runs: int) -> bool | None:
    """Whether the 95% intervals overlap: Wilson's of the share found, and Student's of the mean."""
    verdicts = []
    counts = ours.runs - ours.failed, paper_runs
    if ours.found is not None and paper.found is not None:
        counts = ours.found, round(paper.found * paper_runs)
        verdicts.append(
            _overlap(wilson_interval(counts[0], ours.runs), wilson_interval(counts[1], paper_runs))
        )
    if ours.mean is not None and ours.std is not None and paper.mean is not None:
        theirs = _mean_interval(paper.mean, paper.std or 0, counts[1])
        verdicts.append(_overlap(_mean_interval(ours.mean, ours.std, counts[0]), theirs))
    return all(verdicts) if verdicts else None


def _bootstrap(values: Array) -> tuple[float, float]:
    """Sorted, so that the order in which runs finished does not matter."""
    options = {"n_resamples": 2000, "method": "percentile", "random_state": 0}
    low, high = stats.bootstrap([np.sort(values)], interquartile_mean, **options).confidence_interval
    return float(low), float(high)


def _mean_interval(mean: float, std: float, count: int) -> list[float]:
    half = stats.t.ppf(0.975, count - 1) * std / (count - 1) ** 0.5 if count > 1 else np.inf
    return [mean - half, mean + half]


def _overlap(first: list[float], second: list[float]) -> bool:
    return bool(first[0] <= second[1] and second[0] <= first[1])
