"""EMU-Q: explore by minimising the uncertainty of Q. docs/reference/method-emuq.md gives the equations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.learning.abilities import StepStore
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.tasks.task import UNBOUNDED, Observation, Task, Transition
from emuq_node.config import EmuqConfig
from emuq_node.encoding import Encoding, TaskEncoding, require_encodable
from emuq_node.hand_encoding import HandEncoding, chooses_hand_velocity, holds_hand_velocities
from emuq_node.memory import Memory
from emuq_node.posterior import Posterior
from emuq_node.refit import Backup, next_values, solve

Q, U = slice(0, 1), slice(1, 2)  # rows of the weights


class Options(NamedTuple):
    """The candidates at one state. A step's next state is the next step's state, so these are kept."""

    observation: Observation
    phi: Array  # (K, M)
    whitened: Array  # (K, M)
    variances: list[float]  # plain floats: for a few candidates they are quicker than NumPy


def require_fit(task: Task, config: EmuqConfig) -> None:
    chooses_hand_velocity(task, config)  # which refuses a task that has no hand to drive
    require_encodable(task, config)


class Emuq(Agent):
    """The EMU-Q agent: Bayesian linear regression of Q, and of the exploration value U."""

    def __init__(self, task: Task, config: EmuqConfig) -> None:
        super().__init__(task, config)
        self.config = config
        self._live_kappa: float | None = None  # set on a running node; wins over the schedule
        self.relabels = config.relabel and task.has_targets
        self.drives_hand = chooses_hand_velocity(task, config)
        encoding = HandEncoding if self.drives_hand else TaskEncoding
        self.encoding: Encoding = encoding(task, config, goal_in_state=not self.relabels)
        self.encoding.nearest_steps = config.hand_nearest_steps if self.drives_hand else config.nearest_steps
        self.weights = np.zeros((2, config.features))  # m_Q and m_U
        self._options: Options | None = None
        self._start_empty()
        # r_exp lies in [-V_max, 0] at every step.
        self._q_bounds = task.value_bounds
        self._u_bounds = (-self.posterior.max_variance / (1 - config.eta), 0.0)
        self._u_of_failure = config.eta * self._u_bounds[0] * config.dull_failures
        if not config.clip_targets:
            self._q_bounds = self._u_bounds = UNBOUNDED

    @property
    def kappa(self) -> float:
        if not self.plan.learning:
            return 0.0
        if self._live_kappa is not None:
            return self._live_kappa
        started = [first for first in self.config.kappa_schedule if first <= self.plan.number]
        return self.config.kappa_schedule[max(started)] if started else self.config.kappa

    @property
    def joint_velocity(self) -> Array | None:
        return self.encoding.joint_velocity

    @property
    def step_store(self) -> StepStore:
        return _StoredSteps(self)

    def set_live(self, key: str, value: float) -> None:
        self._live_kappa = value

    def begin_episode(self, plan: EpisodePlan) -> None:
        super().begin_episode(plan)
        self._options = None
        self.memory.reserve()
        self.posterior.settle()  # the last episode may have been abandoned
        if self.relabels and len(self.memory):
            self._solve_for_goal()

    def act(self, observation: Observation) -> Array:
        if self.plan.learning and self.config.exploration == "random":
            if not self.drives_hand:
                return self.random_action()
            candidate = int(self.plan.rng.integers(len(self.encoding.candidates)))
            return self.encoding.task_action(candidate, observation)
        if self._options is None or self._options.observation is not observation:
            self._options = self._look(
                observation, self.encoding.features.of_state(self.encoding.state(observation))
            )
        return self.encoding.task_action(self._choose(self._options)[0], observation)

    def learn(self, transition: Transition) -> None:
        """Lines 6 to 10 of Algorithm 1."""
        action = self.encoding.action_taken(transition)
        phi, next_features = self.store(transition, action)
        candidate, options = self.encoding.features.candidate_index(action), self._options
        if candidate is not None and options is not None and options.observation is transition.before:
            gain = self.posterior.add(phi, options.whitened[candidate])
        else:
            gain = self.posterior.add(phi)
        self._options = options = self._look(transition.after, next_features)
        _, next_q, next_u = self._choose(options)
        exploration_reward = sum(options.variances) / len(options.phi) - self.posterior.max_variance
        goes_on = not transition.terminated
        q_target = transition.reward + self.config.gamma * goes_on * next_q
        u_target = exploration_reward + self.config.eta * (goes_on or self.relabels) * next_u
        u_target += self._u_of_failure * (transition.terminated and transition.reward < 0)
        targets = np.array([_clip(q_target, self._q_bounds), _clip(u_target, self._u_bounds)])
        self.weights += (targets - self.weights @ phi)[:, None] * gain

    def end_episode(self) -> dict[str, float]:
        """Lines 12 to 15 of Algorithm 1."""
        if not len(self.memory):
            return {"kappa": self.kappa}
        self.posterior.settle()
        variance = self._next_variance()  # now, so that a new goal does not wait for it
        if not self.relabels:  # else both are solved once the next goal is known
            self._refit(variance)
        return {"kappa": self.kappa, "mean_variance": float(variance.mean())}

    def tensors(self) -> dict[str, Array]:
        own = {"weights": self.weights, "precision": self.posterior.precision}
        return self.encoding.tensors() | self.memory.tensors() | own

    def restore(self, tensors: Mapping[str, Array]) -> None:
        if holds_hand_velocities(tensors) != self.drives_hand:  # the shapes alone may agree
            raise ValueError(
                f"it was trained with actions {'torque' if self.drives_hand else 'hand_velocity'}"
            )
        self.encoding.restore(tensors)
        self._start_empty()
        self.posterior.set_precision(tensors["precision"])
        self.memory.restore(tensors)
        self.weights[:] = tensors["weights"]

    def _start_empty(self) -> None:
        features = self.encoding.features
        self.posterior = Posterior(features, self.config.alpha, self.config.beta)
        sizes = len(self.encoding.low), self.encoding.action_size, len(self.task.goal_space.low)
        self.memory = Memory(features, *sizes)
        self._deviations: Array = np.empty(0)

    def store(self, transition: Transition, action: Array) -> tuple[Array, Array]:
        """Adds a step to the memory, with its encoded `action`. Returns φ(s, a) and x(s')."""
        return self.memory.add(
            state=self.encoding.state(transition.before),
            action=action,
            reward=transition.reward,
            next_state=self.encoding.state(transition.after),
            achieved=transition.after.achieved if self.task.has_targets else np.zeros(0),
            terminated=transition.terminated,
        )

    def _look(self, observation: Observation, state_features: Array) -> Options:
        phi = self.encoding.features.with_candidates(state_features)
        whitened = self.posterior.whiten(phi)
        return Options(observation, phi, whitened, np.einsum("km,km->k", whitened, whitened).tolist())

    def _choose(self, options: Options) -> tuple[int, float, float]:
        """π(s) as a candidate's index, with its Q and U.

        The posterior's standard deviation is added when exploring, and subtracted when exploiting.
        """
        (q, u), kappa = (self.weights @ options.phi.T).tolist(), self.kappa
        deviations = kappa * self.config.optimism if kappa else -self.config.pessimism
        scores = [
            q[k] + kappa * u[k] + deviations * variance**0.5 for k, variance in enumerate(options.variances)
        ]
        best = scores.index(max(scores))
        return best, q[best], u[best]

    def _next_deviations(self) -> Array:
        """The posterior standard deviation at each (s', aₖ), (K, N). No goal changes it."""
        if self._deviations.shape[-1] != len(self.memory):
            self._deviations = np.sqrt(self.posterior.stored_variances(self.memory["next_features"]))
        return self._deviations

    def _next_variance(self) -> Array:
        """The posterior variance at each s', averaged over the candidates, (N,)."""
        if self.config.pessimism:  # which needs each candidate's anyway
            return np.asarray((self._next_deviations() ** 2).mean(axis=0))
        return self.posterior.stored_average_variances(self.memory["next_features"])

    def _pessimism(self) -> Array | None:
        return -self.config.pessimism * self._next_deviations() if self.config.pessimism else None

    def _refit(self, variance: Array) -> None:
        """Q and then U, as the values of the exploring policy unless Q is pessimistic."""
        config, memory, goes_on = self.config, self.memory, ~self.memory["terminated"]
        bias = self._pessimism()
        if bias is None:
            bias = self.kappa * next_values(self.posterior, memory, self.weights[U])[0]
        backup = Backup(memory["reward"], config.gamma * goes_on, self._q_bounds, bias)
        self.weights[Q] = solve(self.posterior, memory, [backup], self.weights[Q], config)

        bias = next_values(self.posterior, memory, self.weights[Q])[0]
        failed = ~goes_on & (memory["reward"] < 0)
        reward = variance - self.posterior.max_variance + self._u_of_failure * failed
        backup = Backup(reward, config.eta * goes_on, self._u_bounds, bias, self.kappa)
        self.weights[U] = solve(self.posterior, memory, [backup], self.weights[U], config)

    def _solve_for_goal(self) -> None:
        """Q from relabelled rewards and, in training, a U that knows nothing of goals."""
        reached = self.encoding.relabelled(self.memory["achieved"], self.plan.goal)
        backups = [Backup(reached, self.config.gamma * ~reached, self._q_bounds, self._pessimism())]
        if self.plan.learning:
            reward = self._next_variance() - self.posterior.max_variance
            backups.append(Backup(reward, np.array(self.config.eta), self._u_bounds))
        self.weights[Q] = 0  # so that the answer for a goal does not depend on the goals before it
        solved = slice(len(backups))
        self.weights[solved] = solve(self.posterior, self.memory, backups, self.weights[solved], self.config)


class _StoredSteps(StepStore):
    """EMU-Q's memory and posterior, as reports and learning from bags see them."""

    def __init__(self, agent: Emuq) -> None:
        self._agent = agent
        self.serves_any_goal, self.limit = agent.relabels, agent.memory.limit
        self.state_low, self.state_span = agent.encoding.low, agent.encoding.span

    @property
    def visited(self) -> Array:
        return self._agent.memory["next_state"]

    def state_label(self, index: int) -> str:
        return self._agent.encoding.state_label(index)

    def absorb(self, transitions: Sequence[Transition]) -> None:
        agent = self._agent
        assert self.serves_any_goal  # so the weights wait for a goal
        agent.memory.reserve(len(transitions))
        agent.posterior.add_all(
            [agent.store(each, agent.encoding.action_taken(each))[0] for each in transitions]
        )

    def tensors_after(self, steps: int) -> dict[str, Array]:
        """The weights stay the last ones."""
        agent, config = self._agent, self._agent.config
        phi = agent.memory["phi"][:steps].astype(float)
        precision = config.alpha * np.eye(config.features) + config.beta * phi.T @ phi
        early = {name: column[:steps] for name, column in agent.memory.tensors().items()}
        return agent.tensors() | early | {"precision": precision}

    def value_deviations(self, states: Array) -> Array:
        features = np.array([self._agent.encoding.features.of_state(state) for state in states])
        return np.asarray(np.sqrt(self._agent.posterior.stored_average_variances(features)))

    def exploration_values(self, states: Array) -> Array:
        features = self._agent.encoding.features
        phi = np.array([features.with_candidates(features.of_state(state))[0] for state in states])
        return np.asarray(phi @ self._agent.weights[U][0])


def _clip(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])
