"""An agent with its config, its progress and, if it has one, the folder that keeps them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.learning.abilities import Update
from armscout_core.learning.agent import Agent, RandomAgent
from armscout_core.learning.checkpoint import Checkpoint, Progress, save_checkpoint
from armscout_core.learning.episode import Episode, EpisodeRecord, UpdateRecord
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Task

SAVE_PERIOD = 10.0  # s between the checkpoints of training in many environments


class Run:
    """An agent in training or in use. It counts the progress, and saves it if it has a folder."""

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
            self.warnings += filter(
                None, [checkpoint.damage_note(agent.task), checkpoint.interface_note(agent.task)]
            )
            self.progress = checkpoint.metadata.progress.model_copy()
            self.checkpoint_sha256 = checkpoint.metadata.tensor_sha256

    def keep_in(self, folder: RunFolder, *, resuming: bool = False) -> None:
        """Saves to `folder` now, and then as training goes on."""
        folder.claim()
        if not resuming:
            folder.require_unused()
        self.folder = folder
        self._save(folder)  # first, so that any folder that looks like a run can be resumed
        folder.rewind(self.progress)
        folder.describe(self.config)

    @contextmanager
    def kept_in(self, folder: RunFolder, *, resuming: bool = False) -> Iterator[None]:
        """`keep_in`, for a process that then lets others write there."""
        try:
            self.keep_in(folder, resuming=resuming)
            yield
        finally:
            folder.release()

    @property
    def arm_task(self) -> ArmTask:
        """For a caller that has only runs on an arm."""
        return ArmTask.of(self.agent.task)

    @property
    def share_done(self) -> float:
        if self.config.steps is not None:
            return self.progress.steps / self.config.steps
        return self.progress.episodes / self.config.episodes

    @property
    def is_trained(self) -> bool:
        return self.share_done >= 1 or (self.config.until_goal and bool(self.progress.first_goal_episode))

    @property
    def missing_reward(self) -> str | None:
        """What shows that its training has never found the reward, if that is so."""
        progress, task = self.progress, self.agent.task
        if not progress.episodes or task.practice or self.config.reward == "none":
            return None
        if task.goal_test:
            return None if progress.first_goal_episode else "no training episode reached the goal"
        constant = progress.constant_return  # below 0 where each step costs until a goal ends the episode
        is_flat = constant is not None and (constant == 0 or (constant < 0 and progress.episodes > 1))
        return f"every training episode's return was {constant:g}" if is_flat else None

    @classmethod
    def at_random(cls, task: Task, config: RunConfig) -> "Run":
        """Chance, on the targets of a run with this config."""
        return cls(RandomAgent(task, config), config)

    def is_out_of_steps(self, episode: Episode) -> bool:
        budget = self.config.steps
        return episode.plan.learning and budget is not None and self.progress.steps + episode.steps >= budget

    def finish(self, episode: Episode) -> EpisodeRecord:
        """Refits after a training episode, and records any episode. May be slow."""
        record = episode.record()
        if episode.plan.learning:
            record.agent = self.agent.end_episode()
            self.count_episode(record, episode.states)
            if self.is_trained:
                record.agent |= self.agent.end_training()
        self.note(record)
        if self.folder and episode.plan.learning:
            self._save(self.folder)
        return record

    def note(self, record: EpisodeRecord) -> None:
        """Records an episode that taught nothing."""
        if self.folder:
            self.folder.append(record)

    def count_episode(self, record: EpisodeRecord, states: list[Array]) -> None:
        """Adds a training episode to the progress, and the coverage so far to its record."""
        self._count(record.steps, [record.success], [record.total_reward])
        record.coverage = self._visit(np.array(states))

    def finish_update(self, update: Update) -> UpdateRecord:
        self._count(update.steps, update.successes, update.total_rewards)
        record = UpdateRecord(episode=self.progress.episodes, steps=self.progress.steps, agent=update.figures)
        record.coverage = self._visit(update.states)
        if update.successes:
            record.success_rate = float(np.mean(update.successes)) if self.agent.task.goal_test else None
            record.mean_return = float(np.mean(update.total_rewards))
        if self.folder:
            self.folder.append(record)
            if self.is_trained or time.monotonic() - self._saved_at > SAVE_PERIOD:
                self._save(self.folder)
        return record

    def _count(self, steps: int, successes: list[bool], returns: list[float]) -> None:
        progress = self.progress
        seen = {*map(float, returns), *([progress.constant_return] if progress.episodes else [])}
        progress.constant_return = seen.pop() if len(seen) == 1 else None
        if any(successes) and progress.first_goal_episode is None:
            progress.first_goal_episode = progress.episodes + successes.index(True) + 1
        progress.episodes += len(successes)
        progress.steps += steps

    def _visit(self, states: Array) -> int | None:
        """Returns the coverage so far."""
        self.progress.visited_cells = sorted(self.agent.task.cells(states).union(self.progress.visited_cells))
        return len(self.progress.visited_cells) or None

    def _save(self, folder: RunFolder) -> None:
        self._saved_at = time.monotonic()
        config = self.config.model_dump(mode="json")
        self.checkpoint_sha256 = save_checkpoint(folder.checkpoint, self.agent, config, self.progress)
