"""A multilayer perceptron's passes in NumPy, which for small networks is quicker than torch."""

from collections.abc import Callable, Iterator

import numpy as np
from torch import nn

from armscout_core.arrays import Array

# Each activation, and its slope as a function of its output.
_ACTIVATIONS: dict[type, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    nn.Tanh: (np.tanh, lambda y: 1 - y * y),
    nn.ELU: (lambda x: np.maximum(x, np.exp(np.minimum(x, 0)) - 1), lambda y: np.minimum(y, 0) + 1),
    nn.ReLU: (lambda x: np.maximum(x, 0, out=x), lambda y: y > 0),
}


class Perceptron:
    """It shares the network's memory, so it follows an optimiser's steps.

    `by_outputs` is a loss's derivative by the outputs of the last `forward`.
    """

    def __init__(self, layers: nn.Module) -> None:
        linear = [layer for layer in layers.children() if isinstance(layer, nn.Linear)]
        self._layers = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in linear]
        self._activate, self._slope = _ACTIVATIONS[type(layers.get_submodule("1"))]

    def forward(self, inputs: Array) -> Array:
        self._inputs = [inputs]  # of each layer
        for weight, bias in self._layers[:-1]:
            sums = self._inputs[-1] @ weight.T
            sums += bias
            self._inputs.append(self._activate(sums))
        weight, bias = self._layers[-1]
        return np.asarray(self._inputs[-1] @ weight.T + bias)

    def gradient(self, by_outputs: Array) -> Array:
        """One vector, in the order of the network's parameters."""
        parts: list[Array] = []
        ones = np.ones(len(by_outputs), np.float32)
        for inputs, by_sums in zip(reversed(self._inputs), self._backward(by_outputs), strict=True):
            parts = [by_sums.T @ inputs, ones @ by_sums, *parts]
        return np.concatenate(parts, axis=None, dtype=np.float32)

    def by_inputs(self, by_outputs: Array) -> Array:
        *_, by_first_sums = self._backward(by_outputs)
        return np.asarray(by_first_sums @ self._layers[0][0])

    def move_towards(self, other: "Perceptron", share: float) -> None:
        for own, others in zip(self._layers, other._layers, strict=True):
            for array, aim in zip(own, others, strict=True):
                array += share * (aim - array)

    def _backward(self, by_sums: Array) -> Iterator[Array]:
        """The derivatives by each layer's sums, from the last layer to the first."""
        yield by_sums
        for (weight, _), inputs in zip(self._layers[:0:-1], self._inputs[:0:-1], strict=True):
            by_sums = np.dot(by_sums, weight)
            by_sums *= self._slope(inputs)
            yield by_sums
