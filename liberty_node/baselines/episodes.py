"""The earlier states of each episode under way, for the bonuses that look back."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from armscout_core.arrays import Array
from liberty_node.shaping.bonus import Experience

MAX_STATES = 1000  # the latest of an episode, before the rollout


class EpisodeMemory:
    """The states so far of each environment's episode.

    It keeps states, not their embeddings, because the encoder changes between rollouts.
    """

    def __init__(self) -> None:
        self._earlier: dict[int, Array] = {}  # by environment

    def nearest(self, steps: Experience, embed: Callable[[Array], Tensor], count: int) -> Array:
        """Squared distances (T, N, count) from each s′ to its episode's nearest earlier states, or inf."""
        length, width = steps.ended.shape
        nearest = np.full((length, width, count), np.inf)
        for env in range(width):
            earlier, ended = self._earlier.get(env, steps.states[:0, env]), steps.ended[:, env]
            states = np.concatenate([earlier, steps.states[:, env]])
            episodes = np.concatenate([np.zeros(len(earlier)), np.cumsum(ended) - ended])
            times = np.arange(len(states)) - len(earlier)
            is_known = (episodes == episodes[-length:, None]) & (times <= times[-length:, None])
            distances = torch.cdist(embed(steps.next_states[:, env]), embed(states)).cpu().square()
            distances = distances.masked_fill(torch.as_tensor(~is_known), torch.inf)
            found = distances.topk(min(count, len(states)), largest=False).values
            nearest[:, env, : found.shape[1]] = found.numpy()
            self._earlier[env] = states[episodes == ended.sum()][-MAX_STATES:]
        return nearest
