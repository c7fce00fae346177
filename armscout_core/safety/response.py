"""How the law expects the joints to answer a torque."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import ArmState
from armscout_core.robot.velocity_loop import VelocityLoop


class JointResponse:
    """The law's gains, and its model of the joints.

    A torque τ steers a joint that moves at v towards the velocity u = v + (τ − damping · v) / gain.
    """

    def __init__(
        self, arm: Arm, home: Array, is_free: Array, gentleness: float, measured: Array | None = None
    ) -> None:
        """`gentleness` scales the braking bandwidth. `measured` (n,) kg·m² replace the model's inertias."""
        safety = arm.profile.safety
        inertia, damping = arm.kinematics.mass_matrix(home), arm.kinematics.damping
        if measured is not None:  # scaling rows and columns alike keeps the matrix positive definite
            scale = np.sqrt(measured / inertia.diagonal())
            inertia = inertia * np.outer(scale, scale)
        self.inertia: Array = inertia.diagonal().copy()  # (n,) kg·m², that the gains are for
        if not safety.full_dynamics:
            inertia, damping = np.diag(inertia.diagonal()), np.zeros_like(damping)
        bandwidth = gentleness * (arm.hardware or safety).braking_bandwidth
        # Each joint by itself, so that each has limits of its own.
        self.loop = VelocityLoop(np.diag(self.inertia), bandwidth, damping)
        self.gain: Array = self.loop.gain.diagonal().copy()  # (n,) N·m per rad/s
        self.damping: Array = damping  # (n,) N·m per rad/s that keep a joint moving
        # (n, n) rad/s per N·m: the inverse of the gains, with the coupling between the free joints.
        coupled = VelocityLoop(inertia, bandwidth, damping).gain
        self.mobility: Array = np.linalg.pinv(coupled * np.outer(is_free, is_free))

    def torque_towards(self, wanted: Array, state: ArmState) -> Array:
        """The τ (..., n) for which u is `wanted`."""
        return self.loop.torque(wanted, state.position, state.velocity)

    def coasting(self, velocity: Array, friction: Array | float = 0.0) -> Array:
        """u (..., n) under no torque, against so many N·m."""
        return np.asarray(velocity - (self.damping * velocity + friction) @ self.mobility)
