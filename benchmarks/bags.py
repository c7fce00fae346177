"""What is learned and estimated from bags that `armscout demo --record` wrote.

    .venv/bin/python -m benchmarks.bags [GROUP ...] [--resume]

Settings were tuned on seeds from 100 up.
"""

from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from benchmarks.measurement import Table, measurement
from benchmarks.process import armscout

SEEDS = range(2)
OTHER_SEED = 10  # added to a bag's, so that its policies share no data, features or targets with it
POLICIES = {
    **{f"emuq, {count} episodes": f"--agent emuq --episodes {count}" for count in (1, 2, 3, 5, 8, 20)},
    **{f"emuq-paper, {count} episodes": f"--agent emuq-paper --episodes {count}" for count in (20, 100)},
    "rffq, 50 episodes": "--agent rffq --episodes 50",
    "liberty": "--agent liberty --threads 1",
}


def recorded(table: Table, seed: int, scored: int) -> Path:
    """A run folder with its bag: 20 training episodes, and then `scored` more."""
    run = table.folder / str(seed) / "recorded"
    finished = run.with_suffix(".finished")  # an interrupted demo also leaves a valid bag, but a short one
    if not finished.exists():
        out = table.empty_path(seed, run.name)
        armscout("demo", "--seed", seed, "--eval-episodes", scored, "--record", "--out", out)
        finished.touch()
    return run


def learned(table: Table, seed: int) -> dict[str, Any]:
    run, out = recorded(table, seed, 100), table.empty_path(seed, "learned")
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


def estimated(table: Table, policy: str, seed: int) -> dict[str, Any]:
    out = table.empty_path(seed, policy)
    armscout("train", *POLICIES[policy].split(), "--seed", seed + OTHER_SEED, "--out", out)
    estimate = armscout("replay", recorded(table, seed, 1) / "bag", "--policy", out)["estimate"]
    low, high = estimate.get("interval", (None, None))
    figures = {"estimate": estimate.get("success_rate"), "low": low, "high": high}
    return {"success": armscout("eval", out)["success_rate"]} | {
        k: v and round(v, 3) for k, v in figures.items()
    }


def measure(table: Table, seed: int) -> None:
    if table.name == "bag-learning":
        for key in table.missing([("20 episodes", "emuq", seed)]):
            table.add(key, learned(table, seed))
    else:
        for key in table.missing(("21 episodes", policy, seed) for policy in POLICIES):
            table.add(key, estimated(table, key[1], seed))


def main() -> None:
    with measurement("bags", __doc__, ["bag-learning", "bag-estimates"]) as tables:
        for table in tables.values():
            Parallel(-1, "threading")(delayed(measure)(table, seed) for seed in SEEDS)
            table.publish()
            table.print_summary()


if __name__ == "__main__":
    main()
