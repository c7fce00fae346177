"""`armscout train --from-bag`: EMU-Q's posterior from recorded steps."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from armscout.analysis.result import Missing
from armscout.analysis.transitions import steps_by_episode
from armscout.commands.calibrate_from_bag import calibrate_from_bag
from armscout.recordings.bag.reader import read_bag
from armscout.recordings.recording import Recording
from armscout.recordings.runs import task_settings
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Transition

StepsByEpisode = list[tuple[EpisodeRecord, list[Transition]]]


def learn_from_bags(
    given: Settings, bags: Sequence[Path], topic: str | None, folder: RunFolder, hand_topic: str | None = None
) -> Run:
    """Nothing is written until every bag has been read."""
    folder.require_unused()
    if "steps" in given.values:
        raise InputError(f"{given.sources['steps']}: to use less of the bags, give --episodes")
    for index, bag in enumerate(bags):
        if bag.resolve() in [other.resolve() for other in bags[:index]]:
            raise InputError(f"--from-bag names {bag} twice")
        if folder.path.resolve().is_relative_to(bag.resolve()):
            raise InputError(f"--out lies in the bag {bag}, which must not change")
    asked = given.only(RunConfig).check(RunConfig)
    if asked.agent == "scout":
        if len(bags) > 1:
            raise InputError("scout learns from one bag, because an arm may change between two")
        return calibrate_from_bag(given, read_bag(bags[0], topic, asked.robot, hand_topic=hand_topic), folder)
    if hand_topic:
        raise InputError(f"--hand-topic is for scout; this is {asked.agent}")
    recordings = [read_bag(bag, topic, asked.robot) for bag in bags]
    given = _defaults(recordings, asked.agent) | given
    run = open_run(AGENTS, load_task, given)
    store = run.agent.step_store
    if not (store and store.serves_any_goal and run.agent.task.on_arm):
        raise InputError(
            "only emuq, with relabel and on a reach task, and scout learn from bags; "
            f"this is {run.config.agent}"
        )
    episodes = [episode for recording in recordings for episode in _steps(recording, run.arm_task)]
    episodes = episodes[: asked.episodes] if "episodes" in given.values else episodes
    transitions = [step for _, steps in episodes for step in steps]
    if len(transitions) > store.limit:
        raise InputError(f"the bags hold {len(transitions):,} steps, over EMU-Q's limit of {store.limit:,}")
    store.absorb(transitions)
    run.config = run.config.model_copy(update={"episodes": len(episodes)})
    run.warnings += [f"{each.source.path}: {text}" for each in recordings for text in each.warnings]
    if any(record.phase == "evaluation" for record, _ in episodes) and run.config.seed in _seeds(recordings):
        run.warnings.append(
            f"a bag shows the evaluation targets of seed {run.config.seed}; evaluate with another"
        )
    records = [_counted(run, *episode) for episode in episodes]
    run.keep_in(folder)
    for record in records:
        folder.append(record)
    return run


def _defaults(recordings: list[Recording], agent: str) -> Settings:
    """The first bag's task and kind of actions, and a seed whose targets no bag has seen."""
    seed = next(seed for seed in count() if seed not in _seeds(recordings))
    if first := next((each for each in recordings if each.runs), None):
        values = task_settings(first.runs[-1])
        # Gentle torques say little of the full ones that `torque` chooses among.
        actions = dict(first.runs[-1].event.values["config"]).get("actions")
        if agent == "emuq" and actions == "hand_velocity":
            values["actions"] = "hand_velocity"
    else:
        first = recordings[0]
        unused = np.flatnonzero(~first.requests.values.any(axis=0)) + 1
        values = {"locked": unused.tolist()} if len(unused) < len(first.names) else {}
    return Settings.given(values | {"seed": seed}, str(first.source.path))


def _seeds(recordings: list[Recording]) -> set[int]:
    return {run.config.seed for each in recordings for run in each.runs}


def _steps(recording: Recording, task: ArmTask) -> StepsByEpisode:
    path = recording.source.path
    if recording.names != task.arm.profile.joint_names:
        raise InputError(f"{path} is of another robot than {task.arm.profile.name}")
    if recording.task and not recording.is_under(task).any():
        theirs, ours = recording.task.identity(), task.identity()
        key = next(key for key in ours if theirs.get(key) != ours[key])
        raise InputError(f"{path} was recorded with {key} {theirs.get(key)}, not {ours[key]}")
    if not recording.task and recording.requests.values[:, task.damage.locked].any():
        raise InputError(f"{path} has torque requests for joints that this run takes as locked")
    try:
        return steps_by_episode(recording, task)
    except Missing as reason:
        raise InputError(f"cannot learn from {path}: {reason}") from reason


def _counted(run: Run, record: EpisodeRecord, steps: list[Transition]) -> EpisodeRecord:
    states = [steps[0].before.state, *(step.after.state for step in steps)]
    changes = {"phase": "training", "episode": run.progress.episodes + 1, "steps": len(steps), "agent": {}}
    record = record.model_copy(update=changes)
    run.count_episode(record, states)
    return record
