"""Hindsight imitation: an action was a good one for the goal that it happened to reach."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.tasks.task import Observation, Task
from liberty_node.additions.views import View
from liberty_node.rollout import Rollout, last_of_episode

MIN_STEPS, MAX_STEPS = 3, 30
MIN_MOVE = 0.02  # m
KEPT_ROLLOUTS = 5


def relabel(rollout: Rollout, task: Task, goal: str, rng: np.random.Generator) -> tuple[Observation, Array]:
    """Pairs each step with a place achieved later in its episode, and keeps those where something moved."""
    length, count = rollout.rewards.shape
    times, later = np.arange(length)[:, None], last_of_episode(rollout.ended)
    if goal == "soon":
        later = np.minimum(times + rng.integers(MIN_STEPS - 1, MAX_STEPS, (length, count)), later)
    goals, before = rollout.after.achieved[later, np.arange(count)], rollout.before
    moved = np.linalg.norm(goals - before.achieved, axis=-1) >= MIN_MOVE
    kept = moved & (later - times >= MIN_STEPS - 1)
    if task.scene:
        kept &= ~task.scene.has_fallen(goals)
    return Observation(before.state[kept], before.achieved[kept], goals[kept]), rollout.actions[kept]


class Hindsight:
    """The relabelled steps of the last few rollouts, newest first, as the policy sees them."""

    def __init__(self, task: Task, view: View, goal: str, width: int) -> None:
        self._task, self._view, self._goal = task, view, goal
        self.rows = np.zeros((0, width), np.float32)  # features, then the action
        self.counts = np.zeros(KEPT_ROLLOUTS, np.int64)

    def add(self, rollout: Rollout, rng: np.random.Generator) -> None:
        seen, actions = relabel(rollout, self._task, self._goal, rng)
        rows = np.hstack([self._view.features(seen), self._view.from_task(actions.clip(-1, 1), seen)])
        self.counts = np.append(len(rows), self.counts[:-1])
        self.rows = np.vstack([rows, self.rows], dtype=np.float32)[: self.counts.sum()]
