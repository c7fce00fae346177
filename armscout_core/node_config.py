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
    """All that `guard_node` takes."""


class SimConfig(CellNodeConfig):
    scene_seed: int = Field(0, ge=0)
    """Draws the object's place, at the start and at each call of `sim/reset_scene`."""


class ControllerConfig(NodeConfig):
    checkpoint: str | None = None
    """A run folder, a checkpoint file or a shipped policy's task, to start from."""
    learn: bool | None = None
    """Whether to train before serving goals. Default: only without a checkpoint."""
    out: str | None = None
    """The run folder. Default when learning: a new one under `runs/`."""
    resume: bool = False
    """Continue the run in `out`."""
    eval_episodes: int = Field(0, ge=0, le=100_000)
    """Unseen targets to score on before serving goals."""
    autoplay: bool = False
    """Go on playing unseen targets until the first goal arrives."""
    exit_when_done: bool = False
    """Exit after training and evaluation, instead of serving goals."""
