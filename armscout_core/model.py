"""A profile's MuJoCo model, and the kinematics read from it."""

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.profile import RobotProfile

TOOL_PREFIX = "tool/"


def arm_spec(profile: RobotProfile) -> mujoco.MjSpec:
    """The arm with its hand mounted. Joints that the profile omits, such as fingers, are rigid."""
    files = profile.model
    spec = mujoco.MjSpec.from_file(files.file)
    if files.base_body:
        _keep_only(spec, files.base_body)
    if files.tool_file:
        mount = spec.site(files.tool_mount or "")
        if mount is None:
            raise ValueError(f"it has no site '{files.tool_mount}' to mount the tool on")
        spec.attach(mujoco.MjSpec.from_file(files.tool_file), site=mount, prefix=TOOL_PREFIX)
    driven = [joint.model_name for joint in profile.joints]
    for joint in list(spec.joints):
        if joint.name not in driven:
            spec.delete(joint)
    found = [joint.name for joint in spec.joints]
    if found != driven:
        raise ValueError(f"the profile lists the joints {driven}; of those, it has {found}")
    return spec


def _keep_only(spec: mujoco.MjSpec, name: str) -> None:
    if spec.body(name) is None:
        raise ValueError(f"it has no body '{name}'")
    for element in [*spec.equalities, *spec.actuators, *spec.worldbody.geoms]:
        spec.delete(element)
    for body in list(spec.worldbody.bodies):
        if body.name != name:
            spec.delete(body)
    spec.body(name).pos = [0, 0, 0]


class Kinematics:
    """Positions in the base frame, in m. Not thread-safe: it reuses one MuJoCo workspace."""

    def __init__(self, profile: RobotProfile) -> None:
        site = profile.model.hand_site
        try:
            spec = arm_spec(profile)
            self._model = spec.compile()
            self._site = self._model.site(TOOL_PREFIX + site if spec.site(site) is None else site).id
            self._bodies = [self._model.body(name).id for name in profile.safety.watched_bodies]
        except (ValueError, KeyError) as error:
            raise InputError(f"cannot use {profile.model.file}: {error}", "robot") from error
        self._data = mujoco.MjData(self._model)
        self.damping: Array = self._model.dof_damping.copy()  # (n,) N·m per rad/s
        self.stiffness: Array = self._model.jnt_stiffness.copy()  # (n,) N·m per rad

    def hand(self, position: Array) -> Array:
        """The hand's position (3,) at joint angles (n,)."""
        self._data.qpos[:] = position
        mujoco.mj_kinematics(self._model, self._data)
        return np.array(self._data.site_xpos[self._site])

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        """The hand and then the watched bodies: positions (P, 3) and Jacobians (P, 3, n)."""
        points = np.vstack([self.hand(position), self._data.xpos[self._bodies]])
        mujoco.mj_comPos(self._model, self._data)
        jacobians = np.empty((len(points), 3, self._model.nv))
        mujoco.mj_jacSite(self._model, self._data, jacobians[0], None, self._site)
        for jacobian, body in zip(jacobians[1:], self._bodies, strict=True):
            mujoco.mj_jacBody(self._model, self._data, jacobian, None, body)
        return points, jacobians

    def hinges(self, position: Array) -> tuple[Array, Array, Array]:
        """The axes and anchors (k, 3) of the joints up to the hand, and how many move each watched point."""
        self.hand(position)
        model = self._model
        welded = model.body_weldid[[model.site_bodyid[self._site], *self._bodies]]
        depths = model.body_jntadr[welded] + model.body_jntnum[welded]
        return self._data.xaxis[: depths[0]].copy(), self._data.xanchor[: depths[0]].copy(), depths

    def mass_matrix(self, position: Array) -> Array:
        """(n, n), in kg·m²."""
        self._data.qpos[:] = position
        mujoco.mj_forward(self._model, self._data)
        columns = np.empty((self._model.nv, self._model.nv))
        for column, unit in zip(columns, np.eye(self._model.nv), strict=True):
            mujoco.mj_mulM(self._model, self._data, column, unit)
        return columns
