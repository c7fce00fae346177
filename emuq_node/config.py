"""Settings of EMU-Q and RFF-Q. The defaults suit `jaco-reach`; `config/agents/` holds the rest."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from armscout_core.config.run_config import RunConfig, mapping_from_text

LengthScale = Annotated[float, Field(ge=1e-3, le=1e3)]


Schedule = Annotated[dict[PositiveInt, NonNegativeFloat], BeforeValidator(mapping_from_text)]


class FeatureConfig(RunConfig):
    """The settings of the random features, which EMU-Q and its baselines share."""

    features: int = Field(500, ge=2, le=4000, multiple_of=2)
    """M, the number of Fourier features."""
    state_length_scale: LengthScale = 0.2
    """The state's length scale."""
    velocity_length_scale: LengthScale = 2.0
    """The joint velocities' length scale."""
    action_length_scale: LengthScale = 3.0
    """The action's length scale."""
    goal_length_scale: LengthScale = 0.3
    """The target's length scale, without `relabel`."""
    action_levels: int = Field(2, ge=2, le=64)
    """Candidate values in each action dimension."""
    gamma: float = Field(0.9, ge=0, lt=1)
    """γ, the discount factor of Q."""


class EmuqConfig(FeatureConfig):
    """The settings of EMU-Q."""

    changeable = (*RunConfig.changeable, "kappa", "kappa_schedule")
    live = ("kappa",)

    alpha: float = Field(0.1, ge=1e-4, le=1e4)
    """α, the prior's precision."""
    beta: float = Field(1.0, ge=1e-4, le=1e4)
    """β, the noise's precision."""
    eta: float = Field(0.9, ge=0, lt=1)
    """η, the discount factor of U."""
    kappa: float = Field(0.1, ge=0, le=1e6)
    """κ, the weight of exploration."""
    kappa_schedule: Schedule = Field(default_factory=dict)
    """κ from an episode on, such as `{11: 0, 16: 0.1}`."""
    max_sweeps: int = Field(30, ge=1, le=10_000)
    """The most passes to solve Q or U."""
    tolerance: float = Field(1e-3, ge=0)
    """ε, the change of weights that ends them."""
    relabel: bool = True
    """Our addition: solve Q anew for each goal."""
    nearest_steps: int = Field(0, ge=0, le=1000)
    """Our addition: also reward this many steps nearest to the goal."""
    pessimism: float = Field(1.0, ge=0)
    """Our addition: standard deviations taken from Q to exploit."""
    optimism: float = Field(300.0, ge=0)
    """Our addition: standard deviations added to U to explore."""
    clip_targets: bool = True
    """Our addition: clip regression targets to the possible returns."""
    dull_failures: bool = False
    """Our addition: give U its lowest value after a failure."""
    exploration: Literal["uncertainty", "random"] = "uncertainty"
    """By Q + κU, or at random."""
    actions: Literal["auto", "torque", "hand_velocity"] = "auto"
    """Our addition: `auto` is `hand_velocity` on a driver, and from four free joints up."""
    hand_speed: float = Field(1.0, ge=0.01, le=100)
    """For `hand_velocity`, in goal radii per step."""
    hand_length_scale: LengthScale = 2.0
    """For `hand_velocity`: the position's length scale, in goal radii."""
    hand_response_time: float = Field(0.8, gt=0, le=100)
    """For `hand_velocity`: the s to follow a new velocity."""
    hand_nearest_steps: int = Field(10, ge=0, le=1000)
    """`nearest_steps` for `hand_velocity`."""


class QLearningConfig(FeatureConfig):
    """The settings of linear Q-learning, which RFF-Q and DORA share."""

    learning_rate: float = Field(0.5, gt=0, le=1)
    """The step size of Q-learning."""
    ties: Literal["random", "first"] = "random"
    """The choice among equally good actions."""
    fourier_order: int = Field(0, ge=0)
    """If above 0, use the Fourier basis of this order."""


class RffqConfig(QLearningConfig):
    """The settings of RFF-Q, which explores ε-greedily."""

    epsilon: float = Field(0.1, ge=0, le=1)
    """The fraction of random actions in training."""


class DoraConfig(QLearningConfig):
    """The settings of DORA, which explores by its E-values."""

    eta: float = Field(0.9, ge=0, lt=1)
    """The discount factor of the E-values."""
    count_rate: float = Field(0.1, gt=0, lt=1)
    """The step size of the E-values."""
    temperature: float = Field(0.1, gt=0)
    """Of the softmax over Q."""
