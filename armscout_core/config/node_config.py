"""The parameters that nodes take besides the task's and the agent's."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from armscout_core.config.run_config import FileOrContent, JointList, Sensing, TaskConfig
from armscout_core.config.settings import Schema


def _pair(value: Any) -> Any:
    """From `x,y` or `[x, y]`."""
    return value.strip("[]() ").replace(",", " ").split() or None if isinstance(value, str) else value


class NodeConfig(Schema):
    lockstep: bool = False
    """Advance the simulator only when its last state is answered: repeatable, and as fast as possible."""
    lockstep_timeout: float = Field(default=30.0, gt=0)
    """Seconds of wall-clock time that a node waits for a lock-step message before it exits with an error."""
    driver: str | None = None
    """The physical arm's driver, by its name in the profile. Default: none, which means the simulator."""

    @model_validator(mode="after")
    def _hardware_is_in_real_time(self) -> "NodeConfig":
        if self.lockstep and self.driver:
            raise ValueError("a driver runs in real time, so lockstep must be false")
        return self


class CellNodeConfig(NodeConfig, TaskConfig):
    """What the simulator and the guard both take."""


class GuardConfig(CellNodeConfig):
    speed_share: float = Field(1.0, ge=0.3, le=1)
    """The fraction of each joint's top speed that the guard allows."""


class FaultyArmConfig(Schema):
    """How the arm of the simulator or of a stand-in differs from its model."""

    faults: FileOrContent = None
    """What is wrong with the arm: a YAML file, a list, or `random:N`. A new value adds its faults at once."""
    dynamics: FileOrContent = None
    """A file from `armscout replay` that makes the arm move like a recorded one. For reach tasks too."""
    sensing: Sensing = "reward"
    """Publish `at_goal` for `reward`, or `tracked_hand` for `tracker`."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes `random:N`, and how far each joint's inertia and friction are from the model's."""
    faults_out: str | None = None
    """A YAML file to keep the faults in. A launch makes it `faults.yaml` in the run folder."""


class SimConfig(FaultyArmConfig, CellNodeConfig):
    seized: JointList = ()
    """Joints that are stuck, which the other nodes are not told. It can be changed while the node runs."""
    scene_seed: int = Field(0, ge=0)
    """The seed for the object's position, at the start and at each call of `sim/reset_scene`."""
    block: Annotated[tuple[float, float] | None, BeforeValidator(_pair)] = None
    """On a recover task: puts a block to grip on the table, at this x and y in m, such as `0.1,-0.45`."""


class DisplayConfig(CellNodeConfig):
    viewer: bool = False
    """Open MuJoCo's viewer on the arm."""
    faults: FileOrContent = None
    """A simulated arm's true faults, to draw it as it is. A launch sets them."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes `random:N`."""


class ControllerConfig(NodeConfig):
    checkpoint: str | None = None
    """A trained policy to start from: a run folder, a checkpoint file, or the task of a shipped policy."""
    same_arm: bool = False
    """State that `scout`'s stored geometry is this very arm's. Needed if no signal of the hand checks it."""
    learn: bool | None = None
    """Train before accepting goals. Default: true without a checkpoint, false with one."""
    out: str | None = None
    """The run folder to write. Default: a new one under `runs/`, if the node learns."""
    resume: bool = False
    """Continue the run in `out`."""
    eval_episodes: int = Field(0, ge=0, le=100_000)
    """The number of unseen targets on which to score the policy before accepting goals."""
    autoplay: bool = False
    """Keep playing unseen targets until the first goal arrives. `fetch_sim.launch.py` turns it on."""
    exit_when_done: bool = False
    """Exit after training and evaluation, instead of waiting for goals."""
    follow: bool = False
    """Internal: decide when the controller in a recording did. `replay.launch.py` sets it."""

    @model_validator(mode="after")
    def _follows_only_a_recording(self) -> "ControllerConfig":
        if self.follow and not (self.lockstep and self.checkpoint and not self.learn):
            raise ValueError("follow needs lockstep and a checkpoint, and cannot learn")
        return self
