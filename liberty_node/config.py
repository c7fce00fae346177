"""The settings of PPO and of LIBERTY's shaping. The defaults suit Gymnasium's MuJoCo tasks."""

from typing import ClassVar, Literal

from pydantic import Field, model_validator

from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Schema

MAX_ROLLOUT = 2**20  # steps of all environments together, which keeps training under 2 GB


class PpoConfig(RunConfig):
    """The settings of PPO, which every agent here is built on."""

    changeable: ClassVar[tuple[str, ...]] = (
        *RunConfig.changeable,
        *("device", "threads", "live_steps", "live_learning_rate"),
    )

    envs: int = Field(16, ge=1, le=4096)
    """Environments that are stepped together."""
    rollout_steps: int = Field(128, ge=2)
    """Each environment's steps between updates."""
    epochs: int = Field(5, ge=1, le=100)
    """Passes over each rollout."""
    minibatch: int = Field(256, ge=2)
    """Samples per gradient step."""
    learning_rate: float = Field(1e-3, gt=0)
    """The optimiser's step size."""
    decay_share: float = Field(0.5, ge=0, le=1)
    """The final fraction of training, over which the learning rate falls to zero."""
    gamma: float = Field(0.99, ge=0, lt=1)
    """The discount factor."""
    gae_lambda: float = Field(0.95, ge=0, le=1)
    """λ of generalised advantage estimation."""
    clip_range: float = Field(0.2, gt=0)
    """The limit on the probability ratio's change."""
    entropy_weight: float = Field(0.0, ge=0)
    """The entropy's weight in the loss."""
    initial_std: float = Field(0.6, gt=0)
    """The actions' first standard deviation. With replay it stays."""
    hidden_size: int = Field(64, ge=1, le=2048)
    """Units in each of two hidden layers."""
    activation: Literal["tanh", "elu", "relu"] = "tanh"
    """The hidden layers' activation."""
    conv_width: int = Field(32, ge=1, le=128)
    """Channels of the first convolution, for images."""
    clip_rewards: bool = False
    """Learn from each reward's sign."""
    device: str = "cpu"
    """The torch device for updates. Only `cpu` is tested."""
    threads: int = Field(2, ge=1, le=256)
    """Threads for Fetch's physics."""
    live_steps: int = Field(1000, ge=2, le=MAX_ROLLOUT)
    """The fewest steps between a node's updates."""
    live_learning_rate: float = Field(1e-4, gt=0)
    """The step size in a node."""

    first_inputs: int = Field(0, ge=0)
    """Our addition: learn from only this many of the observation's first numbers. 0 takes all."""
    aligned_frame: Literal["none", "object", "goal", "joints"] = "none"
    """Our addition: what to align the observations with."""
    mirror: bool = False
    """Our addition: make left and right one case in `aligned_frame`."""
    contact_speed: float = Field(0.0, ge=0)
    """Our addition: the most m/s at which the hand meets the object. 0 sets no limit."""
    hindsight_weight: float = Field(0.0, ge=0)
    """Our addition: the weight of hindsight imitation."""
    hindsight_until: float = Field(0.6, gt=0)
    """The success rate at which `hindsight_weight` reaches zero."""
    hindsight_goal: Literal["soon", "final"] = "soon"
    """The position 3 to 30 steps later, or the last."""
    replay_updates: float = Field(0.0, ge=0, le=20)
    """Our addition: gradient steps on stored experience for each step. Above 0, they replace PPO's."""
    relabelled_share: float = Field(0.6, ge=0, le=1)
    """The fraction of replayed steps whose goal is a place that the object reached later."""
    action_cost: float = Field(0.03, ge=0)
    """With replay: the weight of the squared actions in the actor's loss."""
    start_in_hand: float = Field(0.0, ge=0, le=1)
    """Our addition: the fraction of `train`'s episodes that start with the object grasped."""
    start_under_hand: float = Field(0.0, ge=0, le=1)
    """Our addition: the fraction that start with the object under the hand."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "PpoConfig":
        if self.envs * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"envs times rollout_steps may be at most {MAX_ROLLOUT}")
        return self


class BonusConfig(Schema):
    """What every exploration bonus takes."""

    shaping_scale: float = Field(0.1, ge=0)
    """The size of the potential or bonus, in normalised reward."""


class ShapingConfig(BonusConfig):
    """The settings of the paper's shaping."""

    shaping_horizon: int = Field(1, ge=1, le=100)
    """The steps between compared states; only 1 keeps the optimal policy."""
    inverse_dynamics: bool = True
    """Include inverse dynamics in the metric."""
    metric_passes: int = Field(1, ge=1, le=100)
    """The metric's passes over half of each rollout."""


class LibertyConfig(ShapingConfig, PpoConfig):
    """The settings of PPO with LIBERTY's shaping, and with our potential for late rewards."""

    unpaid_reward: bool = False
    """Our addition: a potential for reward that is earned and not yet paid."""
    earned_in_metric: bool = False
    """Our addition: the metric takes the earned reward."""


class BaselineConfig(BonusConfig, PpoConfig):
    """The settings of PPO with a baseline's exploration bonus."""
