"""The convolutional encoder for stacks of grey frames."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array

BLOCK_FRAMES = 256  # stacks encoded at once, which bounds the memory


class ConvEncoder(nn.Module):
    """The network of Mnih et al. (2015) at `width` 32. It takes bytes (..., frames, 84, 84)."""

    def __init__(self, frames: int, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.size = 16 * width
        self.layers = nn.Sequential(
            *(nn.Conv2d(frames, width, 8, 4), nn.ReLU()),
            *(nn.Conv2d(width, 2 * width, 4, 2), nn.ReLU()),
            *(nn.Conv2d(2 * width, 2 * width, 3), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(2 * width * 7 * 7, self.size), nn.ReLU()),
        )
        for layer in self.layers:
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.orthogonal_(layer.weight, math.sqrt(2), generator)
                nn.init.zeros_(layer.bias)

    def forward(self, pixels: Tensor) -> Tensor:
        blocks = torch.split(pixels.reshape(-1, *pixels.shape[-3:]), BLOCK_FRAMES)
        # Channels last is the layout that a CPU convolves fastest.
        floats = (block.to(torch.float32, memory_format=torch.channels_last, copy=True) for block in blocks)
        encoded = [self.layers(block.div_(255)) for block in floats]
        return torch.cat(encoded).reshape(*pixels.shape[:-3], self.size)

    def encode(self, pixels: Array) -> Array:
        with torch.no_grad():
            return np.asarray(self(torch.as_tensor(pixels, device=next(self.parameters()).device)).cpu())
