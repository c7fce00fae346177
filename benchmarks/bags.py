"""What is learned and estimated from bags that `armscout demo --record` wrote.

    .venv/bin/python -m benchmarks.bags

Settings were tuned on seeds from 100 up. Finished rows are kept in benchmarks/results/.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import spearmanr

from benchmarks.liberty import armscout
from benchmarks.table import append_row, missing, read_rows, summary

SEEDS = range(2)
RUNS = Path("runs", "benchmarks", "bags")
OTHER_SEED = 10  # added to a bag's, so that its policies share no data, features or targets with it
POLICIES = {
    **{f"emuq, {count} episodes": f"--agent emuq --episodes {count}" for count in (1, 2, 3, 5, 8, 20)},
    **{f"emuq-paper, {count} episodes": f"--agent emuq-paper --episodes {count}" for count in (20, 100)},
    "rffq, 50 episodes": "--agent rffq --episodes 50",
    "liberty": "--agent liberty --threads 1",
}


def fresh(*parts: object) -> Path:
    shutil.rmtree(path := RUNS.joinpath(*map(str, parts)), ignore_errors=True)
    return path


def recorded(seed: int, scored: int) -> Path:
    """A run folder with its bag: 20 training episodes, and then `scored` more."""
    if not (RUNS / str(seed) / str(scored) / "bag" / "metadata.yaml").exists():
        armscout("demo", "--seed", seed, "--eval-episodes", scored, "--record", "--out", fresh(seed, scored))
    return RUNS / str(seed) / str(scored)


def learned(seed: int) -> dict[str, Any]:
    run, out = recorded(seed, 100), fresh(seed, "learned")
    replayed = armscout("replay", run / "bag", "--policy", run, "--tolerance", 0)
    evaluation = replayed["audit"]["phases"]["evaluation"]
    armscout("train", "--from-bag", run / "bag", "--episodes", 20, "--seed", seed + OTHER_SEED, "--out", out)
    scored = armscout("eval", out)
    return {
        "success": scored["success_rate"],
        "chance": scored["chance_rate"],
        **{key: replayed["regression"][key] for key in ("decisions", "same")},
        **{key: evaluation[key] for key in ("successes", "reported_successes")},
    }


def estimated(policy: str, seed: int) -> dict[str, Any]:
    out = fresh(seed, policy)
    armscout("train", *POLICIES[policy].split(), "--seed", seed + OTHER_SEED, "--out", out)
    estimate = armscout("replay", recorded(seed, 1) / "bag", "--policy", out)["estimate"]
    low, high = estimate.get("interval", (None, None))
    figures = {"estimate": estimate.get("success_rate"), "low": low, "high": high}
    return {"success": armscout("eval", out)["success_rate"]} | {
        k: v and round(v, 3) for k, v in figures.items()
    }


def measure(seed: int) -> None:
    for key in missing("bag-learning", [("20 episodes", "emuq", seed)]):
        append_row("bag-learning", key, learned(seed))
    for key in missing("bag-estimates", [("21 episodes", policy, seed) for policy in POLICIES]):
        append_row("bag-estimates", key, estimated(key[1], seed))


if __name__ == "__main__":
    Parallel(-1, "threading")(map(delayed(measure), SEEDS))
    print("\n".join(summary("bag-learning")))
    for each in SEEDS:
        rows = [row for row in read_rows("bag-estimates") if int(row["seed"]) == each and row["estimate"]]
        truth, guess, low, high = np.array([[float(row[key]) for key in list(row)[3:]] for row in rows]).T
        error, blind = (100 * np.abs(guessed - truth).mean() for guessed in (guess, truth.mean()))
        print(
            f"bag {each}: {len(rows)} of {len(POLICIES)} estimated, {error:.1f} points off ({blind:.1f} if "
            f"each were given the mean), rank correlation {spearmanr(truth, guess)[0]:.2f}, "
            f"{((low <= truth) & (truth <= high)).sum()} within their interval"
        )
