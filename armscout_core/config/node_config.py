"""The parameters that nodes take besides the task's and the agent's."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from armscout_core.config.definitions import JointList, RosName
from armscout_core.config.run_config import ROUGH, FileOrContent, Sensing, TaskConfig
from armscout_core.config.settings import Schema


def _numbers(value: Any) -> Any:
    """From `x,y` or `[x, y]`."""
    return value.strip("[]() ").replace(",", " ").split() or None if isinstance(value, str) else value


class NodeConfig(Schema):
    """What every node takes: its kind of time, and the arm's driver."""

    lockstep: bool = False
    """Advance the simulator as soon as each state is answered. Not with a driver."""
    lockstep_timeout: float = Field(default=30.0, gt=0)
    """Seconds that a node waits in lock-step before it fails."""
    driver: str | None = None
    """A driver in the profile. Default: the simulator."""

    @model_validator(mode="after")
    def _hardware_is_in_real_time(self) -> "NodeConfig":
        if self.lockstep and self.driver:
            raise ValueError("a driver runs in real time, so lockstep must be false")
        return self


class CellNodeConfig(NodeConfig, TaskConfig):
    """What the simulator and the guard both take."""


class GuardConfig(CellNodeConfig):
    """The parameters of `guard_node`."""

    speed_share: float = Field(1.0, ge=0.3, le=1)
    """The allowed fraction of each joint's top speed."""


class FaultyArmConfig(Schema):
    """How the arm of the simulator or of a stand-in differs from its model."""

    faults: FileOrContent = None
    """A faults file, its list, or `random:N`. A new value adds its faults at once."""
    dynamics: FileOrContent = None
    """A dynamics file, for a matched simulator."""
    rough: bool = ROUGH
    """Give a stand-in, or an arm that takes faults, a real arm's small flaws. `dynamics` turns it off."""
    sensing: Sensing = "reward"
    """Publish `at_goal` for `reward`, `tracked_hand` for `tracker`, or `marker_pose` for `marker`."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes `random:N`, and how the healthy arm differs from its model."""
    button: Annotated[tuple[float, float, float, float] | None, BeforeValidator(_numbers)] = None
    """The x, y, z and radius of a button, in m. A launch sets it."""
    faults_out: str | None = None
    """A file to keep the faults in. A launch sets it."""

    @property
    def is_rough(self) -> bool:
        """A matched simulator stays as it was matched."""
        return self.rough and not self.dynamics


class SimConfig(FaultyArmConfig, CellNodeConfig):
    """The parameters of `sim_node`."""

    seized: JointList = ()
    """Joints that are stuck, unknown to the other nodes."""
    scene_seed: int = Field(0, ge=0)
    """Fixes the object's positions."""
    block: Annotated[tuple[float, float] | None, BeforeValidator(_numbers)] = None
    """On a recover task: the x and y of a block to grip, in m."""


class DisplayConfig(CellNodeConfig):
    """The parameters of `display_node`."""

    viewer: bool = False
    """Open MuJoCo's viewer on the arm."""
    faults: FileOrContent = None
    """A simulated arm's true faults, to draw it as it is. A launch sets them."""
    rough: bool = ROUGH
    """Whether that arm is a rough one."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes `random:N`, and a rough arm's flaws."""


class ControllerConfig(NodeConfig):
    """How a controller node goes about its run."""

    checkpoint: str | None = None
    """A run folder, a checkpoint, or a shipped policy's task."""
    same_arm: bool = False
    """Trust a stored calibrated model that no hand signal checks."""
    marker_topic: RosName = "marker_pose"
    """With `sensing: marker`: the topic of the detector's `PoseStamped`."""
    learn: bool | None = None
    """Train before taking goals. Default: true without a checkpoint."""
    out: str | None = None
    """The run folder. Default: under `runs/`."""
    resume: bool = False
    """Continue the run in `out`."""
    eval_episodes: int = Field(0, ge=0, le=100_000)
    """Unseen targets to score on before taking goals."""
    autoplay: bool = False
    """Play targets until the first goal arrives."""
    exit_when_done: bool = False
    """Exit after training and scoring."""
    follow: bool = False
    """Internal: decide when the controller in a recording did. `replay.launch.py` sets it."""

    @model_validator(mode="after")
    def _follows_only_a_recording(self) -> "ControllerConfig":
        if self.follow and not (self.lockstep and self.checkpoint and not self.learn):
            raise ValueError("follow needs lockstep and a checkpoint, and cannot learn")
        return self
