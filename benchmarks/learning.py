"""EMU-Q and its baselines. Settings were tuned on seeds from 100 up, never on these.

    .venv/bin/python -m benchmarks.learning [GROUP ...] [--resume]

Each group is measured anew, and then replaces benchmarks/results/GROUP.csv.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run
from benchmarks.grid import measure_grids
from benchmarks.process import armscout
from benchmarks.smoothness import TorqueLog
from benchmarks.table import Key

TARGETS = 100

METHODS: dict[str, dict[str, Any]] = {
    "emuq": {"agent": "emuq"},
    "random exploration, relabelled": {"agent": "emuq", "exploration": "random"},
    "emuq-paper": {"agent": "emuq-paper"},
    "rffq": {"agent": "rffq"},
    "jacobian, believing the arm healthy": {"agent": "jacobian"},
    "jacobian, told of the damage": {"agent": "jacobian", "knows_damage": True},
    "random": {"agent": "random"},
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "without relabelling": {"relabel": False},
    "without pessimism": {"pessimism": 0},
    "without optimism": {"optimism": 0},
    "without clipping": {"clip_targets": False},
    "optimism alone, drowning Q and U": {"optimism": 1e9},
}
ACTIONS: dict[str, dict[str, Any]] = {
    "torque": {"actions": "torque"},
    "hand velocity": {"actions": "hand_velocity"},
}


def run_directly(settings: dict[str, Any]) -> dict[str, Any]:
    """What `armscout train` and then `armscout eval` do, without the files."""
    with threadpool_limits(1):
        run = open_run(AGENTS, load_task, Settings(settings))
        # The Jacobian controller has nothing to learn.
        training = [] if run.config.agent == "jacobian" else list(rollouts.train_by_episode(run))
        return outcome_of(run, training, rollouts.evaluate(run, TARGETS, run.config.seed))


def run_with_torques(settings: dict[str, Any]) -> dict[str, Any]:
    """As `run_directly`, and how roughly the joints were driven."""
    with threadpool_limits(1):
        run = open_run(AGENTS, load_task, Settings(settings))
        in_training, in_evaluation = TorqueLog(run), TorqueLog(run)
        training = in_training.watch(rollouts.train_by_episode(run))
        scored = in_evaluation.watch(rollouts.evaluate(run, TARGETS, run.config.seed))
    roughness = in_training.figures("training") | in_evaluation.figures("evaluation")
    return outcome_of(run, training, scored) | roughness


def outcome_of(run: Run, training: list[EpisodeRecord], scored: Iterable[EpisodeRecord]) -> dict[str, Any]:
    steps = [record.steps for record in scored if record.success]
    return {
        "success": len(steps) / TARGETS,
        "steps_to_goal": round(float(np.mean(steps)), 2) if steps else None,
        "coverage": len(run.progress.visited_cells) or None,
        "first_goal_episode": run.progress.first_goal_episode,
        "training_goals": sum(record.success for record in training) if training else None,
    }


def run_over_ros(settings: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.yaml")
        config.write_text(json.dumps(settings))
        started = time.monotonic()
        result = armscout("demo", "--config", config, "--out", Path(folder, "run"))
    return {"success": result["success_rate"], "wall_seconds": round(time.monotonic() - started)}


@dataclass(frozen=True)
class Group:
    """A table's cases and methods, each with its settings."""

    cases: dict[str, dict[str, Any]]
    methods: dict[str, dict[str, Any]]
    seeds: int = 10
    runner: Callable[[dict[str, Any]], dict[str, Any]] = run_directly

    def grid(self) -> list[Key]:
        return list(product(self.cases, self.methods, range(self.seeds)))

    def trial(self, case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
        return self.runner(self.cases[case] | self.methods[method] | {"seed": seed})


def free(*joints: int, episodes: int = 20) -> dict[str, dict[str, Any]]:
    locked = [joint for joint in range(1, 7) if joint not in joints]
    return {
        f"free {'+'.join(map(str, joints))}, {episodes} episodes": {"locked": locked, "episodes": episodes}
    }


def only(*names: str) -> dict[str, dict[str, Any]]:
    return {name: METHODS[name] for name in names}


HEALTHY = {"none locked": {"locked": "none", "episodes": 50}}
MANY_JOINTS = HEALTHY | {f"{joint} locked": {"locked": [joint], "episodes": 50} for joint in range(1, 7)}
HAND_ABLATIONS = only("random exploration, relabelled") | {
    "without the nearest steps": {"hand_nearest_steps": 0}
}
JACOBIAN = only("jacobian, believing the arm healthy")
CHANCE = {"random": {"agent": "random", "episodes": 1}}  # training changes nothing

GROUPS = {
    "reach": Group(
        free(1, 2) | free(1, 3) | free(1, 4) | free(2, 3) | free(2, 5) | free(1, 2, 3, episodes=50), METHODS
    ),
    "weak": Group({"10 episodes": {"task": "jaco-reach-weak", "episodes": 10}}, METHODS),
    "mountain-car": Group(
        {"20 episodes": {"task": "mountain-car"}}, only("emuq", "emuq-paper", "rffq", "random")
    ),
    "ablation": Group(free(1, 2) | free(1, 2, 3, episodes=50), ABLATIONS),
    "ros": Group(free(1, 2), only("emuq"), seeds=3, runner=run_over_ros),
    "many-joints": Group(MANY_JOINTS, only("emuq") | JACOBIAN, seeds=5),
    "many-joints-chance": Group(MANY_JOINTS, CHANCE, seeds=2),
    "many-joints-ablation": Group(HEALTHY, HAND_ABLATIONS, seeds=3),
    "actions": Group(
        free(1, 2) | free(1, 2, 3, episodes=50) | HEALTHY, ACTIONS, seeds=3, runner=run_with_torques
    ),
}


def main() -> None:
    groups = {name: (group.trial, group.grid()) for name, group in GROUPS.items()}
    measure_grids("learning", __doc__, groups, timed=["ros"])


if __name__ == "__main__":
    main()
