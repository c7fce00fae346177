"""`armscout view`."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from armscout.training.opening import open_given
from armscout.training.rollouts import baseline_for
from armscout.viewing.faulty_film import faulty_films, practice_film
from armscout.viewing.film import snapshots
from armscout.viewing.shapes import Snapshot
from armscout.viewing.stage import Stage
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, printable
from armscout_core.learning.checkpoint import FILE_NAME, load_checkpoint
from armscout_core.learning.run import Run

VIDEO_SECONDS = 20.0


def view(
    policy: Path | None,
    given: Settings,
    video: Path | None,
    seconds: float | None,
    seed: int | None,
    before: bool,
    practice: bool,
) -> None:
    checkpoint = load_checkpoint(policy or _latest_run())
    run = open_given(given, checkpoint)
    if run.agent.task.on_arm is None:
        raise InputError(f"{checkpoint.path} is a policy for {run.config.task}, and view shows only arms")
    if practice and not run.agent.calibrated_model:
        raise InputError(
            f"--practice needs a run of scout, and {checkpoint.path} is one of {run.config.agent}"
        )
    task, seed = run.arm_task, run.config.seed if seed is None else seed
    opening = practice_film(run) if practice else []
    stage, films = Stage(task, opening), [chain(opening, film) for film in _films(run, seed, before)]
    print(
        printable(
            f"Playing {checkpoint.path}. The target is orange, and locked or faulty joints have red rings."
        ),
        file=sys.stderr,
    )
    if video:
        from armscout.viewing.video import write_video

        write_video(video, stage, [*films], seconds or VIDEO_SECONDS)
    else:
        _play(stage, films[0], seconds)


def _films(run: Run, seed: int, before: bool) -> list[Iterator[Snapshot]]:
    agent = run.config.agent
    if run.arm_task.practice:
        return faulty_films(
            {"Jacobian controller": baseline_for(run), agent: run} if before else {agent: run}, seed
        )
    if not before:
        return [snapshots(run, seed, agent)]
    at_random = Run.at_random(run.arm_task, run.config)
    return [snapshots(at_random, seed, "Before, at random"), snapshots(run, seed, "After learning")]


def _latest_run() -> Path:
    """Under the working directory's `runs/`, or else the shipped policy."""
    runs = Path("runs").glob(f"*/{FILE_NAME}")
    return max(runs, key=lambda file: file.stat().st_mtime, default=Path(TaskConfig().task))


def _play(stage: Stage, film: Iterator[Snapshot], seconds: float | None) -> None:
    """In real time, skipping what a slow display cannot show."""
    from armscout.viewing.window import Window

    with closing(Window(stage)) as window:
        start = time.monotonic()
        for tick, seen in enumerate(film):
            due = tick / stage.task.arm.profile.control_rate
            if not window.is_open or (seconds and due > seconds):
                return
            if (early := start + due - time.monotonic()) > 0 or tick % 10 == 0:
                time.sleep(max(early, 0))
                window.show(seen)
