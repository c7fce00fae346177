"""RIDE (Raileanu and Rocktäschel, 2020): the reward is how much a step changes ICM's features."""

import numpy as np

from armscout_core.arrays import Array
from liberty_node.baselines.episodes import EpisodeMemory
from liberty_node.baselines.icm import Icm
from liberty_node.shaping.bonus import Experience, Setup

SAME_STATE = 0.1  # standard deviations, as a root mean square: continuous states never repeat exactly
MAX_VISITS = 100


class Ride(Icm):
    """A bonus for a step that changes the features."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._memory = EpisodeMemory()

    def novelty(self, steps: Experience) -> Array:
        """‖φ(s′) − φ(s)‖ / √(visits to s′ in this episode), so that going to and fro does not pay."""
        before, after = (self.features.encoder(self.inputs(s)) for s in (steps.states, steps.next_states))
        distances = self._memory.nearest(steps, self.inputs, MAX_VISITS)
        visits = 1 + (distances < SAME_STATE**2 * self.setup.state_size).sum(-1)
        return np.asarray((after - before).norm(dim=-1).numpy(force=True) / np.sqrt(visits))
