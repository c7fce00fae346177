"""TensorBoard's copy of a run's updates."""

from collections.abc import Iterator
from pathlib import Path

from armscout_core.learning.episode import Record, UpdateRecord


def logged(records: Iterator[Record], folder: Path, steps_done: int) -> Iterator[Record]:
    """Passes the records on. Events after `steps_done`, which a killed run may have left, are superseded."""
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(folder, purge_step=steps_done + 1, flush_secs=5) as writer:
        for record in records:
            assert isinstance(record, UpdateRecord)
            means = record.model_dump(include={"success_rate", "mean_return"}, exclude_none=True)
            for group, figures in (("episodes", means), ("agent", record.agent)):
                for name, value in figures.items():
                    writer.add_scalar(f"{group}/{name}", value, record.steps)
            yield record
