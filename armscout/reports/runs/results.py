"""What the commands say of a run, as JSON fields and as a report."""

import shlex
from typing import Any

import numpy as np

from armscout.analysis.intervals import wilson_interval
from armscout.reports.report import Report
from armscout.reports.runs import recovery
from armscout.reports.verdict import answers
from armscout.training.rollouts import Scores
from armscout_core.config.definitions import short_name
from armscout_core.config.run_config import RunConfig, named_modules
from armscout_core.learning.episode import Record, UpdateRecord
from armscout_core.learning.run import Run
from armscout_core.tasks.task import Task

Result = dict[str, Any]


def about(config: RunConfig) -> Result:
    locked = None if config.locked is None else [int(joint) for joint in config.locked]
    return {"agent": config.agent, "task": config.task, "locked": locked, "seed": config.seed}


def last_of_training(run: Run, training: list[Record]) -> Result:
    """The means are those of the last update in which episodes ended."""
    updates = [r for r in training if isinstance(r, UpdateRecord) and r.mean_return is not None]
    return {
        "coverage": len(run.progress.visited_cells) or None,
        "training_success_rate": updates[-1].success_rate if updates else None,
        "training_return": updates[-1].mean_return if updates else None,
    }


def score(task: Task, scores: Scores) -> Result:
    records, chance = scores.own, scores.chance
    successes = sum(record.success for record in records)
    rates = {
        "success_rate": successes / len(records),
        "success_interval": wilson_interval(successes, len(records)),
        "chance_rate": sum(record.success for record in chance) / len(chance),
    }
    return {
        "episodes": len(records),
        "trial": task.trial,
        **(rates if task.goal_test or successes else dict.fromkeys(rates)),
        "mean_return": float(np.mean([record.total_reward for record in records])),
        "chance_return": float(np.mean([record.total_reward for record in chance])),
        "median_error_m": recovery.median_error(records),
        **recovery.baseline_fields(scores.baseline),
    }


def title(result: Result) -> str:
    damage = f", joints {','.join(map(str, result['locked']))} locked" if result["locked"] else ""
    return f"{result['agent']} on {short_name(result['task'])}{damage}, seed {result['seed']}"


def opening_words(folder: str, result: Result) -> str:
    """What a command needs in order to open the run: its folder, and any of the user's own modules."""
    return shlex.join(
        [folder, *(word for key in named_modules(result) for word in (f"--{key}", result[key]))]
    )


def verdict_report(result: Result) -> Report:
    return Report(title(result), {"Report": [result["report"]]}, answers(result))


def run_report(result: Result) -> Report:
    lines = _training_rows(result) if "steps" in result else _score_rows(result)
    lines = with_missing_reward(lines, result.get("missing_reward"))
    lines |= {key.capitalize(): result[key] for key in ("checkpoint", "report", "bag") if key in result}
    if "out" in result and result["locked"] is not None and result.get("true_faults", []) is not None:
        lines["Watch it"] = f"armscout view {opening_words(result['out'], result)}"
    rows = {label: [line] for label, line in lines.items()}
    if "diagnosis" in result:
        rows = (
            practice_rows(result)
            | recovery.diagnosis_lines(result)
            | {key: rows[key] for key in rows if key not in ("Trained", "First goal")}
        )
    return Report(title(result), rows)


def with_missing_reward(lines: dict[str, str], missing: str | None) -> dict[str, str]:
    """A run that has never found its reward is not called trained."""
    if not missing:
        return lines
    rest = {label: line for label, line in lines.items() if label not in ("Trained", "First goal", "Reached")}
    return {"Explored": lines["Trained"], "Reward": f"never found: {missing}"} | rest


def practice_rows(result: Result) -> dict[str, list[str]]:
    how = {"reward": "with the goal-only reward", "touch": "by touch"}.get(
        result["sensing"], "with a tracker"
    )
    return {"Practised": [f"{result['practice_seconds']:g} s, {how}"]}


def _training_rows(result: Result) -> dict[str, str]:
    rows = {"Trained": f"{_episodes(result['episodes'])}, {result['steps']} steps"}
    if result["training_success_rate"] is None and result["training_return"] is not None:
        return rows | {"Return": f"{result['training_return']:.4g} in the last update, with exploration on"}
    rows["First goal"] = f"episode {first}" if (first := result["first_goal_episode"]) else "none yet"
    if result["training_success_rate"] is not None:
        rows["Reached"] = f"{result['training_success_rate']:.0%} in the last update, with exploration on"
    return rows


def _score_rows(result: Result) -> dict[str, str]:
    rows = {"Trained": _episodes(result["training_episodes"])}
    if result["success_rate"] is None:
        rows["Return"] = f"{result['mean_return']:.4g}, the mean of {_episodes(result['episodes'])}"
        return rows | {"Chance": f"{result['chance_return']:.4g} with random actions"}
    low, high = result["success_interval"]
    counted = f"{result['trial']}s"
    interval = f"95% interval {low:.0%} to {high:.0%}"
    rows["Success"] = f"{result['success_rate']:.0%} of {result['episodes']} {counted} ({interval})"
    if result.get("baseline_rate") is not None:
        own, plain = (
            f"median error {1000 * result[key]:.1f} mm"
            for key in ("median_error_m", "baseline_median_error_m")
        )
        rows["Success"] += f", {own}"
        rows["Baseline"] = (
            f"{result['baseline_rate']:.0%} with a Jacobian controller that learns nothing, {plain}"
        )
    return rows | {
        "Chance": f"{result['chance_rate']:.0%} with random actions on the same {counted.split()[-1]}"
    }


def _episodes(count: int) -> str:
    return "1 episode" if count == 1 else f"{count} episodes"
