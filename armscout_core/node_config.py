"""The parameters that nodes take besides the task's and the agent's."""

from pydantic import Field

from armscout_core.config import TaskConfig
from armscout_core.settings import Schema


class NodeConfig(Schema):
    lockstep: bool = False
    """Advance only when each state is answered: repeatable, and as fast as the CPU allows."""
    lockstep_timeout: float = Field(30.0, gt=0)
    """s of wall-clock time after which a missing lock-step message is an error."""


class CellNodeConfig(NodeConfig, TaskConfig):
    """All that `sim_node` and `guard_node` take."""


class ControllerConfig(NodeConfig):
    checkpoint: str | None = None
    """A run folder or checkpoint file to run, instead of learning."""
    out: str | None = None
    """The run folder to learn into. Default: a new one under `runs/`."""
    resume: bool = False
    """Continue the run in `out`."""
    eval_episodes: int = Field(0, ge=0, le=100_000)
    """Unseen targets to score on before serving goals."""
    exit_when_done: bool = False
    """Exit after training and evaluation, instead of serving goals."""
