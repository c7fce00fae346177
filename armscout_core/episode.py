"""One episode between an agent and an arm, whether a Gymnasium loop or a node drives it."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from armscout_core.agent import Agent, EpisodePlan, Transition
from armscout_core.arrays import Array
from armscout_core.task import Observation

Phase = Literal["training", "evaluation", "goal"]
_STREAMS: dict[Phase, int] = {"training": 1, "evaluation": 2, "goal": 3}


class EpisodeRecord(BaseModel):
    phase: Phase
    episode: int
    steps: int
    success: bool
    goal: list[float]
    coverage: int | None = None  # grid cells visited in training so far
    agent: dict[str, float] = {}


def target_seed(seed: int, phase: Phase, number: int) -> int:
    """Seeds an episode's target. Phases draw from separate streams, so evaluation's are unseen."""
    sequence = np.random.SeedSequence([seed, _STREAMS[phase], number])
    return int(sequence.generate_state(1, np.uint64)[0])


class Episode:
    def __init__(self, agent: Agent, seed: int, phase: Phase, number: int, goal: Array) -> None:
        """Prepares the agent for `goal`, which may be slow."""
        rng = np.random.default_rng([seed, _STREAMS[phase], number, 1])
        self.plan = EpisodePlan(number, goal, phase == "training", rng)
        self.phase = phase
        self.steps = 0
        self.success = False
        self.states: list[Array] = []
        self._agent = agent
        agent.begin_episode(self.plan)

    def act(self, observation: Observation) -> Array:
        self._before, self._action = observation, self._agent.act(observation)
        if not self.states:
            self.states.append(observation.state)
        return self._action

    def observe(self, after: Observation, reward: float, terminated: bool, *, trusted: bool = True) -> None:
        """The outcome of the last action. An untrusted step counts, but teaches nothing."""
        self.steps += 1
        self.success |= reward > 0
        self.states.append(after.state)
        if self.plan.learning and trusted:
            self._agent.learn(Transition(self._before, self._action, reward, after, terminated))

    def record(self) -> EpisodeRecord:
        return EpisodeRecord(
            phase=self.phase,
            episode=self.plan.number,
            steps=self.steps,
            success=self.success,
            goal=self.plan.goal.tolist(),
        )
