"""Opening a run for a command, which says what is odd about it."""

import sys

from armscout.training.agents import AGENTS, with_default_agent
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings
from armscout_core.errors import printable
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run


def open_given(given: Settings, checkpoint: Checkpoint | None) -> Run:
    run = open_run(AGENTS, load_task, given if checkpoint else with_default_agent(given), checkpoint)
    warn(run.warnings)
    return run


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"armscout: warning: {printable(warning)}", file=sys.stderr)
