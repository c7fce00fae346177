"""The LIBERTY results of docs/results.md. Settings were tuned on seeds from 100 up, never on these.

    .venv/bin/python -m benchmarks.liberty [GROUP ...]

Each run is `armscout train` on one core, into runs/benchmarks/, and then `armscout eval`. Finished runs are
kept in benchmarks/results/GROUP.csv; delete that file and the run folders to measure it again. `liberty-ros`
scores the policies of `liberty` with `armscout demo`. `ship` copies those of seed 0 to policies/.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.files import shipped
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import FILE_NAME, load_checkpoint, save_checkpoint
from armscout_core.learning.plan import open_run
from armscout_core.learning.run_folder import RunFolder
from benchmarks.table import Key, append_row, missing, summary

SEEDS = range(3)
EPISODES = 200
FETCH = ["fetch-slide", "fetch-pick-and-place", "fetch-push", "fetch-reach"]
TASKS = [*FETCH, "jaco-reach"]
ABLATIONS = {
    "liberty-paper": "--agent liberty-paper",
    "without shaping": "--agent liberty --shaping-scale 0",
    "without hindsight": "--agent liberty --hindsight-weight 0",
    "without the aligned frame": "--agent liberty --aligned-frame none --mirror false",
    "without the mirror": "--agent liberty --mirror false",
    "without inverse dynamics": "--agent liberty --inverse-dynamics false",
    "h = 2": "--agent liberty --shaping-horizon 2",
    "h = 4": "--agent liberty --shaping-horizon 4",
}
FLAGS = ABLATIONS | {"liberty": "--agent liberty", "ppo": "--agent ppo", "scripted": "--agent scripted"}
GROUPS = {
    "liberty": (TASKS, ["liberty"]),
    "liberty-ablation": (["fetch-push"], list(ABLATIONS)),
    "ppo": (TASKS, ["ppo"]),
    "scripted": (FETCH, ["scripted"]),
    "liberty-ros": (TASKS, ["liberty"]),
}


def armscout(*arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "armscout", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def run_folder(task: str, method: str, seed: int) -> Path:
    return Path("runs", "benchmarks", task, method.replace(" ", "-"), str(seed))


def train_flags(task: str, method: str, seed: int) -> str:
    budget = "--episodes 1" if method == "scripted" else "--threads 1"
    return f"{FLAGS[method]} --task {task} --seed {seed} {budget}"


def train_and_score(*key: Any) -> dict[str, Any]:
    out, started = run_folder(*key), time.monotonic()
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


def score_over_ros(*key: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as out:
        scored = armscout("demo", "--checkpoint", run_folder(*key), "--eval-episodes", EPISODES, "--out", out)
    plain = armscout("eval", run_folder(*key), "--episodes", EPISODES)
    return {"success": scored["success_rate"], "without_ros": plain["success_rate"]}


def measure(name: str) -> None:
    tasks, methods = GROUPS[name]
    todo = missing(name, [(task, method, seed) for task in tasks for method in methods for seed in SEEDS])
    runner = score_over_ros if name == "liberty-ros" else train_and_score

    def keyed(key: Key) -> tuple[Key, dict[str, Any]]:
        return key, runner(*key)

    for key, outcome in Parallel(-1, "threading", return_as="generator_unordered")(map(delayed(keyed), todo)):
        append_row(name, key, outcome)


def ship(task: str) -> None:
    key, folder = (task, "liberty", SEEDS[0]), shipped("policies", task)
    run = open_run(AGENTS, load_task, Settings(), load_checkpoint(run_folder(*key)))
    folder.mkdir(parents=True, exist_ok=True)
    save_checkpoint(
        folder / FILE_NAME, run.agent, run.config.model_dump(mode="json"), run.progress, small=True
    )
    (folder / "README.md").write_text(
        f"# {task}\n\nThe checkpoint of this run, without the optimiser's state:\n\n"
        f"```sh\narmscout train {train_flags(*key)} --out runs/{task}\n```\n\n"
        "[Results](../../docs/results.md#liberty) has its score.\n"
    )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or GROUPS:
        if chosen == "ship":
            for each in TASKS:
                ship(each)
        else:
            measure(chosen)
            print("\n".join(summary(chosen)), flush=True)
