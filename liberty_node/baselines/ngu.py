"""NGU's bonus (Badia et al., 2020): novelty within the episode, multiplied by RND's over the whole run."""

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.baselines.episodes import EpisodeMemory
from liberty_node.baselines.icm import InverseFeatures
from liberty_node.baselines.rnd import Distillation
from liberty_node.networks.moments import Moments
from liberty_node.shaping.bonus import Bonus, Experience, Minibatch

# The paper's k, ξ, ε, c and L.
NEIGHBOURS, CLUSTER, KERNEL_WIDTH, MIN_SIMILARITY, MAX_MULTIPLIER = 10, 0.008, 1e-4, 1e-3, 5


class Ngu(Bonus):
    """A bonus for a state that is new both to its episode and to the run."""

    def build(self, generator: torch.Generator) -> nn.Module:
        self.features = InverseFeatures(self.setup, generator)
        self.distillation = Distillation(self.setup.state_size, generator)
        self._memory, self._distances, self._errors = EpisodeMemory(), Moments(1), Moments(1)
        return nn.ModuleList([self.features, self.distillation])

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        return {
            "inverse_loss": self.features.loss(steps),
            "distillation_loss": self.distillation.error(steps.next_states).mean(),
        }

    def novelty(self, steps: Experience) -> Array:
        distances = self._memory.nearest(steps, lambda s: self.features.encoder(self.inputs(s)), NEIGHBOURS)
        self._distances.update(distances[np.isfinite(distances)])
        apart = np.maximum(distances / (self._distances.mean + 1e-12) - CLUSTER, 0)
        episodic = 1 / (np.sqrt((KERNEL_WIDTH / (apart + KERNEL_WIDTH)).sum(-1)) + MIN_SIMILARITY)
        errors = self.distillation.error(self.inputs(steps.next_states)).numpy(force=True)
        self._errors.update(errors)
        return np.asarray(
            episodic * (1 + (errors - self._errors.mean) / self._errors.std).clip(1, MAX_MULTIPLIER)
        )

    def scales(self) -> dict[str, Array]:
        return super().scales() | {"distances": self._distances.table, "errors": self._errors.table}
