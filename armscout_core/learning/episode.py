"""One episode between an agent and an arm, whether a Gymnasium loop or a node drives it."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from armscout_core.arrays import Array
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.tasks.task import Observation, Transition

Phase = Literal["training", "evaluation", "goal"]
_STREAMS: dict[Phase, int] = {"training": 1, "evaluation": 2, "goal": 3}
_UPDATE_STREAM = 4


class EpisodeRecord(BaseModel):
    """The outcome of one episode, as metrics.jsonl and the `episode_end` event have it."""

    phase: Phase
    episode: int
    steps: int
    success: bool
    total_reward: float = 0.0
    goal: list[float]
    error_m: float | None = None  # from the true hand to the goal at the end, where a simulation says it
    coverage: int | None = None  # grid cells visited in training so far
    agent: dict[str, float] = {}


class UpdateRecord(BaseModel):
    """One update from many environments. The counts are the run's so far; the means, its own episodes'."""

    phase: Literal["update"] = "update"
    episode: int
    steps: int
    success_rate: float | None = None
    mean_return: float | None = None
    coverage: int | None = None
    agent: dict[str, float] = {}


Record = EpisodeRecord | UpdateRecord


def update_rng(seed: int, steps: int) -> np.random.Generator:
    """All the randomness of the update that starts after `steps`, so that a resumed run repeats it."""
    return np.random.default_rng([seed, _UPDATE_STREAM, steps])


def target_seed(seed: int, phase: Phase, number: int) -> int:
    """Seeds an episode's target. Phases draw from separate streams, so evaluation's are unseen."""
    sequence = np.random.SeedSequence([seed, _STREAMS[phase], number])
    return int(sequence.generate_state(1, np.uint64)[0])


class Episode:
    """An agent's attempt at one goal, with its totals so far."""

    def __init__(self, agent: Agent, seed: int, phase: Phase, number: int, goal: Array) -> None:
        """Prepares the agent for `goal`, which may be slow."""
        rng = np.random.default_rng([seed, _STREAMS[phase], number, 1])
        self.plan = EpisodePlan(number, goal, phase == "training", rng)
        self.phase = phase
        self.steps = 0
        self.success = False
        self.error: float | None = None  # m
        self.total_reward = 0.0
        self.states: list[Array] = []
        self._agent = agent
        agent.begin_episode(self.plan)

    def act(self, observation: Observation) -> Array:
        self._before, self._action = observation, self._agent.act(observation)
        if not self.states:
            self.states.append(observation.state)
        return self._action

    def observe(
        self, after: Observation, reward: float, terminated: bool, *, success: bool, trusted: bool = True
    ) -> None:
        """The outcome of the last action. An untrusted step counts, but teaches nothing."""
        self.take(Transition(self._before, self._action, reward, after, terminated), success, trusted)

    def take(self, step: Transition, success: bool, trusted: bool) -> None:
        """As `observe`, for the earliest step that it has not yet been told of."""
        self.steps += 1
        self.success = success
        self.total_reward += step.reward
        self.states.append(step.after.state)
        if self.plan.learning and trusted:
            self._agent.learn(step)

    def record(self) -> EpisodeRecord:
        return EpisodeRecord(
            phase=self.phase,
            episode=self.plan.number,
            steps=self.steps,
            success=self.success,
            total_reward=self.total_reward,
            goal=self.plan.goal.tolist(),
            error_m=self.error,
        )
