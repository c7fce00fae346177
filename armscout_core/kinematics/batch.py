"""To be deleted once its callers use `Arm.chain`."""

from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain, KinematicState
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics

ArmPose = KinematicState


class BatchKinematics(Chain):
    def __init__(self, kinematics: Kinematics, reference: Array) -> None:
        super().__init__(Links(kinematics, reference))

    def pose(self, position: Array) -> KinematicState:
        """In the model's joints."""
        driven = self.links.linkage.driven
        state = self.state(position[..., driven])
        return replace(state, jacobians=state.jacobians @ np.eye(position.shape[-1])[driven])
