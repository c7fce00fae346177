"""Settings of EMU-Q and RFF-Q. The defaults suit `jaco-reach`; `config/agents/` holds the rest."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from armscout_core.config.run_config import RunConfig, mapping_from_text

LengthScale = Annotated[float, Field(ge=1e-3, le=1e3)]


Schedule = Annotated[dict[PositiveInt, NonNegativeFloat], BeforeValidator(mapping_from_text)]


class FeatureConfig(RunConfig):
    features: int = Field(500, ge=2, le=4000, multiple_of=2)
    """M, the number of Fourier features."""
    state_length_scale: LengthScale = 0.2
    """Kernel length scale of the state, an arm's velocities aside. Inputs are scaled to [0, 1]."""
    velocity_length_scale: LengthScale = 2.0
    """Kernel length scale of an arm's joint velocities."""
    action_length_scale: LengthScale = 3.0
    """Kernel length scale of the action."""
    goal_length_scale: LengthScale = 0.3
    """Kernel length scale of the target, when it is part of the state."""
    action_levels: int = Field(2, ge=2, le=64)
    """Candidate values per continuous action dimension."""
    gamma: float = Field(0.9, ge=0, lt=1)
    """γ, the discount of Q."""


class EmuqConfig(FeatureConfig):
    changeable = (*RunConfig.changeable, "kappa", "kappa_schedule")
    live = ("kappa",)

    alpha: float = Field(0.1, ge=1e-4, le=1e4)
    """α, the precision of the prior on the weights."""
    beta: float = Field(1.0, ge=1e-4, le=1e4)
    """β, the precision of the targets' noise."""
    eta: float = Field(0.9, ge=0, lt=1)
    """η, the discount of U."""
    kappa: float = Field(0.1, ge=0, le=1e6)
    """κ, the weight of exploration; 0 only exploits. The paper sets it to α."""
    kappa_schedule: Schedule = Field(default_factory=dict)
    """κ from a given episode on, such as `{11: 0, 16: 0.1}`. `kappa` holds until the first."""
    max_sweeps: int = Field(30, ge=1, le=10_000)
    """The most sweeps over the stored transitions in one solve."""
    tolerance: float = Field(1e-3, ge=0)
    """ε: a solve ends once the weights change by less."""
    relabel: bool = True
    """Our addition: one posterior for all targets, with Q solved again for each goal."""
    pessimism: float = Field(1.0, ge=0)
    """Our addition: exploit by Q minus this many posterior standard deviations."""
    optimism: float = Field(300.0, ge=0)
    """Our addition: explore by U plus this many posterior standard deviations, so all actions get tried."""
    clip_targets: bool = True
    """Our addition: clip regression targets to the range of possible returns."""
    dull_failures: bool = False
    """Our addition: U after a failure is its lowest value, not its highest, so failing is no lure."""
    exploration: Literal["uncertainty", "random"] = "uncertainty"
    """How training acts: by Q + κU, or at random as a baseline."""


class QLearningConfig(FeatureConfig):
    learning_rate: float = Field(0.5, gt=0, le=1)
    """The step size of Q-learning."""
    ties: Literal["random", "first"] = "random"
    """Which of several equally good actions is taken."""
    fourier_order: int = Field(0, ge=0)
    """Use the Fourier basis of this order instead of random features."""


class RffqConfig(QLearningConfig):
    epsilon: float = Field(0.1, ge=0, le=1)
    """The share of random actions in training."""


class DoraConfig(QLearningConfig):
    eta: float = Field(0.9, ge=0, lt=1)
    """The discount of the E-values."""
    count_rate: float = Field(0.1, gt=0, lt=1)
    """The step size of the E-values."""
    temperature: float = Field(0.1, gt=0)
    """Of the softmax over Q whose shares of the visits DORA follows."""
