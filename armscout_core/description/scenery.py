"""What stands around an arm, as shapes in its MuJoCo model."""

from typing import Any

import mujoco
import numpy as np

from armscout_core.description.model import upward
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError

TABLE, OBSTACLE = "armscout/table", "armscout/obstacle/"  # an obstacle's name goes on with its own
EVERY_LAYER = 2**31 - 1  # so that it meets any shape that can collide at all


def add_table(spec: mujoco.MjSpec, profile: RobotProfile) -> Any:
    place = [0, 0, profile.safety.table_height]
    return spec.worldbody.add_geom(name=TABLE, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=place)


def add_obstacles(spec: mujoco.MjSpec, profile: RobotProfile) -> list[Any]:
    return [
        spec.worldbody.add_geom(
            name=OBSTACLE + name,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=np.add(box.low, box.high) / 2,
            size=np.subtract(box.high, box.low) / 2,
            contype=EVERY_LAYER,
            conaffinity=EVERY_LAYER,
        )
        for name, box in profile.obstacles.items()
    ]


def require_upright(model: mujoco.MjModel) -> None:
    """The table is a plane of the base frame, so for an arm on a wall it is that wall."""
    if upward(model)[2] < 0.999:
        raise InputError("a block needs a level table, and this arm's base is not upright", "robot")
