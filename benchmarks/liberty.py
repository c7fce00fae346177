"""LIBERTY and its baselines. Settings were tuned on seeds from 100 up, never on these.

    .venv/bin/python -m benchmarks.liberty [GROUP ...] [--resume]

Each run is `armscout train` on one core, into runs/benchmarks/liberty/, and then `armscout eval`. Each group
is measured anew, and then replaces benchmarks/results/GROUP.csv. `liberty-ros` trains policies of its own,
and also scores them with `armscout demo`. `shipped` trains nothing, and scores the policies in policies/.
"""

import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from armscout_core.learning.run_folder import RunFolder
from benchmarks import curves
from benchmarks.grid import fill
from benchmarks.measurement import Table, measurement
from benchmarks.process import armscout
from benchmarks.table import Key

SEEDS = range(3)
EPISODES = 200
FETCH = ["fetch-slide", "fetch-pick-and-place", "fetch-push", "fetch-reach"]
TASKS = [*FETCH, "jaco-reach"]
PICK, PUSH, ON_POLICY = "fetch-pick-and-place", "jaco-push", "liberty-ppo"
LOCKS = [f"jaco-reach --locked {joints}" for joints in ("none", *"123456", "3,4,5,6")]
ABLATIONS = {
    "liberty-paper": "--agent liberty-paper",
    "without shaping": "--agent liberty-ppo --shaping-scale 0",
    "without hindsight": "--agent liberty-ppo --hindsight-weight 0",
    "without the aligned frame": "--agent liberty-ppo --aligned-frame none --mirror false",
    "without the mirror": "--agent liberty-ppo --mirror false",
    "without inverse dynamics": "--agent liberty-ppo --inverse-dynamics false",
    "h = 2": "--agent liberty-ppo --shaping-horizon 2",
    "h = 4": "--agent liberty-ppo --shaping-horizon 4",
}
STRIKING = {"free to strike": "--agent liberty --contact-speed 0 --epochs 3 --entropy-weight 0"}
FLAGS = (
    ABLATIONS | STRIKING | {agent: f"--agent {agent}" for agent in ("liberty", ON_POLICY, "ppo", "scripted")}
)
REPLAYED, SAC, IN_A_NODE = ["fetch-push", PICK], "SAC with HER", "in a node"
OVER_ROS = dict.fromkeys(REPLAYED, ON_POLICY) | {"fetch-slide": "free to strike"}  # as those that are shipped
REPLAY_ABLATIONS = {
    "without relabelling": {"relabelled_share": 0},
    "without the aligned frame": {"aligned_frame": "none", "mirror": False},
    "without the mirror": {"mirror": False},
}


def folder_name(task: str, method: str, seed: int) -> Path:
    return Path(task.replace(" ", ""), method.replace(" ", "-"), str(seed))


def train_flags(task: str, method: str, seed: int) -> str:
    budget = "--episodes 1" if method == "scripted" else "--threads 1"
    return f"{FLAGS[method]} --task {task} --seed {seed} {budget}"


def train_and_score(table: Table, key: Key) -> dict[str, Any]:
    out, started = table.empty_path(folder_name(*key)), time.monotonic()
    steps = armscout("train", *train_flags(*key).split(), "--out", out)["steps"]
    seconds = round(time.monotonic() - started)
    scored = armscout("eval", out, "--episodes", EPISODES)
    halfway = (
        r.steps for r in RunFolder(out).records() if r.phase == "update" and (r.success_rate or 0) >= 0.5
    )
    return {
        "success": scored["success_rate"],
        "chance": scored["chance_rate"],
        "steps": steps,
        "training_seconds": seconds,
        "steps_to_half": next(halfway, None),
    }


def learning_curve(table: Table, key: Key) -> dict[str, Any]:
    """Its final score is on the curve's own episodes."""
    task, method, seed = key
    if method == SAC:
        return curves.curve(curves.sac_with_her(task, seed), task, seed)
    if method == IN_A_NODE:
        return curves.curve(curves.in_a_node(table.empty_path(folder_name(*key)), task, seed), task, seed)
    settings = {"agent": "liberty"} | REPLAY_ABLATIONS.get(method, {"agent": method})
    return curves.curve(
        curves.ours(table.empty_path(folder_name(*key)), task=task, seed=seed, **settings), task, seed
    )


def curve_and_score(table: Table, key: Key) -> dict[str, Any]:
    row = learning_curve(table, key)
    scored = armscout("eval", table.folder / folder_name(*key), "--episodes", EPISODES)
    return row | {"success": scored["success_rate"], "chance": scored["chance_rate"]}


def train_and_score_over_ros(table: Table, key: Key) -> dict[str, Any]:
    without_ros = train_and_score(table, key)["success"]
    policy = table.folder / folder_name(*key)
    with tempfile.TemporaryDirectory() as out:
        scored = armscout("demo", "--checkpoint", policy, "--eval-episodes", EPISODES, "--out", out)
    return {"success": scored["success_rate"], "without_ros": without_ros}


def score_shipped(_: Table, key: Key) -> dict[str, Any]:
    task, _method, seed = key
    scored = armscout("eval", task, "--episodes", EPISODES, "--seed", seed)
    return {"success": scored["success_rate"], "chance": scored["chance_rate"]}


GROUPS = {  # how a row is measured, and the rows
    "liberty": (
        train_and_score,
        [
            *product(["fetch-slide"], ["liberty"], range(10)),  # its seeds differ widely
            *product(["fetch-reach"], ["liberty"], SEEDS),
        ],
    ),
    "replay": (curve_and_score, list(product(REPLAYED, ["liberty"], range(5)))),
    "replay-comparisons": (
        learning_curve,
        [
            *product(REPLAYED, [SAC], [0]),
            (PICK, ON_POLICY, 0),
            *product(["fetch-push"], [ON_POLICY, IN_A_NODE, *REPLAY_ABLATIONS], range(2)),
        ],
    ),
    ON_POLICY: (
        train_and_score,
        [*product(["fetch-push"], [ON_POLICY], SEEDS), *product([PICK], [ON_POLICY], range(10))],
    ),
    "jaco-push": (train_and_score, list(product([PUSH], ["liberty", "scripted"], SEEDS))),
    "jaco-locks": (train_and_score, list(product(LOCKS, ["liberty"], SEEDS))),
    "liberty-ablation": (train_and_score, list(product(["fetch-push"], ABLATIONS, SEEDS))),
    "slide-ablation": (train_and_score, list(product(["fetch-slide"], STRIKING, range(10)))),
    "ppo": (train_and_score, list(product(TASKS, ["ppo"], SEEDS))),
    "scripted": (train_and_score, list(product(FETCH, ["scripted"], SEEDS))),
    "liberty-ros": (
        train_and_score_over_ros,
        [(task, OVER_ROS.get(task, "liberty"), seed) for task, seed in product(TASKS, SEEDS)],
    ),
    "shipped": (score_shipped, list(product(TASKS, ["liberty"], SEEDS[:1]))),
}


def main() -> None:
    grids = {name: grid for name, (_, grid) in GROUPS.items()}
    with measurement("liberty", __doc__, list(GROUPS), grids=grids) as tables:
        for name, table in tables.items():
            fill(table, grids[name], partial(GROUPS[name][0], table), jobs=-1)
            table.print_summary()


if __name__ == "__main__":
    main()
