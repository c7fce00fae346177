"""A touch as an event carries it, and as a calibration takes it."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from armscout_calibration.measurements.touches import Touch, corners_towards
from armscout_calibration.touching.faces import Face
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.outline import Outline


class TouchRecord(BaseModel):
    """The values of the event `touch`."""

    face: str
    angles: list[FiniteFloat]  # rad, while the hand rested on it
    directions: list[FiniteFloat]  # from -1 to 1: which way each joint had last turned
    closure: float | None = Field(ge=0, le=1)  # of the gripper, if it was known

    def measurement(self, face: Face, chain: Chain, outline: Outline) -> Touch:
        """`chain` only has to tell roughly how the hand was turned."""
        outline.close_fingers(self.closure)
        angles = np.array([self.angles])
        corners = corners_towards(outline.hand, -face.plane.normal @ chain.hand_frames(angles)[1])
        return replace(Touch.on(face.plane, angles, corners), directions=np.array([self.directions]))
