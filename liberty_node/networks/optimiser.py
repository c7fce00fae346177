"""Adam with gradient clipping, over a module's parameters laid out in one vector."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array

MAX_GRADIENT_NORM = 0.5


class Optimiser:
    """With small networks, torch spends most of a step on each tensor's overhead. One vector pays it once."""

    def __init__(self, module: nn.Module, learning_rate: float) -> None:
        self._parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
        self._vector = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self._vector, self._parameters)  # they become views of it
        self._adam = torch.optim.Adam([self._vector], learning_rate, eps=1e-5, fused=True)

    def set_learning_rate(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate

    def descend(self, loss: Tensor) -> None:
        gradient = torch.cat([part.reshape(-1) for part in torch.autograd.grad(loss, self._parameters)])
        self._vector.grad = gradient.mul_(MAX_GRADIENT_NORM / gradient.norm().clamp(min=MAX_GRADIENT_NORM))
        self._adam.step()

    def is_finite(self) -> bool:
        return bool(self._vector.isfinite().all())

    def arrays(self, prefix: str) -> dict[str, Array]:
        state = self._adam.state.get(self._vector, {})
        return {prefix + name: np.atleast_1d(value.numpy(force=True)) for name, value in state.items()}

    def load(self, arrays: Mapping[str, Array], prefix: str) -> None:
        """A policy that was stored without the optimiser's state starts it afresh."""
        if prefix + "step" in arrays:
            state = {name: torch.tensor(arrays[prefix + name]) for name in ("exp_avg", "exp_avg_sq")}
            state["step"] = torch.tensor(arrays[prefix + "step"][0])
            self._adam.load_state_dict(self._adam.state_dict() | {"state": {0: state}})
