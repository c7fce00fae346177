"""Adam with gradient clipping, over a module's parameters laid out in one vector."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array
from armscout_core.errors import RunError

MAX_GRADIENT_NORM = 0.5
MEAN_KEPT, SQUARE_KEPT, EPSILON = 0.9, 0.999, 1e-5  # Adam's β₁, β₂ and ε


class Optimiser:
    """Adam, over all of a network's parameters at once.

    With small networks, `torch.optim` spends most of a step on overhead, for each call and each tensor.
    """

    def __init__(self, module: nn.Module, learning_rate: float) -> None:
        self._parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
        self._vector = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self._vector, self._parameters)  # they become views of it
        self._mean, self._square = torch.zeros_like(self._vector), torch.zeros_like(self._vector)
        self._rate, self._steps = learning_rate, 0

    def set_learning_rate(self, rate: float) -> None:
        self._rate = rate

    def descend(self, loss: Tensor) -> None:
        self.step(torch.cat([part.reshape(-1) for part in torch.autograd.grad(loss, self._parameters)]))

    def step(self, gradient: Tensor) -> None:
        gradient.mul_(MAX_GRADIENT_NORM / max(gradient.dot(gradient).item() ** 0.5, MAX_GRADIENT_NORM))
        self._steps += 1
        self._mean.lerp_(gradient, 1 - MEAN_KEPT)
        self._square.lerp_(gradient.square_(), 1 - SQUARE_KEPT)
        mean_bias, root_bias = 1 - MEAN_KEPT**self._steps, (1 - SQUARE_KEPT**self._steps) ** 0.5
        roots = self._square.sqrt().add_(EPSILON * root_bias)
        self._vector.addcdiv_(self._mean, roots, value=-self._rate * root_bias / mean_bias)

    def is_finite(self) -> bool:
        return bool(self._vector.isfinite().all())

    def arrays(self, prefix: str) -> dict[str, Array]:
        """By the names of `torch.optim.Adam`."""
        return {
            prefix + "step": np.array([self._steps], np.float32),
            prefix + "exp_avg": self._mean.numpy(force=True),
            prefix + "exp_avg_sq": self._square.numpy(force=True),
        }

    def load(self, arrays: Mapping[str, Array], prefix: str) -> None:
        """A policy that was stored without the optimiser's state starts it afresh."""
        if prefix + "step" in arrays:
            self._steps = int(arrays[prefix + "step"][0])
            self._mean, self._square = (
                self._vector.new_tensor(arrays[prefix + name].reshape(self._vector.shape))
                for name in ("exp_avg", "exp_avg_sq")
            )


def require_finite(is_finite: bool) -> None:
    if not is_finite:
        raise RunError("training diverged: a weight or a loss is not finite. Try a lower learning rate")
