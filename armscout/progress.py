"""Progress on stderr: bars on a terminal, and plain lines in a log."""

from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from armscout_core.episode import EpisodeRecord

LINES_PER_BAR = 5


class ProgressBars(Progress):
    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = TextColumn("{task.description:<10}"), BarColumn(), MofNCompleteColumn()
        reached = TextColumn("{task.fields[reached]} reached")
        super().__init__(
            *columns, reached, TimeElapsedColumn(), console=console, disable=not console.is_terminal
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
        self._id = bars.add_task(label, total=total, completed=done, reached=0)
        self.records: list[EpisodeRecord] = []

    def add(self, record: EpisodeRecord) -> None:
        self.records.append(record)
        before, self._done = self._done, self._done + (record.steps if self._in_steps else 1)
        reached = sum(record.success for record in self.records)
        self._bars.update(self._id, completed=self._done, reached=reached)
        is_milestone = before * LINES_PER_BAR // self._total < self._done * LINES_PER_BAR // self._total
        if self._bars.disable and is_milestone:
            unit = "steps" if self._in_steps else "episodes"
            self._bars.console.out(f"{self._label}: {self._done}/{self._total} {unit}, {reached} reached")
