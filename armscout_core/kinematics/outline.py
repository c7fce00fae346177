"""An arm's moving links as points, for how near each comes to a plane."""

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from armscout_core.arrays import Array
from armscout_core.description.model import arm_spec, naming_model
from armscout_core.description.profile import RobotProfile
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.fingers import Fingers
from armscout_core.kinematics.hulls import BALL, carriers, link_points

COARSE = BALL[::5]  # directions in which the links before the hand are measured


class Outline:
    """The corners of each link's convex hull, in m. The fingers are as the model has them, until closed."""

    hand: Array  # (k, 3) in the hand's frame

    def __init__(self, profile: RobotProfile, links: Links) -> None:
        with naming_model(profile.model.file):
            self._model = model = arm_spec(profile.model, profile.model_names).compile()
        self._data, self._links = mujoco.MjData(model), links
        self._fingers, self._closure = Fingers(profile) if profile.gripper else None, np.nan
        self._bodies, self._owners = carriers(model)
        self._data.qpos[: len(links.axes)] = links.hinge_home
        self._measure_hand()
        # The first link only turns on the base, which may stand on the table itself.
        clouds = [link_points(model, self._data, body, self._owners) for body in self._bodies[1:-1]]
        self._corners = [cloud[np.unique((cloud @ COARSE.T).argmax(axis=0))] for cloud in clouds]  # at home

    def close_fingers(self, closure: float | None) -> None:
        """From 0 for open to 1. None leaves them as they are."""
        if self._fingers and closure is not None and closure != self._closure:
            self._fingers.pose(self._model, closure)
            self._closure = closure
            self._measure_hand()

    def of_hand(self, chain: Chain, angles: Array) -> Array:
        """(N, k, 3) in the base frame, at the angles (N, n)."""
        places, turns = chain.hand_frames(angles)
        return np.asarray(places[:, None] + self.hand @ turns.swapaxes(1, 2))

    def of_other_links(self, chain: Chain, angles: Array) -> Array:
        """(N, l, 3) in the base frame."""
        motions = chain.motions(angles)[:, 2:] @ chain.placed[1:-1]
        links = [
            corners @ motions[:, link, :3, :3].swapaxes(1, 2) + motions[:, link, None, :3, 3]
            for link, corners in enumerate(self._corners)
        ]
        return np.hstack([np.zeros((len(angles), 0, 3)), *links])

    def _measure_hand(self) -> None:
        mujoco.mj_kinematics(self._model, self._data)
        points = link_points(self._model, self._data, self._bodies[-1], self._owners)
        self.hand = (points[ConvexHull(points).vertices] - self._links.hand) @ self._links.hand_turn
