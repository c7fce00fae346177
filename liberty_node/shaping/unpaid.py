"""Our potential: the reward that has been earned and not yet paid.

It learns a reward for each step whose sum between two payments matches the payment, as return decomposition
does (RUDDER, Arjona-Medina et al. 2019; RRD, Ren et al. 2022). A payment is any reward but zero, or an
episode's end. Φ is the sum since the last payment, with interest, so the shaping pays each step at once and
takes that back when the task pays.
"""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from armscout_core.arrays import Array
from liberty_node.networks.moments import Moments
from liberty_node.shaping.bonus import Experience

BENDS = 256  # random rectified features, beside the inputs themselves
KEPT = 0.96  # of the evidence, at each update
LINEAR_RIDGE, BEND_RIDGE = 1.0, 5.0  # in steps' worth of evidence for a weight of zero
LEAST_GAMMA = 0.5
PREFIX = "training.unpaid."


def unpaid_potentials(earned: Array, is_paid: Array, carried: Array, ages: Array, gamma: float) -> Array:
    """Φ (T + 1, N) before each step and after the last. `carried` (N,) was unpaid for `ages` steps before.

    Φ bears interest of 1/γ, so that γΦ′ − Φ is just what the step earned. The interest ends after the
    discount's horizon, which keeps Φ bounded.
    """
    potentials = np.vstack([carried, earned])
    for step, is_open in enumerate(~is_paid):
        discounts = np.where(ages * (1 - gamma) < 1, max(gamma, LEAST_GAMMA), 1)
        potentials[step + 1] = is_open * (potentials[step] + earned[step]) / discounts
        ages = is_open * (ages + 1)
    return potentials


class UnpaidReward:
    """A potential for the reward that has been earned and is not yet paid.

    For each stretch of steps, call `shape`. The model changes only in `update`, and is zero until then.
    """

    def __init__(self, state_size: int, action_size: int, gamma: float, seed: int) -> None:
        self._gamma, rng, inputs = gamma, np.random.default_rng(seed), 2 * state_size + action_size
        self._moments, size = Moments(inputs), 1 + inputs + BENDS
        self._directions, self._kinks = _random_bends(inputs, rng)
        self._gram, self._pull, self._weights = np.zeros((size, size)), np.zeros(size), np.zeros(size)
        self._waits = np.zeros(2)  # the steps of all stretches, and what a reward of 1 for each would grow to
        self._advanced_share = np.ones(1)  # of what is earned, so that it grows to the payment
        self._inputs: list[Array] = []  # since the last update
        self._unpaid = self._unpaid_features = np.zeros(0)  # (N,) and (N, size), of the open stretches

    def shape(self, steps: Experience) -> tuple[Array, Array]:
        """γΦ′ − Φ, and what each step is thought to have earned. Both are (T, N), in the task's units."""
        is_paid, count = (steps.rewards != 0) | steps.ended, steps.rewards.shape[1]
        if len(self._unpaid) != count:
            self._unpaid, self._unpaid_features = np.zeros(count), np.zeros((count, len(self._weights)))
        if is_paid.all() and not self._unpaid_features.any():  # nothing came late
            return np.zeros(is_paid.shape), steps.rewards
        inputs = np.concatenate([steps.states, steps.actions, steps.next_states - steps.states], axis=-1)
        self._inputs.append(inputs)
        linear, bends = self._features(inputs)
        earned = linear @ self._weights[:-BENDS] + bends @ self._weights[-BENDS:].astype(np.float32)
        advanced, ages = self._advanced_share * earned, self._unpaid_features[:, 0]
        potentials = unpaid_potentials(advanced, is_paid, self._unpaid, ages, self._gamma)
        self._unpaid = potentials[-1]
        self._note_payments(linear, bends, steps.rewards, is_paid)
        return self._gamma * potentials[1:] - potentials[:-1], earned

    def forget_unpaid(self) -> None:
        """For episodes that start afresh without having ended."""
        self._unpaid = np.zeros(0)

    def update(self) -> None:
        if not self._inputs:
            return
        self._moments.update(np.concatenate(self._inputs))
        self._inputs.clear()
        ridges = np.concatenate([[1e-6], LINEAR_RIDGE * self._moments.std**2, np.full(BENDS, BEND_RIDGE)])
        factor = cho_factor(self._gram + np.diag(ridges), check_finite=False)
        self._weights = cho_solve(factor, self._pull, check_finite=False)
        self._advanced_share[:] = self._waits[0] / self._waits[1] if self._waits[1] else 1
        self._waits *= KEPT
        self._gram *= KEPT
        self._pull *= KEPT

    def tensors(self) -> dict[str, Array]:
        parts = {
            "gram": self._gram,
            "pull": self._pull,
            "weights": self._weights,
            "moments": self._moments.table,
        }
        parts |= {"waits": self._waits, "advanced_share": self._advanced_share}
        return {PREFIX + name: part for name, part in parts.items()}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        """A policy that was stored without them learns them afresh."""
        for name, part in self.tensors().items():
            part[:] = tensors[name].reshape(part.shape) if name in tensors else part

    def _features(self, inputs: Array) -> tuple[Array, Array]:
        """The first keep the inputs' own units, so old evidence stays true when their spread changes."""
        linear = np.concatenate([np.ones((*inputs.shape[:2], 1)), inputs], axis=-1)
        rows = self._moments.normalise(inputs).reshape(-1, inputs.shape[-1])
        bends = np.maximum(rows @ self._directions, self._kinks) * bool(self._moments.count)
        return linear, bends.reshape(*inputs.shape[:2], BENDS)

    def _note_payments(self, linear: Array, bends: Array, rewards: Array, is_paid: Array) -> None:
        """Each payment is one equation, weighed by one over its steps, which the first feature counts."""
        sums, payments = [], []
        for env in range(rewards.shape[1]):
            paid_at = np.flatnonzero(is_paid[:, env])
            stretch = np.searchsorted(paid_at, np.arange(len(rewards)))
            members = stretch == np.arange(len(paid_at) + 1)[:, None]  # the last stretch is still open
            own = np.hstack([members @ linear[:, env], members.astype(np.float32) @ bends[:, env]])
            own[0] += self._unpaid_features[env]
            self._unpaid_features[env] = own[-1]
            sums.append(own[:-1])
            payments.append(rewards[paid_at, env])
        rows = np.vstack(sums)
        if not len(rows):
            return
        self._note_waits(rows[:, 0].round().astype(int))
        weighed = rows / rows[:, :1]
        self._gram += weighed.T @ rows
        self._pull += weighed.T @ np.concatenate(payments)

    def _note_waits(self, steps: Array) -> None:
        """From each payment to the next."""
        ones, never = np.ones((steps.max(), 1)), np.zeros((steps.max(), 1), bool)
        grown = unpaid_potentials(ones, never, np.zeros(1), np.zeros(1), self._gamma)[:, 0]
        self._waits += steps.sum(), (grown[steps - 1] + 1).sum()


def _random_bends(inputs: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Directions (inputs, BENDS) and kinks (BENDS,). A reward has few causes, so a bend has few inputs."""
    counts = rng.choice([1, 1, 2, 3, 6], BENDS)
    ranks = rng.permuted(np.tile(np.arange(inputs)[:, None], BENDS), axis=0)
    directions = rng.standard_normal((inputs, BENDS)) * (ranks < counts)
    directions /= np.linalg.norm(directions, axis=0)
    return directions.astype(np.float32), rng.standard_normal(BENDS).astype(np.float32)
