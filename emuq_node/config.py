"""Settings of EMU-Q and RFF-Q. The defaults suit `jaco-reach`; `config/agents/` holds the rest."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from armscout_core.config.run_config import RunConfig, mapping_from_text

LengthScale = Annotated[float, Field(ge=1e-3, le=1e3)]


Schedule = Annotated[dict[PositiveInt, NonNegativeFloat], BeforeValidator(mapping_from_text)]


class FeatureConfig(RunConfig):
    features: int = Field(500, ge=2, le=4000, multiple_of=2)
    """M, the number of random Fourier features."""
    state_length_scale: LengthScale = 0.2
    """The kernel's length scale for the state, other than an arm's velocities. Inputs span [0, 1]."""
    velocity_length_scale: LengthScale = 2.0
    """The kernel's length scale for an arm's joint velocities."""
    action_length_scale: LengthScale = 3.0
    """The kernel's length scale for the action."""
    goal_length_scale: LengthScale = 0.3
    """The kernel's length scale for the target, when the target is part of the state."""
    action_levels: int = Field(2, ge=2, le=64)
    """How many values of each continuous action dimension the agent chooses among."""
    gamma: float = Field(0.9, ge=0, lt=1)
    """γ, the discount factor of Q, the task's value function."""


class EmuqConfig(FeatureConfig):
    changeable = (*RunConfig.changeable, "kappa", "kappa_schedule")
    live = ("kappa",)

    alpha: float = Field(0.1, ge=1e-4, le=1e4)
    """α, the precision of the prior on the weights."""
    beta: float = Field(1.0, ge=1e-4, le=1e4)
    """β, the precision of the noise on the regression targets."""
    eta: float = Field(0.9, ge=0, lt=1)
    """η, the discount factor of U, the exploration value function."""
    kappa: float = Field(0.1, ge=0, le=1e6)
    """κ, the weight of exploration; 0 only exploits. The paper sets it to α."""
    kappa_schedule: Schedule = Field(default_factory=dict)
    """κ from a given episode on, such as `{11: 0, 16: 0.1}`. `kappa` applies before the first entry."""
    max_sweeps: int = Field(30, ge=1, le=10_000)
    """The most passes over the stored transitions when solving for Q or U."""
    tolerance: float = Field(1e-3, ge=0)
    """ε: solving ends once a pass changes the weights by less than this."""
    relabel: bool = True
    """Our addition: keep the target out of the state, and solve Q again for each new goal."""
    nearest_steps: int = Field(0, ge=0, le=1000)
    """Our addition: relabelling also rewards this many stored steps that end nearest to the goal."""
    pessimism: float = Field(1.0, ge=0)
    """Our addition: when exploiting, subtract this many posterior standard deviations from Q."""
    optimism: float = Field(300.0, ge=0)
    """Our addition: when exploring, add this many posterior standard deviations to U."""
    clip_targets: bool = True
    """Our addition: clip regression targets to the range of possible returns."""
    dull_failures: bool = False
    """Our addition: give U its lowest value after a failure, so that exploration does not seek failures."""
    exploration: Literal["uncertainty", "random"] = "uncertainty"
    """How actions are chosen in training: by Q + κU, or at random as a baseline."""
    actions: Literal["auto", "torque", "hand_velocity"] = "auto"
    """Our addition, for reach tasks. `auto` is `hand_velocity` on a driver, and from four free joints up."""
    hand_speed: float = Field(1.0, ge=0.01, le=100)
    """With `hand_velocity`: the speed that the agent asks of the hand, in goal radii per decision."""
    hand_length_scale: LengthScale = 2.0
    """With `hand_velocity`: the kernel's length scale for the hand's position, in goal radii."""
    hand_response_time: float = Field(0.8, gt=0, le=100)
    """With `hand_velocity`: the time in s that the joints take to follow a new velocity. More is gentler."""
    hand_nearest_steps: int = Field(10, ge=0, le=1000)
    """With `hand_velocity`: what takes the place of `nearest_steps`."""


class QLearningConfig(FeatureConfig):
    learning_rate: float = Field(0.5, gt=0, le=1)
    """The step size of Q-learning."""
    ties: Literal["random", "first"] = "random"
    """Which of several equally good actions is taken."""
    fourier_order: int = Field(0, ge=0)
    """If above 0, use the Fourier basis of this order (at most 65,536 features), not random features."""


class RffqConfig(QLearningConfig):
    epsilon: float = Field(0.1, ge=0, le=1)
    """The fraction of actions in training that are random."""


class DoraConfig(QLearningConfig):
    eta: float = Field(0.9, ge=0, lt=1)
    """The discount factor of the E-values, which DORA uses as visit counts."""
    count_rate: float = Field(0.1, gt=0, lt=1)
    """The step size for learning the E-values."""
    temperature: float = Field(0.1, gt=0)
    """The temperature of the softmax over Q, which sets how often DORA aims to try each action."""
