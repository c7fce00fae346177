"""The stored transitions, with their features ready for refits."""

from collections.abc import Mapping

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import RunError
from emuq_node.features import FourierFeatures

MAX_FEATURE_BYTES = 2**30
SAVED = ("state", "action", "reward", "next_state", "achieved", "terminated")


class Memory:
    """The stored transitions, one to a row. States and actions are in the unit cube."""

    def __init__(self, features: FourierFeatures, state_size: int, action_size: int, goal_size: int) -> None:
        self._features = features
        self._count = 0
        self._last: tuple[bytes, Array] = b"", np.empty(0)
        self.limit = MAX_FEATURE_BYTES // (2 * 4 * features.size)
        self._columns: dict[str, Array] = {
            "state": np.empty((0, state_size)),
            "action": np.empty((0, action_size)),
            "reward": np.empty(0),
            "next_state": np.empty((0, state_size)),
            "achieved": np.empty((0, goal_size)),
            "terminated": np.empty(0, dtype=bool),
            "phi": np.empty((0, features.size), dtype=np.float32),
            "next_features": np.empty((0, features.size), dtype=np.float32),
        }
        self.reserve()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, column: str) -> Array:
        return self._columns[column][: self._count]

    def reserve(self, rows: int = 512) -> None:
        """Makes room for `rows` more. Called between episodes, so that a step need not copy."""
        if self._count + rows > len(self._columns["reward"]):
            for name, column in self._columns.items():
                grown = np.empty((2 * self._count + rows, *column.shape[1:]), column.dtype)
                grown[: self._count] = self[name]
                self._columns[name] = grown

    def add(self, **row: Array | float) -> tuple[Array, Array]:
        """Stores one value for each of `SAVED`. Returns φ(s, a) and x(s')."""
        if self._count >= self.limit:
            raise RunError(f"EMU-Q holds at most {self.limit} transitions of {self._features.size} features")
        self.reserve(1)
        for name in SAVED:
            self._columns[name][self._count] = row[name]
        state, action, next_state = (
            self._columns[name][self._count] for name in ("state", "action", "next_state")
        )
        last_state, last_features = self._last
        # Within an episode, a step starts where the last one ended.
        features = last_features if state.tobytes() == last_state else self._features.of_state(state)
        phi = self._features.with_action(features, action)
        next_features = self._features.of_state(next_state)
        self._last = next_state.tobytes(), next_features
        self._columns["phi"][self._count] = phi
        self._columns["next_features"][self._count] = next_features
        self._count += 1
        return phi, next_features

    def tensors(self) -> dict[str, Array]:
        return {f"memory.{name}": self[name] for name in SAVED}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        columns = [tensors[f"memory.{name}"] for name in SAVED]
        self.reserve(len(columns[0]))
        # Row by row, as they first came: a batch would round differently.
        for row in zip(*columns, strict=True):
            self.add(**dict(zip(SAVED, row, strict=True)))
