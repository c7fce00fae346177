"""Progress on stderr: bars on a terminal, and plain lines in a log."""

from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from armscout.training import rollouts
from armscout_core.learning.episode import EpisodeRecord, Record, UpdateRecord
from armscout_core.learning.run import Run
from armscout_core.tasks.task import Task

LINES_PER_BAR = 5


class ProgressBars(Progress):
    """The bars of one command, for one task."""

    def __init__(self, task: Task) -> None:
        self.goal_test = task.goal_test
        console = Console(stderr=True)
        columns = TextColumn("{task.description:<10}"), BarColumn(), MofNCompleteColumn()
        note = TextColumn("{task.fields[note]}")
        super().__init__(
            *columns, note, TimeElapsedColumn(), console=console, disable=not console.is_terminal
        )

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self.disable:  # rich would print an empty line
            self.stop()


class Bar:
    """Counts episodes, or their steps."""

    def __init__(
        self, bars: ProgressBars, label: str, total: int, *, done: int = 0, in_steps: bool = False
    ) -> None:
        self._bars, self._label, self._total, self._done, self._in_steps = bars, label, total, done, in_steps
        self._id = bars.add_task(label, total=total, completed=done, note="")
        self._note = "no episode has ended"
        self.episodes: list[EpisodeRecord] = []

    def add(self, record: Record) -> None:
        before = self._done
        if isinstance(record, UpdateRecord):
            self._done = min(record.steps if self._in_steps else record.episode, self._total)
            if record.success_rate is not None:
                self._note = f"{record.success_rate:.0%} reached lately"
            elif record.mean_return is not None:
                self._note = f"return {record.mean_return:.4g}"
        else:
            self.episodes.append(record)
            self._done += record.steps if self._in_steps else 1
            reached = sum(episode.success for episode in self.episodes)
            self._note = f"{reached} reached" if self._bars.goal_test else f"return {record.total_reward:.4g}"
        self._bars.update(self._id, completed=self._done, note=self._note)
        is_milestone = before * LINES_PER_BAR // self._total < self._done * LINES_PER_BAR // self._total
        if self._bars.disable and is_milestone:
            unit = "steps" if self._in_steps else "episodes"
            self._bars.console.out(f"{self._label}: {self._done}/{self._total} {unit}, {self._note}")


def score_with_bars(bars: ProgressBars, run: Run, episodes: int, seed: int) -> rollouts.Scores:
    runs = {Bar(bars, label, episodes): each for label, each in rollouts.contenders(run).items()}
    return rollouts.Scores(*(evaluate_with_bar(bar, each, episodes, seed) for bar, each in runs.items()))


def evaluate_with_bar(bar: Bar, run: Run, episodes: int, seed: int) -> list[EpisodeRecord]:
    for record in rollouts.evaluate(run, episodes, seed):
        bar.add(record)
    return bar.episodes[-episodes:]
