"""The parameters that nodes take besides the task's and the agent's."""

from pydantic import Field, model_validator

from armscout_core.config.run_config import JointList, TaskConfig
from armscout_core.config.settings import Schema


class NodeConfig(Schema):
    lockstep: bool = False
    """Advance only when each state is answered: repeatable, and as fast as the CPU allows."""
    lockstep_timeout: float = Field(default=30.0, gt=0)
    """s of wall-clock time after which a missing lock-step message is an error."""
    driver: str | None = None
    """One of the profile's drivers, for a physical arm. Default: the simulator."""

    @model_validator(mode="after")
    def _hardware_is_in_real_time(self) -> "NodeConfig":
        if self.lockstep and self.driver:
            raise ValueError("a driver runs in real time, so lockstep must be false")
        return self


class CellNodeConfig(NodeConfig, TaskConfig):
    """What the simulator and the guard both take."""


class GuardConfig(CellNodeConfig):
    speed_share: float = Field(1.0, ge=0.3, le=1)
    """The share of each joint's top speed that the guard allows."""


class SimConfig(CellNodeConfig):
    seized: JointList = ()
    """Joints that are stuck without the other nodes being told. It can change while the node runs."""
    scene_seed: int = Field(0, ge=0)
    """Draws the object's place, at the start and at each call of `sim/reset_scene`."""


class DisplayConfig(CellNodeConfig):
    viewer: bool = False
    """Open MuJoCo's viewer on the arm."""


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
    follow: bool = False
    """Decide only when a player cues it, on recorded states. The replay launch sets this."""

    @model_validator(mode="after")
    def _follows_only_a_recording(self) -> "ControllerConfig":
        if self.follow and not (self.lockstep and self.checkpoint and not self.learn):
            raise ValueError("follow needs lockstep and a checkpoint, and cannot learn")
        return self
