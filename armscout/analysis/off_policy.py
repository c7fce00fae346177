"""A policy's success on a reach task by fitted Q evaluation, from another policy's steps.

For a target, Q(s, a) is the chance of reaching it within the steps that are left. Each sweep fits Q to
r + (1 - r) Q(s', π(s')) by a weighted mean over the nearest recorded steps, which cannot diverge. Rewards are
worked out again for each target, so every step serves all of them.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from armscout.analysis.intervals import wilson_interval
from armscout.analysis.result import Figures, Missing
from armscout.analysis.transitions import steps_by_episode
from armscout.recordings.recording import Recording
from armscout_core.arrays import Array
from armscout_core.learning.agent import Agent, RandomAgent
from armscout_core.learning.episode import Episode, target_seed
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Observation, Transition

TARGETS = 100
MAX_STEPS = 5000  # the bag's first; the policy may be asked at each, for each target
NEIGHBOURS = 4
VELOCITY_SCALE, ACTION_SCALE = 0.25, 0.3  # beside angles, all as shares of their limits
SAME_PLACE = 0.01  # keeps a neighbour's weight finite
COVERED = 0.25  # the distance to the nearest recorded step, up to which a step is covered
MIN_COVERAGE = 2 / 3  # of the policy's steps
MIN_VISITED = 0.95  # of the targets: the estimate can never exceed this share
RESAMPLES = 40


def estimate(recording: Recording, run: Run) -> Figures:
    task = run.arm_task
    return estimate_from([steps for _, steps in steps_by_episode(recording, task)], run)


def estimate_from(episodes: list[list[Transition]], run: Run) -> Figures:
    """On the targets that `armscout eval` would draw."""
    agent, config = run.agent, run.config
    steps, rng = RecordedSteps(episodes, run.arm_task), np.random.default_rng(0)
    # The Bayesian bootstrap, over episodes and over targets. Row 0 is the estimate itself.
    resampled = np.vstack([np.ones(len(episodes)), rng.exponential(size=(RESAMPLES, len(episodes)))])
    fits = [Fit(steps, agent, config.seed, number) for number in range(1, TARGETS + 1)]
    visited = float(np.mean([fit.is_visited for fit in fits]))
    if visited < MIN_VISITED:
        raise Missing(
            f"the recorded hand came to only {visited:.0%} of the task's targets, and {MIN_VISITED:.0%} are "
            "needed to cover a policy. Record more episodes"
        )
    coverage = float(np.mean([fit.coverage() for fit in fits]))
    if coverage < MIN_COVERAGE:
        raise Missing(
            f"the bag covers only {coverage:.0%} of the steps that this policy would take, and "
            f"{MIN_COVERAGE:.0%} are needed. Record episodes with actions like this policy's"
        )
    values = np.array([fit.success(resampled[:, steps.episode]) for fit in fits])  # (targets, 1 + resamples)
    rates = np.einsum("dt,tr->dr", rng.dirichlet(np.ones(TARGETS), 100), values[:, 1:])
    rate = float(values[:, 0].mean())
    low, high = np.percentile(rates - rates.mean(), [2.5, 97.5]) + rate
    # Resampling finds no spread where all targets agree, so the interval is at least a count's.
    counted = wilson_interval(round(rate * TARGETS), TARGETS)
    blind = RandomAgent(agent.task, config)
    chance = [
        Fit(steps, blind, config.seed, n).success(resampled[:1, steps.episode]) for n in range(1, TARGETS + 1)
    ]
    return {
        "success_rate": rate,
        "interval": np.clip([min(low, counted[0]), max(high, counted[1])], 0, 1).tolist(),
        "chance_rate": float(np.mean(chance)),
        "coverage": coverage,
        "targets_visited": visited,
        "steps": len(steps.episode),
    }


class RecordedSteps:
    """N recorded steps. `after` has one more row: home, where an episode starts."""

    def __init__(self, episodes: list[list[Transition]], task: ArmTask) -> None:
        self.task, steps = task, [step for episode in episodes for step in episode][:MAX_STEPS]
        if len(steps) < task.max_steps:
            raise Missing(f"the bag has only {len(steps)} steps, fewer than one whole episode's")
        self.episode = np.repeat(range(len(episodes)), list(map(len, episodes)))[:MAX_STEPS]
        home = task.observe(ArmState(0, task.home, np.zeros_like(task.home)), np.zeros(3))
        self.after = [*(step.after for step in steps), home]
        self.achieved = np.array([seen.achieved for seen in self.after])
        self._tree = KDTree(self._scaled([s.before.state for s in steps], [s.action for s in steps]))

    def nearest(self, states: list[Array], actions: list[Array]) -> tuple[Array, Array]:
        """Distances and rows, (len(states), NEIGHBOURS)."""
        distances, rows = self._tree.query(self._scaled(states, actions), NEIGHBOURS)
        return distances, rows

    def _scaled(self, states: list[Array], actions: list[Array]) -> Array:
        scales = np.where(self.task.is_velocity, VELOCITY_SCALE, 1.0)
        return np.hstack([np.array(states) * scales, ACTION_SCALE * np.clip(actions, -1, 1)])


class Fit:
    """The regression for one policy and one target, at the states s' that the start's value depends on."""

    def __init__(self, steps: RecordedSteps, agent: Agent, seed: int, number: int) -> None:
        task, start = steps.task, len(steps.after) - 1
        goal = task.draw_target(np.random.default_rng(target_seed(seed, "evaluation", number)))
        Episode(agent, seed, "evaluation", number, goal)
        self._sweeps, self._reached = task.max_steps, task.reached(steps.achieved, goal)
        self.is_visited = bool(self._reached.any())
        is_known, frontier = self._reached.copy(), np.array([start])
        found: list[tuple[Array, Array, Array]] = []
        while len(frontier) and len(found) < self._sweeps:
            is_known[frontier] = True
            seen = [Observation(steps.after[row].state, steps.achieved[row], goal) for row in frontier]
            distances, rows = steps.nearest([each.state for each in seen], [agent.act(each) for each in seen])
            found.append((frontier, distances, rows))
            frontier = np.unique(rows[~is_known[rows]])
        self._asked, self._distances, self._neighbours = map(np.concatenate, zip(*found, strict=True))

    def success(self, step_weights: Array) -> Array:
        """For each row of `step_weights` (R, N)."""
        return np.array([self._return(weights, self._reached[self._neighbours]) for weights in step_weights])

    def coverage(self) -> float:
        """The expected share of an episode's steps that have a recorded one nearby."""
        even, is_covered = np.ones(len(self._reached)), self._distances[:, :1] <= COVERED
        return self._return(even, is_covered) / self._return(even, np.ones_like(is_covered))

    def _return(self, step_weights: Array, rewards: Array) -> float:
        """The expected sum of `rewards` from the start, until the goal or the time limit."""
        weights = step_weights[self._neighbours] / (self._distances + SAME_PLACE) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        count = len(self._asked)
        place = np.full(len(self._reached), count)  # a last value stays zero, for all that is over
        place[self._asked] = range(count)
        starts = np.append(np.arange(0, weights.size + 1, NEIGHBOURS), weights.size)
        onward = csr_array((weights.ravel(), place[self._neighbours].ravel(), starts), (count + 1, count + 1))
        reward, values = np.append((weights * rewards).sum(axis=1), 0), np.zeros(count + 1)
        for _ in range(self._sweeps):
            values = reward + onward @ values
        return float(values[0])
