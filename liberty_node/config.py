"""The settings of PPO and of LIBERTY's shaping. The defaults suit Gymnasium's MuJoCo tasks."""

from typing import ClassVar, Literal

from pydantic import Field, model_validator

from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Schema

MAX_ROLLOUT = 2**20  # steps of all environments together, which keeps training under 2 GB


class PpoConfig(RunConfig):
    changeable: ClassVar[tuple[str, ...]] = (
        *RunConfig.changeable,
        *("device", "threads", "live_steps", "live_learning_rate"),
    )

    envs: int = Field(16, ge=1, le=4096)
    """The number of environments that are stepped together."""
    rollout_steps: int = Field(128, ge=2)
    """The steps that each environment takes between two updates."""
    epochs: int = Field(5, ge=1, le=100)
    """The passes over a rollout in each update."""
    minibatch: int = Field(256, ge=2)
    """The number of samples in each gradient step."""
    learning_rate: float = Field(1e-3, gt=0)
    """The optimiser's step size."""
    decay_share: float = Field(0.5, ge=0, le=1)
    """The final fraction of training, over which the learning rate falls to zero."""
    gamma: float = Field(0.99, ge=0, lt=1)
    """The discount factor."""
    gae_lambda: float = Field(0.95, ge=0, le=1)
    """λ of generalised advantage estimation."""
    clip_range: float = Field(0.2, gt=0)
    """How far an action's probability ratio may move from 1."""
    entropy_weight: float = Field(0.0, ge=0)
    """The weight of the policy's entropy in the loss."""
    initial_std: float = Field(0.6, gt=0)
    """The standard deviation of continuous actions at the start."""
    hidden_size: int = Field(64, ge=1, le=2048)
    """Units in each of the two hidden layers of the actor and of the critic."""
    activation: Literal["tanh", "elu"] = "tanh"
    """The activation function of the hidden layers."""
    conv_width: int = Field(32, ge=1, le=128)
    """The channels in the first convolutional layer, when observations are images."""
    clip_rewards: bool = False
    """Learn from each reward's sign, as is usual on Atari."""
    device: str = "cpu"
    """The torch device for updates, such as `cuda`. Only images are also encoded there while acting."""
    threads: int = Field(2, ge=1, le=256)
    """Threads for Fetch's physics. They do not change the result."""
    live_steps: int = Field(1000, ge=2, le=MAX_ROLLOUT)
    """A node updates its policy after the episode that completes this many steps, and after its last one."""
    live_learning_rate: float = Field(1e-4, gt=0)
    """The step size of a node's updates."""

    aligned_frame: Literal["none", "object", "goal", "joints"] = "none"
    """Our addition: turn x to the object, or from it to the goal; or show the goal in the joints' terms."""
    mirror: bool = False
    """Our addition: reflect that frame so that left and right are one case. It needs `aligned_frame`."""
    hindsight_weight: float = Field(0.0, ge=0)
    """Our addition: the weight of a loss that imitates past actions, as if their outcome were the goal."""
    hindsight_until: float = Field(0.6, gt=0)
    """The training success rate at which `hindsight_weight` has fallen to zero."""
    hindsight_goal: Literal["soon", "final"] = "soon"
    """Which outcome counts as the goal: the position 3 to 30 steps later, or at the episode's end."""
    start_in_hand: float = Field(0.0, ge=0, le=1)
    """Our addition: the fraction of training episodes that start with the object grasped. Not in a node."""
    start_under_hand: float = Field(0.0, ge=0, le=1)
    """Our addition: a further fraction that start with it on the table, under the open hand. Likewise."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "PpoConfig":
        if self.envs * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"envs times rollout_steps may be at most {MAX_ROLLOUT}")
        return self


class BonusConfig(Schema):
    shaping_scale: float = Field(0.1, ge=0)
    """The size of LIBERTY's potential or a baseline's bonus, in units of normalised reward. 0 is off."""


class ShapingConfig(BonusConfig):
    shaping_horizon: int = Field(1, ge=1, le=100)
    """h: the shaping reward compares states this many steps apart. Only 1 keeps the optimal policy."""
    inverse_dynamics: bool = True
    """Include the inverse dynamics term in the metric."""
    metric_passes: int = Field(1, ge=1, le=100)
    """How often the metric learns from a random half of each rollout."""


class LibertyConfig(ShapingConfig, PpoConfig):
    unpaid_reward: bool = False
    """Our addition: a second potential, the reward that has been earned and not yet paid."""
    earned_in_metric: bool = False
    """Our addition: the metric takes that potential's reward for each step, also without `unpaid_reward`."""


class BaselineConfig(BonusConfig, PpoConfig):
    pass
