"""EMU-Q: explore by minimising the uncertainty of Q. docs/method.md gives the equations."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from armscout_core.agent import Agent, EpisodePlan, Transition
from armscout_core.arrays import Array
from armscout_core.errors import RunError
from armscout_core.task import Observation, Task
from emuq_node.config import EmuqConfig
from emuq_node.encoding import Encoding
from emuq_node.memory import Memory
from emuq_node.posterior import Posterior
from emuq_node.refit import Backup, next_values, solve

UNBOUNDED = (-np.inf, np.inf)


class Options(NamedTuple):
    """The candidates at one state. A step's next state is the next step's state, so these are kept."""

    observation: Observation
    phi: Array  # (K, M)
    whitened: Array  # (K, M)
    variances: Array  # (K,)


class Emuq(Agent):
    def __init__(self, task: Task, config: EmuqConfig) -> None:
        super().__init__(task, config)
        self.config = config
        self.kappa_override: float | None = None  # set on a running node; wins over the schedule
        self._relabels = config.relabel and task.has_targets
        self.encoding = Encoding(task, config, goal_in_state=not self._relabels)
        self.q_weights = np.zeros(config.features)
        self.u_weights = np.zeros(config.features)
        self._start_empty()
        # Rewards lie in [-1, 1] and end the episode; r_exp lies in [-V_max, 0] at every step.
        self._q_bounds = (0.0 if task.has_targets else -1.0, 1.0)
        self._u_bounds = (-self.posterior.max_variance / (1 - config.eta), 0.0)
        if not config.clip_targets:
            self._q_bounds = self._u_bounds = UNBOUNDED

    @property
    def kappa(self) -> float:
        if not self.plan.learning:
            return 0.0
        if self.kappa_override is not None:
            return self.kappa_override
        started = [first for first in self.config.kappa_schedule if first <= self.plan.number]
        return self.config.kappa_schedule[max(started)] if started else self.config.kappa

    def begin_episode(self, plan: EpisodePlan) -> None:
        super().begin_episode(plan)
        self._options = None
        self.memory.reserve()
        self.posterior.settle()  # the last episode may have been abandoned
        if self._relabels and len(self.memory):
            # From zero, so that the answer for a goal does not depend on the goals before it.
            self.q_weights = self._solve_q(np.zeros_like(self.q_weights))

    def act(self, observation: Observation) -> Array:
        if self.plan.learning and self.config.exploration == "random":
            return self.random_action()
        if self._options is None or self._options.observation is not observation:
            self._options = self._look(
                observation, self.encoding.features.of_state(self.encoding.state(observation))
            )
        return np.asarray(self.encoding.candidates[self._choose(self._options)[0]])

    def learn(self, transition: Transition) -> None:
        """Lines 6 to 10 of Algorithm 1."""
        action = self.encoding.action(transition.action)
        phi, next_features = self.memory.add(
            state=self.encoding.state(transition.before),
            action=action,
            reward=transition.reward,
            next_state=self.encoding.state(transition.after),
            achieved=transition.after.achieved,
            terminated=transition.terminated,
        )
        candidate, options = self.encoding.features.candidate_index(action), self._options
        if candidate is not None and options is not None and options.observation is transition.before:
            gain = self.posterior.add(phi, options.whitened[candidate])
        else:
            gain = self.posterior.add(phi)
        self._options = options = self._look(transition.after, next_features)
        _, next_q, next_u = self._choose(options)
        exploration_reward = float(options.variances.sum()) / len(options.phi) - self.posterior.max_variance
        goes_on = not transition.terminated
        q_target = transition.reward + self.config.gamma * goes_on * next_q
        u_target = exploration_reward + self.config.eta * (goes_on or self._relabels) * next_u
        self.q_weights += gain * (_clip(q_target, self._q_bounds) - phi @ self.q_weights)
        self.u_weights += gain * (_clip(u_target, self._u_bounds) - phi @ self.u_weights)

    def end_episode(self) -> dict[str, float]:
        """Lines 12 to 15 of Algorithm 1."""
        if not len(self.memory):
            return {"kappa": self.kappa}
        self.posterior.settle()
        if not self._relabels:  # else Q was solved for this goal, and will be for the next
            self.q_weights = self._solve_q(self.q_weights)
        if self.config.pessimism:  # it needs each action's variance anyway, and now, not at the next goal
            variance = (self._next_deviations() ** 2).mean(axis=1)
        else:
            variance = self.posterior.stored_average_variances(self.memory["next_features"])
        self.u_weights = self._solve_u(variance - self.posterior.max_variance)
        if not np.isfinite([self.q_weights, self.u_weights]).all():
            raise RunError("EMU-Q's values diverged; set clip_targets, or raise alpha")
        return {"kappa": self.kappa, "mean_variance": float(variance.mean())}

    def tensors(self) -> dict[str, Array]:
        weights = {"q_weights": self.q_weights, "u_weights": self.u_weights}
        return (
            self.encoding.tensors()
            | self.memory.tensors()
            | weights
            | {"precision": self.posterior.precision}
        )

    def restore(self, tensors: Mapping[str, Array]) -> None:
        self.encoding.restore(tensors)
        self._start_empty()
        self.posterior.set_precision(tensors["precision"])
        self.memory.restore(tensors)
        self.q_weights[:], self.u_weights[:] = tensors["q_weights"], tensors["u_weights"]

    def _start_empty(self) -> None:
        features = self.encoding.features
        self.posterior = Posterior(features, self.config.alpha, self.config.beta)
        sizes = len(self.encoding.low), self.encoding.action_size, len(self.task.goal_space.low)
        self.memory = Memory(features, *sizes)
        self._deviations: Array = np.empty(0)
        self._options: Options | None = None

    def _look(self, observation: Observation, state_features: Array) -> Options:
        phi = self.encoding.features.with_candidates(state_features)
        whitened = self.posterior.whiten(phi)
        return Options(observation, phi, whitened, np.square(whitened).sum(axis=1))

    def _choose(self, options: Options) -> tuple[int, float, float]:
        """π(s) as a candidate's index, with its Q and U. Doubt attracts an explorer and repels an exploiter."""
        q, u, kappa = options.phi @ self.q_weights, options.phi @ self.u_weights, self.kappa
        doubt = kappa * self.config.optimism if kappa else -self.config.pessimism
        best = int((q + kappa * u + doubt * np.sqrt(options.variances)).argmax())
        return best, float(q[best]), float(u[best])

    def _next_deviations(self) -> Array:
        """The posterior standard deviation at each (s', aₖ), (N, K). No goal changes it."""
        if len(self._deviations) != len(self.memory):
            self._deviations = np.sqrt(self.posterior.stored_variances(self.memory["next_features"]))
        return self._deviations

    def _solve_q(self, start: Array) -> Array:
        if self._relabels:
            terminated = self.task.reached(self.memory["achieved"], self.plan.goal)
            reward = terminated.astype(float)
        else:
            terminated, reward = self.memory["terminated"], self.memory["reward"]
        if self.config.pessimism:
            bias = -self.config.pessimism * self._next_deviations()
        elif self._relabels:
            bias = np.zeros(1)
        else:  # the paper's Q is the value of the exploring policy
            bias = self.kappa * next_values(self.posterior, self.memory, self.u_weights)
        return self._solve(Backup(reward, self.config.gamma * ~terminated, 1.0, bias, self._q_bounds), start)

    def _solve_u(self, exploration_reward: Array) -> Array:
        # One target's end says nothing about what is left to explore for the others.
        goes_on = ~self.memory["terminated"] | self._relabels
        bias = next_values(self.posterior, self.memory, self.q_weights)
        backup = Backup(exploration_reward, self.config.eta * goes_on, self.kappa, bias, self._u_bounds)
        return self._solve(backup, self.u_weights)

    def _solve(self, backup: Backup, start: Array) -> Array:
        return solve(
            self.posterior, self.memory, backup, start, self.config.max_sweeps, self.config.tolerance
        )


def _clip(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])
