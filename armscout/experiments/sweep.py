"""`armscout sweep`: checks a whole grid, then runs what is missing of it."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from armscout.experiments.definition import Experiment, SizeName, experiment_files
from armscout.experiments.folder import PLAN, Plan, SweepFolder
from armscout.experiments.trial import Trial
from armscout.experiments.workers import on_cores, on_ray, ray_cluster
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings, load_file
from armscout_core.errors import InputError, printable
from armscout_core.learning.plan import plan_run, require_no_import
from armscout_core.learning.run_folder import versions
from liberty_node.fit import require_device


def sweep(
    name: str, out: Path, size: SizeName, workers: int | None, ray: str | None, device: str | None = None
) -> dict[str, Any]:
    """`device` is no part of a plan, so a sweep may be resumed on another."""
    if device and not ray:  # a cluster's workers have their own devices
        require_device(device)
    asked = {SweepFolder(out / part): make_plan(file, size) for part, file in experiment_files(name).items()}
    plans = {folder: folder.plan_to_run(plan) for folder, plan in asked.items()}
    for folder, plan in plans.items():  # planning has imported all that the experiment's own file names
        for config in plan.configs.values():
            require_no_import(Settings.given(config, str(folder.path / PLAN)))
    total = failed = 0
    with ray_cluster(ray) if ray else nullcontext():
        for folder, plan in plans.items():
            folder.open(plan)
            trials, done = _missing(folder, plan, device), len(folder.outcomes())
            count = done + len(trials)
            _say(f"{plan.experiment.title}: {done} of {count} runs are done")
            for number, outcome in enumerate(on_ray(trials) if ray else on_cores(trials, workers), done + 1):
                folder.add(outcome)
                ending = f"failed: {outcome.error}" if outcome.error else f"{outcome.seconds:g} s"
                ending += "; the reward was never found" * outcome.is_unrewarded
                _say(f"{number}/{count} {outcome.cell}, seed {outcome.seed}: {ending}")
                failed += bool(outcome.error)
            total += count
    return {"runs": total, "failed": failed, "out": str(out)}


def make_plan(file: Path, size: SizeName) -> Plan:
    """Plans each cell's run once, which is what finds a pair that does not fit."""
    experiment, configs = load_file(file, Experiment), {}
    for cell in experiment.cells(size):
        try:
            planned = plan_run(AGENTS, load_task, experiment.settings_of(cell, size))
            task, measure = planned.task, experiment.measure
            if not task.goal_test and (
                measure not in ("training_return", "coverage") or experiment.curve == "success"
            ):
                raise InputError(f"{cell.task} has no goal and no is_success; measure its training_return")
            if "coverage" in (measure, experiment.curve) and not task.cells(task.state_space.sample()[None]):
                raise InputError(f"{cell.task} has no grid on which to measure coverage")
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
        configs[str(cell)] = planned.config.model_dump(mode="json", exclude={"seed"})
    return Plan(size=size, experiment=experiment, configs=configs, versions=versions())


def _missing(folder: SweepFolder, plan: Plan, device: str | None) -> list[Trial]:
    """Seed by seed, so that a sweep that is cut short has every cell."""
    experiment, done = plan.experiment, {(each.cell, each.seed) for each in folder.outcomes()}
    return [
        Trial(
            cell,
            _on_device(plan.configs[str(cell)], device) | {"seed": seed},
            folder.run_path(cell, seed),
            plan.eval_episodes,
            experiment.curve,
        )
        for seed in experiment.seeds_of(plan.size)
        for cell in experiment.cells(plan.size)
        if (cell, seed) not in done
    ]


def _on_device(config: dict[str, Any], device: str | None) -> dict[str, Any]:
    """Only the agents that are built on PPO have one."""
    return config | {"device": device} if device and "device" in config else config


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
