"""The arm with its tool as one MJCF file that needs no other, with corrected frames and ranges."""

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from armscout.exporting.corrections import Corrections
from armscout_core.arrays import Array
from armscout_core.description.model import HAND, add_hand, arm_spec, pose_in_parent, whole_spec
from armscout_core.description.profile import RobotProfile

SEIZED_PLAY = 0.0005  # rad either side, since MuJoCo refuses an empty range


def corrected_mjcf(
    profile: RobotProfile, corrections: Corrections, *, is_whole: bool = False
) -> tuple[str, str]:
    """The text, and the name of the site that is the hand. The whole has its fingers, motors and scene."""
    if is_whole:
        spec = whole_spec(profile.model)[0]
        add_hand(spec, profile.model)
    else:
        spec = arm_spec(profile.model, profile.model_names)
    model = spec.compile()
    for name, correction in corrections.joints.items():
        joint, compiled = spec.joint(name), model.joint(name)
        body = model.body(compiled.bodyid[0])
        _place(joint.parent, correction.frame, body.pos, body.quat)
        ends = compiled.range - correction.offset * compiled.limited
        if correction.fixed_at is not None:
            ends, joint.limited = correction.fixed_at + SEIZED_PLAY * np.array([-1, 1]), True
        if correction.is_reversed:
            ends = -ends[::-1]
            _reverse(spec, joint)
        joint.range = np.degrees(ends) if joint.compiler.degree else ends
    hand = spec.site(HAND)
    hand.name = profile.model.hand_site or HAND
    if profile.model.hand_site and corrections.is_beside_hand:
        hand = hand.parent.add_site(name=HAND, group=5)
    _place(hand, corrections.hand, model.site(HAND).pos, model.site(HAND).quat)
    _embed_meshes(spec, model)
    _drop_textures(spec)
    spec.comment = corrections.comment
    spec.compile()
    return spec.to_xml(), hand.name


def _reverse(spec: mujoco.MjSpec, joint: mujoco.MjsJoint) -> None:
    joint.axis, joint.ref, joint.springref = -joint.axis, -joint.ref, -joint.springref
    joint.actfrcrange = -joint.actfrcrange[::-1]
    for coupling in spec.equalities:
        if coupling.name2 == joint.name:
            coupling.data[1] *= -1


def _place(
    element: mujoco.MjsBody | mujoco.MjsSite, correction: Array, position: Array, quaternion: Array
) -> None:
    """The pose is the compiled one, which counts from the parent body and not from a `frame` within it."""
    if frame := element.frame:
        correction = np.linalg.inv(pose_in_parent(frame)) @ correction
    turn = Rotation.from_matrix(correction[:3, :3]) * Rotation.from_quat(np.roll(quaternion, -1))
    element.pos, element.quat = correction[:3, :3] @ position + correction[:3, 3], np.roll(turn.as_quat(), 1)
    element.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _embed_meshes(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """MuJoCo has scaled each mesh and moved it to its centre of mass; the move is undone here."""
    for index, mesh in enumerate(spec.meshes):
        vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
        faces = model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]]
        placed = (
            Rotation.from_quat(np.roll(model.mesh_quat[index], -1)).apply(vertices) + model.mesh_pos[index]
        )
        mesh.name, mesh.file, mesh.content_type = model.mesh(index).name, "", ""
        mesh.scale, mesh.refpos, mesh.refquat = [1, 1, 1], [0, 0, 0], [1, 0, 0, 0]
        mesh.uservert, mesh.userface = placed.round(6).ravel(), faces.ravel()


def _drop_textures(spec: mujoco.MjSpec) -> None:
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for texture in spec.textures:
        spec.delete(texture)
