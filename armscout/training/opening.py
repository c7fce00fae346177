"""Opening a run for a command or for the Python API."""

from dataclasses import replace

from armscout.simulator import sim
from armscout.training.agents import AGENTS, with_default_agent
from armscout.training.faults import practised_faults
from armscout.training.tasks import load_task, require_healthy_training
from armscout_core.config.settings import Settings
from armscout_core.description.dynamics_file import written_in_place
from armscout_core.errors import warn
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.plan import plan_run
from armscout_core.learning.run import Run


def open_quietly(given: Settings, checkpoint: Checkpoint | None = None) -> Run:
    given = practised_faults(checkpoint) | given if checkpoint else with_default_agent(given)
    plan = plan_run(AGENTS, load_task, given, checkpoint)
    if checkpoint is None and not plan.kind.learns_in_node:
        require_healthy_training(plan.config)
    if plan.task.practice:
        faults = sim.self_contained(plan.config.faults, plan.task)
        plan = replace(plan, config=plan.config.model_copy(update={"faults": faults}))
    if cell := plan.task.on_arm:
        dynamics = written_in_place(plan.config.dynamics, cell.arm.profile)
        plan = replace(plan, config=plan.config.model_copy(update={"dynamics": dynamics}))
    return plan.open()


def open_given(given: Settings, checkpoint: Checkpoint | None) -> Run:
    """It also says what is odd about the run."""
    run = open_quietly(given, checkpoint)
    warn(run.warnings)
    return run
