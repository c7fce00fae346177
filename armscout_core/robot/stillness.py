"""Telling a joint's motion from its encoder's noise."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState

MOVED = 0.005  # rad, clear of an encoder's noise
MOVING = 0.03  # rad/s, clear of that noise too; a joint that is shaken may never get further than MOVED


def has_moved(state: ArmState, anchor: Array) -> Array:
    """For each joint, since it stood at the angles `anchor`."""
    return np.asarray((np.abs(state.position - anchor) > MOVED) | (np.abs(state.velocity) > MOVING))
