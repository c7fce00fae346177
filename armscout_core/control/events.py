"""What a controller announces."""

from typing import Any, Protocol

from armscout_core.config.definitions import is_task_file
from armscout_core.config.migration import FORMAT_VERSION
from armscout_core.learning.run import Run


class Reporter(Protocol):
    """Publishes one of a node's events."""

    def __call__(self, event: str, message: str, *, problem: bool = False, **values: Any) -> None: ...


def report_run(report: Reporter, run: Run) -> None:
    """All that a reader of a bag needs to rebuild the task."""
    config = run.config
    kept = f"; writing to {run.folder.path.resolve()}" if run.folder else ""
    own_task: dict[str, Any] = {}
    if is_task_file(config.task):
        own_task["definition"] = run.arm_task.definition.model_dump(mode="json")
    report(
        "run",
        f"{config.agent} on {config.task}, locked joints: {config.as_parameters()['locked']}{kept}",
        format_version=FORMAT_VERSION,
        config=config.model_dump(mode="json"),
        profile=run.arm_task.arm.profile.model_dump(mode="json"),
        checkpoint_sha256=run.checkpoint_sha256,
        **own_task,
    )
