"""Stored steps, which are replayed with other goals (Andrychowicz et al., 2017)."""

from typing import NamedTuple

import numpy as np
from gymnasium.spaces import flatdim

from armscout_core.arrays import Array
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.task import Observation
from liberty_node.rollout import Rollout

MOST_ROWS = 300_000  # which keeps a checkpoint under 40 MB
MOVED = 0.01  # m that the object has still to go
MOVED_WEIGHT = 2.0  # how much more often such a step is drawn
GOAL_SCATTER = 0.4  # goal radii about an achieved place, so that the critic learns where success ends


class Replayed(NamedTuple):
    """N steps, each with a goal of its own."""

    before: Observation
    actions: Array
    reached: Array  # (N,), after the step
    after: Observation


class ReplayBuffer:
    """The latest steps of a task with an object.

    A row holds a state, the object's place, the action, and the steps that its episode has left.
    An episode's last state has a row with none left.
    """

    def __init__(self, task: FetchTask) -> None:
        assert task.scene
        self._task, self._scene = task, task.scene
        states, actions = task.state_space.shape[0], flatdim(task.action_space)
        self._ends = np.cumsum([states, 3, actions])  # of the first three parts of a row
        self.keep(np.zeros((0, self._ends[-1] + 1), np.float32))

    def keep(self, rows: Array) -> None:
        """In place of all that it held."""
        self.rows = rows = rows.reshape(-1, self._ends[-1] + 1)[-MOST_ROWS:]
        places, left = rows[:, slice(*self._ends[:2])], rows[:, -1].astype(int)
        has_to_go = np.linalg.norm(places - places[np.arange(len(left)) + left], axis=1) > MOVED
        self._weights = np.cumsum(np.where(has_to_go, MOVED_WEIGHT, 1.0) * (left > 0))  # cumulative

    def add(self, rollout: Rollout) -> None:
        before, after, episodes = rollout.before, rollout.after, [self.rows]
        steps = np.dstack([before.state, before.achieved, rollout.actions.clip(-1, 1)])
        endings = np.dstack([after.state, after.achieved, 0 * rollout.actions])
        for env, ended in enumerate(rollout.ended.T):
            for times in np.split(np.arange(len(ended)), np.flatnonzero(ended[:-1]) + 1):
                rows = np.vstack([steps[times, env], endings[times[-1], env]])
                episodes.append(np.column_stack([rows, np.arange(len(times), -1, -1)]))
        self.keep(np.vstack(episodes, dtype=np.float32))

    def draw(self, count: int, relabelled_share: float, rng: np.random.Generator) -> Replayed:
        """A relabelled goal lies near a place that the object reached later. The others are the task's."""
        states, places, actions, _ = np.hsplit(self.rows, self._ends)
        rows = np.searchsorted(self._weights, rng.uniform(0, self._weights[-1], count), side="right")
        goals = places[rows + rng.integers(1, self.rows[rows, -1].astype(int) + 1)]
        goals[:, :2] += rng.normal(0, GOAL_SCATTER * self._task.definition.goal_radius, (count, 2))
        is_drawn = (rng.random(count) >= relabelled_share) | self._scene.has_fallen(goals)
        goals[is_drawn] = self._task.draw_targets(rng, is_drawn.sum())
        before, after = (Observation(states[each], places[each], goals) for each in (rows, rows + 1))
        return Replayed(before, actions[rows], self._task.reached(after.achieved, goals), after)
