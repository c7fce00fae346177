"""Gravity compensation for a driver that adds none. Everywhere else, torques are on top of it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.robot.joints import ArmState
from guard_node.watchdogs.joint_states import jump_excess


class Weight:
    """The torques that carry the arm, by its model, at the last angles that can be believed."""

    def __init__(
        self, profile: RobotProfile, driver: Driver | None, gravity_at: Callable[[Array], Array] | None
    ) -> None:
        """Without `gravity_at`, which gives the torques at some angles, it keeps those that it is given."""
        self._gravity_at = gravity_at
        self._peak, self._top_speed = profile.per_joint("max_torque"), profile.per_joint("max_speed")
        self.declared_share = 0.0 if driver is None or driver.gravity_compensation else 1.0
        self.share = self.declared_share  # of the model's weight; a check that fails may find another
        self._last: ArmState | None = None
        self._jumped = np.zeros_like(self._peak)  # rad by which the reported angles have jumped
        self._gravity = np.zeros_like(self._peak)  # N·m for the whole weight
        self.braking: Array | float = 0.0  # N·m, while the angles are reckoned

    def follow(self, state: ArmState) -> None:
        """No arm can jump, so a jump of its angles is left out."""
        if not self.share:
            return
        if self._last is not None:
            has_jumped = jump_excess(state, self._last, self._top_speed) > 0
            self._jumped += has_jumped * (state.position - self._last.position)
        self._last, self.braking = state, 0.0
        if self._gravity_at:
            self._gravity = self._gravity_at(state.position - self._jumped)

    def reckon(self, position: Array, braking: Array) -> None:
        """Until the next joint state."""
        assert self._gravity_at
        self._gravity, self.braking = self._gravity_at(position - self._jumped), braking

    def carry(self, share: float, state: ArmState) -> None:
        """Takes these angles on trust, as a person does who checks or enables the arm."""
        self.share, self._last, self._jumped = share, None, np.zeros_like(self._jumped)
        self.follow(state)

    def added_to(self, torque: Array) -> Array:
        """(n,) N·m for the driver."""
        if not self.share:
            return torque
        return np.asarray(
            np.clip(torque + self.braking + self.share * self._gravity, -self._peak, self._peak)
        )

    def snapshot(self) -> dict[str, Any]:
        """What the backstop needs to carry on."""
        if not self.share:
            return {}
        return {"share": self.share, "gravity": self._gravity.tolist(), "jumped": self._jumped.tolist()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.share, self._last = snapshot.get("share", 0.0), None
        if self.share:
            self._gravity, self._jumped = np.array(snapshot["gravity"]), np.array(snapshot["jumped"])
