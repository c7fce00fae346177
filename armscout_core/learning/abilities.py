"""What only some agents can do. An `Agent` gives one of these, or None."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.kinematics.poses import HandPose
from armscout_core.learning.work import ReachMap, Work
from armscout_core.robot.faults import Diagnosis
from armscout_core.safety.law import SafetyLaw
from armscout_core.tasks.task import Transition


@dataclass(frozen=True)
class Update:
    """What one round of learning from many environments saw."""

    steps: int
    successes: list[bool]  # of each episode that ended
    total_rewards: list[float]  # likewise
    figures: dict[str, float]
    states: Array  # one for each step


class BatchLearner(ABC):
    """Learns from many environments at once, instead of episode by episode."""

    env_count: int
    env_options: dict[str, Any]  # for the tasks whose vector environment takes them

    @abstractmethod
    def improve(self, envs: VectorEnv[Any, Any, Any], share_done: float, rng: np.random.Generator) -> Update:
        """Steps `envs` for a while and learns from that. `share_done` of the run's budget is spent."""


class StepStore(ABC):
    """An agent's stored steps, and the uncertainty that they leave. States here lie in the unit cube."""

    serves_any_goal: bool  # the steps alone decide the policy, whichever goals they were made for
    limit: int  # the most steps that it can hold
    state_low: Array  # (d,) the state at the cube's origin
    state_span: Array  # (d,)

    @property
    @abstractmethod
    def visited(self) -> Array:
        """The state (N, d) after each stored step."""

    @abstractmethod
    def state_label(self, index: int) -> str:
        """What one number of its state is, for a plot. Its state need not be the task's."""

    @abstractmethod
    def absorb(self, transitions: Sequence[Transition]) -> None:
        """Takes in recorded steps. It needs `serves_any_goal`."""

    @abstractmethod
    def tensors_after(self, steps: int) -> dict[str, Array]:
        """The agent's tensors, had it seen only the first `steps`."""

    @abstractmethod
    def value_deviations(self, states: Array) -> Array:
        """The standard deviation (N,) of Q, from its variance averaged over the actions."""

    @abstractmethod
    def exploration_values(self, states: Array) -> Array:
        """U (N,) of the first action: the uncertainty that is still to be met from there."""


@dataclass(frozen=True)
class HandOffset:
    """What the cell's signal shows of the true hand, less the model's."""

    shift: Array  # (3,) m
    uncertainty: float  # m, the root mean square of its own error
    is_final: bool  # or else it still gets more exact


class HandWatch(ABC):
    """Compares the cell's signal of the hand with the model, outside practice."""

    @property
    @abstractmethod
    def is_blind(self) -> bool:
        """Whether the signal is silent, or says nothing of use."""

    @property
    @abstractmethod
    def sees(self) -> bool:
        """Whether it has been heard, and is not blind. At first neither holds."""

    @abstractmethod
    def measure(self) -> HandOffset | None:
        """None until it is known. Call it for each joint state, or the measurement starts again."""


class SelfModel(ABC):
    """An agent's model of its own arm, from practice. `Agent.act` gives the torques for each motion."""

    @property
    @abstractmethod
    def diagnosis(self) -> Diagnosis:
        """From the last practice."""

    @property
    @abstractmethod
    def frame_corrections(self) -> Array:
        """The corrected geometry, as `armscout_core.kinematics.corrections` describes it."""

    @property
    @abstractmethod
    def signal_problem(self) -> str | None:
        """Why a practice is holding the arm, if it is."""

    @property
    @abstractmethod
    def seconds_waited(self) -> float:
        """For how long this practice has held the arm until its signal came back."""

    @property
    @abstractmethod
    def hand_watch(self) -> HandWatch:
        """A hand that it finds far from the model's is a `change`."""

    @abstractmethod
    def listen_to(self, sensing: Sensing) -> None:
        """Says which signal the readings outside practice are from."""

    @property
    @abstractmethod
    def has_arrived(self) -> bool | None:
        """At the episode's target or at home, by its own belief. None while it is still under way."""

    @property
    @abstractmethod
    def change(self) -> str | None:
        """What shows that the arm is no longer the one that it practised on, if anything does."""

    @abstractmethod
    def sighting_errors(self) -> tuple[Array, Array]:
        """m (N,) from each place where practice found the hand to the profile's model, and to its own."""

    @abstractmethod
    def believed_hand(self, position: Array) -> Array:
        """(3,) m, at the joint angles (n,)."""

    @abstractmethod
    def hand_pose(self, position: Array) -> HandPose:
        """Likewise, with its orientation."""

    @abstractmethod
    def expected_errors(self, positions: Array) -> Array:
        """m (N,): the root mean square of the true hand's distance from the believed one, at (N, n)."""

    @abstractmethod
    def can_practise_from(self, position: Array) -> bool:
        """Whether the joint angles (n,) lie near enough to home, and far enough from everything else."""

    @abstractmethod
    def reach_map(self) -> ReachMap:
        """What is left of the workspace, beside a healthy arm's. It takes a few seconds."""

    @abstractmethod
    def prepare_work(self) -> None:
        """Loads what `new_work` needs, before there is an arm to keep waiting."""

    @abstractmethod
    def new_work(self, law: SafetyLaw, position: Array) -> Work:
        """By the model as it is now, under the guard's `law`. May be slow."""

    @abstractmethod
    def carry(self, is_carrying: bool) -> None:
        """While the gripper holds something, its weight is not taken for a `change`."""

    @abstractmethod
    def draw_target(self, rng: np.random.Generator) -> Array:
        """One (3,) that the corrected model can reach, for a cell that cannot know the true ones."""

    @abstractmethod
    def hold(self) -> None:
        """Ends what it was doing, and stays wherever the next joint state finds the arm."""

    @abstractmethod
    def go_home(self) -> None:
        """Likewise, but goes home from there."""

    @abstractmethod
    def check_fit(self) -> None:
        """Likewise, but makes a short motion, after which `change` says whether a stored model still fits."""
