"""A limit on how fast the hand meets the object, so that a policy pushes it and does not strike it.

A push lasts several decisions, which can correct it. A strike is over in one, and a policy that has learned
it first stays with it.
"""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.tasks import fetch
from armscout_core.tasks.task import Observation

TOUCHING = 0.04  # m between the hand's point and the object's middle
SLOWING = 10.0  # 1/s: the further speed that is allowed, per metre from there


def softened(command: Array, seen: Observation, hand_speed: Array, contact_speed: float) -> Array:
    """`command` (..., 3 or more) is in shares of `hand_speed` (3,) m/s. Only its level part is changed."""
    way, drift = seen.state[..., fetch.OBJECT][..., :2], seen.state[..., fetch.OBJECT_VELOCITY][..., :2]
    distance = np.linalg.norm(way, axis=-1, keepdims=True)
    towards, velocity = way / np.maximum(distance, 1e-9), command[..., :2] * hand_speed[:2]
    closing = ((velocity - drift) * towards).sum(axis=-1, keepdims=True)
    excess = np.maximum(closing - contact_speed - SLOWING * np.maximum(distance - TOUCHING, 0), 0)
    level = ((velocity - excess * towards) / hand_speed[:2]).clip(-1, 1)
    return np.concatenate([level, command[..., 2:]], axis=-1)
