"""What the commands report, as JSON fields and as text."""

from typing import Any

from scipy.stats import binomtest

from armscout_core.episode import EpisodeRecord
from armscout_core.run import Run
from armscout_core.run_folder import RunFolder

Result = dict[str, Any]


def about(run: Run) -> Result:
    config = run.config
    locked = None if config.locked is None else [int(joint) for joint in config.locked]
    return {"agent": config.agent, "task": config.task, "locked": locked, "seed": config.seed}


def score(records: list[EpisodeRecord], chance: list[EpisodeRecord]) -> Result:
    successes = sum(record.success for record in records)
    return {
        "episodes": len(records),
        "success_rate": successes / len(records),
        "success_interval": [
            float(end) for end in binomtest(successes, len(records)).proportion_ci(method="wilson")
        ],
        "chance_rate": sum(record.success for record in chance) / len(chance),
    }


def saved(folder: RunFolder) -> Result:
    paths = {"out": folder.path, "checkpoint": folder.checkpoint, "plot": folder.plot}
    return {key: str(path) for key, path in paths.items()}


def title(result: Result) -> str:
    damage = f", joints {','.join(map(str, result['locked']))} locked" if result["locked"] else ""
    return f"{result['agent']} on {result['task']}{damage}, seed {result['seed']}"


def as_text(result: Result) -> str:
    rows = {}
    if "steps" in result:
        rows["Trained"] = f"{_episodes(result['episodes'])}, {result['steps']} steps"
        first = result["first_goal_episode"]
        rows["First goal"] = f"episode {first}" if first else "none yet"
    if "success_rate" in result:
        low, high = result["success_interval"]
        counted = "episodes" if result["locked"] is None else "unseen targets"
        rows["Trained"] = _episodes(result["training_episodes"])
        interval = f"95% interval {low:.0%} to {high:.0%}"
        rows["Success"] = f"{result['success_rate']:.0%} of {result['episodes']} {counted} ({interval})"
        rows["Chance"] = f"{result['chance_rate']:.0%} with random actions on the same {counted.split()[-1]}"
    rows |= {key.capitalize(): result[key] for key in ("checkpoint", "plot") if key in result}
    return "\n".join([title(result), *(f"  {label:<11} {text}" for label, text in rows.items())])


def _episodes(count: int) -> str:
    return "1 episode" if count == 1 else f"{count} episodes"
