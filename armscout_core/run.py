"""An agent with its config, its progress and, if it has one, the folder that keeps them."""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from armscout_core.agent import Agent
from armscout_core.catalogue import Catalogue, resolve_config
from armscout_core.checkpoint import Checkpoint, Progress, load_checkpoint, save_checkpoint
from armscout_core.config import RunConfig, TaskConfig
from armscout_core.episode import Episode, EpisodeRecord
from armscout_core.errors import InputError
from armscout_core.node_config import ControllerConfig
from armscout_core.reach import load_reach_task
from armscout_core.run_folder import RunFolder
from armscout_core.settings import Settings
from armscout_core.task import Task


class Run:
    def __init__(self, agent: Agent, config: RunConfig, checkpoint: Checkpoint | None = None) -> None:
        self.agent, self.config = agent, config
        self.folder: RunFolder | None = None
        self.progress = Progress()
        self.checkpoint_sha256 = ""
        self.warnings: list[str] = []
        if checkpoint:
            checkpoint.restore(agent)
            if changed := checkpoint.changed_safety_settings(agent.task):
                self.warnings.append(
                    f"{checkpoint.path} was trained under other safety settings: {', '.join(changed)}"
                )
            self.progress = checkpoint.metadata.progress.model_copy()
            self.checkpoint_sha256 = checkpoint.metadata.tensor_sha256

    def keep_in(self, folder: RunFolder, *, resuming: bool = False) -> None:
        """Saves to `folder` now and after every training episode."""
        folder.claim()
        if not resuming:
            folder.require_unused()
        self.folder = folder
        self._save(folder)  # first, so that any folder that looks like a run can be resumed
        folder.rewind(self.progress.episodes)
        folder.describe(self.config)

    @property
    def is_trained(self) -> bool:
        if self.config.steps is not None:
            return self.progress.steps >= self.config.steps
        return self.progress.episodes >= self.config.episodes

    def is_out_of_steps(self, episode: Episode) -> bool:
        budget = self.config.steps
        return episode.plan.learning and budget is not None and self.progress.steps + episode.steps >= budget

    def finish(self, episode: Episode) -> EpisodeRecord:
        """Refits after a training episode, and records any episode. May be slow."""
        record = episode.record()
        if episode.plan.learning:
            record.agent = self.agent.end_episode()
            progress = self.progress
            progress.episodes += 1
            progress.steps += episode.steps
            if episode.success and progress.first_goal_episode is None:
                progress.first_goal_episode = progress.episodes
            cells = self.agent.task.cells(np.array(episode.states))
            progress.visited_cells = sorted(cells.union(progress.visited_cells))
            record.coverage = len(progress.visited_cells) or None
        if self.folder:
            self.folder.append(record)
            if episode.plan.learning:
                self._save(self.folder)
        return record

    def _save(self, folder: RunFolder) -> None:
        config = self.config.model_dump(mode="json")
        self.checkpoint_sha256 = save_checkpoint(folder.checkpoint, self.agent, config, self.progress)


def open_run(
    agents: Catalogue,
    load_task: Callable[[TaskConfig], Task],
    given: Settings,
    checkpoint: Checkpoint | None = None,
) -> Run:
    """A new run, or one that goes on from `checkpoint`, whose settings `given` must not contradict."""
    if checkpoint:
        _refuse_difference(checkpoint, given, given.only(RunConfig).check(RunConfig), ("task", "agent"))
        stored = checkpoint.settings
        given = (stored.without("steps") if "episodes" in given.values else stored) | given
    config = resolve_config(agents, given)
    if checkpoint:
        _refuse_difference(checkpoint, given, config, set(given.values) - set(config.changeable))
    with given.naming_sources():
        task = load_task(config)
        config = config.model_copy(update=task.resolved_config())
        return Run(agents[config.agent].build(task, config), config, checkpoint)


def open_node_run(agents: Catalogue, given: Settings) -> tuple[ControllerConfig, Run]:
    """A controller node's options, and the run that it starts, resumes or only runs."""
    options = given.only(ControllerConfig).check(ControllerConfig)
    with given.naming_sources():
        if options.checkpoint and (options.out or options.resume):
            raise InputError("a checkpoint is run, not trained, so it takes no out or resume", "checkpoint")
        if options.resume and not options.out:
            raise InputError("resuming needs out, the run folder to continue", "resume")
        path = options.out if options.resume else options.checkpoint
        if options.out and not options.resume:
            RunFolder(Path(options.out)).require_unused()
    checkpoint = load_checkpoint(Path(path)) if path else None
    return options, open_run(
        agents, load_reach_task, given.without(*ControllerConfig.model_fields), checkpoint
    )


def _refuse_difference(
    checkpoint: Checkpoint, given: Settings, config: RunConfig, keys: Collection[str]
) -> None:
    stored = checkpoint.metadata.config
    with given.naming_sources():
        for key, value in config.model_dump(mode="json").items():
            if key in keys and key in given.values and stored.get(key, value) != value:
                raise InputError(f"{checkpoint.path} was trained with {key} {stored[key]}, not {value}", key)
