"""A MuJoCo scene that is only looked at: the arm is put where a snapshot says."""

import mujoco
import numpy as np

from armscout.simulator import sim
from armscout.viewing.shapes import Snapshot, marks
from armscout_core.arrays import Array
from armscout_core.robot.misalignment import Misaligner
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.recover import RecoverTask

SKY, FLOOR = [0.93, 0.95, 0.97], [0.78, 0.8, 0.82, 1]
MAX_PIXELS = 1024


class Stage:
    def __init__(self, task: ArmTask) -> None:
        self.task, own = task, task.arm.kinematics.model
        self.model = model = _spec(task).compile()
        self.data = mujoco.MjData(model)
        self._misaligner = Misaligner(model, RecoverTask.of(task).links) if task.has_practice else None
        self._goals = _goal_corners(task)
        # A task may have made the fingers rigid.
        ids = np.array(
            [mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, own.joint(j).name) for j in range(own.njnt)]
        )
        self._shown, self._places = ids >= 0, model.jnt_qposadr[ids[ids >= 0]]

    def aim(self, camera: mujoco.MjvCamera) -> None:
        """At the base and the goals, from in front and a little to the side."""
        centre, base = self._goals.mean(axis=0), [0, 0, min(0, self.task.arm.profile.safety.table_height)]
        points = np.vstack([self._goals, base, self.task.arm.watched_points(self.task.home)[0]])
        camera.type, camera.lookat[:] = mujoco.mjtCamera.mjCAMERA_FREE, (points.min(0) + points.max(0)) / 2
        # Closer, so that a miss of a few cm shows, and higher, so that the elbow still does.
        room, lift = (0.9, 0.07) if self.task.has_practice else (1.25, 0)
        camera.distance, camera.elevation = room * np.linalg.norm(np.ptp(points, axis=0)), -27
        camera.lookat[2] += lift * camera.distance
        camera.azimuth = np.degrees(np.arctan2(centre[1], centre[0])) + 130

    def pose(self, seen: Snapshot) -> None:
        self.data.qpos[self._places] = self.task.arm.kinematics.linkage.angles(seen.state.position)[
            self._shown
        ]
        if self._misaligner and seen.slips is not None:
            self._misaligner.apply(seen.slips)
        if tracked := seen.state.tracked:
            self.data.qpos[-7:] = np.append(tracked.position, tracked.orientation)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)

    def mark(self, scene: mujoco.MjvScene, seen: Snapshot) -> None:
        sphere, capsule = mujoco.mjtGeom.mjGEOM_SPHERE, mujoco.mjtGeom.mjGEOM_CAPSULE
        for shape in marks(self.task, seen):
            for place in shape.points:
                geom, scene.ngeom = scene.geoms[scene.ngeom], scene.ngeom + 1
                size, centre = np.full(3, shape.width / 2), place.reshape(-1, 3)[0]
                mujoco.mjv_initGeom(
                    geom, sphere, size, centre, np.eye(3).ravel(), np.array(shape.colour, np.float32)
                )
                if shape.is_lines:
                    mujoco.mjv_connector(geom, capsule, shape.width / 2, *place)


def _goal_corners(task: ArmTask) -> Array:
    """(2, 3). A recover task takes any goal in the safety box, so its usual targets stand for it."""
    if not task.has_practice:
        return np.array([task.goal_space.low, task.goal_space.high])
    rng = np.random.default_rng(0)
    return np.asarray(np.percentile([task.draw_target(rng) for _ in range(200)], [8, 92], axis=0))


def _spec(task: ArmTask) -> mujoco.MjSpec:
    simulation = sim.simulation_of(task.definition)
    spec = simulation.scene(task)
    floor = 0.0 if simulation.stands_on_floor else task.arm.profile.safety.table_height
    planes = [geom for geom in spec.geoms if geom.type == mujoco.mjtGeom.mjGEOM_PLANE]
    skies = [each for each in spec.textures if each.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    for element in [*planes, *skies, *spec.lights]:
        spec.delete(element)
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        pos=[0, 0, floor],
        rgba=FLOOR,
        contype=0,
        conaffinity=0,
    )
    spec.add_texture(
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=SKY,
        rgb2=SKY,
        width=8,
        height=8,
    )
    spec.worldbody.add_light(
        pos=[0, 0, 3], dir=[0, 0, -1], diffuse=[0.45] * 3, type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    )
    visual = spec.visual
    visual.headlight.ambient, visual.headlight.diffuse, visual.headlight.active = [0.4] * 3, [0.4] * 3, True
    visual.global_.offwidth = visual.global_.offheight = MAX_PIXELS
    visual.quality.shadowsize, visual.quality.offsamples = 2048, 4
    return spec
