"""Tables of a made-up six-joint arm, by a forward kinematics that shares no code with armscout."""

import csv
from xml.etree import ElementTree

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

NAMES = [f"joint{number}" for number in range(1, 7)]
ORIGINS = "0 0 0.15", "0.05 0 0.1", "0 0.02 0.4", "0.2 0 0.03", "0.15 0 0", "0.07 0 0"
AXES = "0 0 1", "0 1 0", "0 1 0", "1 0 0", "0 1 0", "1 0 0"
TRACKER = Rotation.from_euler("xyz", [0.2, -0.1, 2.5]), np.array([1.8, 0.5, 0.4])  # its pose in the base
MARKER = np.array([0.03, -0.02, 0.06])  # m on tool0
INERTIAL = (
    '<inertial><origin xyz="0.05 0 0.05"/><mass value="2"/>'
    '<inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>'
)


def urdf(mesh="package://absent/link.stl", limit='<limit lower="-2.6" upper="2.6"/>', inertial=""):
    """As makers ship them: with a finger, frames beyond the flange, a transmission and a comment."""
    shape = f'<geometry><mesh filename="{mesh}"/></geometry>'
    parts = ["<!-- Made up. -->", '<link name="world"/><link name="link0"/>']

    def joint(name, kind, parent, child, origin, rest=""):
        ends = f'<parent link="{parent}"/><child link="{child}"/>'
        parts.append(f'<joint name="{name}" type="{kind}">{ends}<origin {origin}/>{rest}</joint>')

    joint("mount", "fixed", "world", "link0", 'xyz="0.1 0 0.5" rpy="0 0 0.4"')
    for place, (name, xyz, axis) in enumerate(zip(NAMES, ORIGINS, AXES, strict=True)):
        content = f"{inertial}<visual>{shape}</visual><collision>{shape}</collision>"
        parts.append(f'<link name="link{place + 1}">{content}</link>')
        origin = f'xyz="{xyz}" rpy="{0.3 * (place == 3)} 0 0"'
        joint(name, "revolute", f"link{place}", f"link{place + 1}", origin, f'<axis xyz="{axis}"/>{limit}')
    parts.append('<link name="tool0"/><link name="ball"/><link name="finger"/>')
    joint("flange", "fixed", "link6", "tool0", 'xyz="0.03 0 0" rpy="0 1.5707963 0"')
    joint("stem", "fixed", "tool0", "ball", 'xyz="0 0.02 0.1"')
    joint("slide", "prismatic", "tool0", "finger", 'xyz="0 0 0.02"', '<limit lower="0" upper="0.04"/>')
    parts.append('<transmission name="gears"><joint name="joint1"/></transmission>')
    return '<!-- A licence. -->\n<robot name="six">\n' + "\n".join(parts) + "\n</robot>"


def pose_of(text, link, angles, top="link0"):
    """The turns and the places (N, 3) of a link in `top`, at the angles (N, 6)."""
    joints = {each.find("child").get("link"): each for each in ElementTree.fromstring(text).findall("joint")}
    turns, places = Rotation.identity(len(angles)), np.zeros((len(angles), 3))
    while link != top:
        joint = joints[link]
        xyz, rpy = (np.array(joint.find("origin").get(key, "0 0 0").split(), float) for key in ("xyz", "rpy"))
        turn = Rotation.from_euler("xyz", rpy)
        if joint.get("name") in NAMES:
            axis = np.array(joint.find("axis").get("xyz").split(), float)
            turn = turn * Rotation.from_rotvec(angles[:, [NAMES.index(joint.get("name"))]] * axis)
        turns, places, link = turn * turns, turn.apply(places) + xyz, joint.find("parent").get("link")
    return turns, places


def random_angles(count, seed=1000):
    return np.random.default_rng(seed).uniform(-1.5, 1.5, (count, 6))


def tracked(angles, text=None, offsets=0.0, noise=0.0):
    """The marker's places (N, 3) and quaternions (N, 4) in the tracker's frame, with w last."""
    turns, places = pose_of(text or urdf(), "tool0", angles + offsets)
    seen = TRACKER[0].inv().apply(places + turns.apply(MARKER) - TRACKER[1])
    return seen + np.random.default_rng(1000).normal(0, noise, seen.shape), (
        TRACKER[0].inv() * turns
    ).as_quat()


def in_socket(count, place, text, link="ball", offsets=0.0, seed=1000):
    """Encoder angles (count, 6) at which the link is at this place."""
    starts = np.random.default_rng(seed).uniform(-1, 1, (count, 6)) * [0.3, 0.3, 0.3, 2, 1.4, 2]

    def misses(flat):
        angles = starts + np.pad(flat.reshape(-1, 3), [(0, 0), (0, 3)])
        return (pose_of(text, link, angles)[1] - place).ravel()

    blocks = np.kron(np.eye(count), np.ones((3, 3)))
    solved = least_squares(misses, np.zeros(3 * count), jac_sparsity=blocks, xtol=1e-12, gtol=1e-12)
    assert np.abs(solved.fun).max() < 1e-6
    return starts + np.pad(solved.x.reshape(-1, 3), [(0, 0), (0, 3)]) - offsets


def on_plane(count, normal, distance, text, offsets=0.0, radius=0.0, seed=1000, bow=0.0):
    """Encoder angles (count, 6) at which a ball of that radius about the link `ball` rests on a plane.

    The plane rises by `bow` m at 1 m along x.
    """
    rng, normal = np.random.default_rng(seed), np.divide(normal, np.linalg.norm(normal))
    angles = rng.uniform(-1, 1, (20 * count, 6)) * [0.7, 0.7, 0.7, 2, 1.4, 2]

    def heights(angles):
        places = pose_of(text, "ball", angles)[1]
        return places @ normal - distance - radius - bow * places[:, 0] ** 2

    for _ in range(20):
        slopes = (
            np.stack([heights(angles + 1e-6 * way) - heights(angles) for way in np.eye(6)], axis=1) / 1e-6
        )
        angles -= slopes * (heights(angles) / (slopes**2).sum(axis=1))[:, None].clip(-1, 1)
    is_sound = (np.abs(heights(angles)) < 1e-9) & (np.abs(angles) < 2.4).all(axis=1)
    return angles[is_sound][:count] - offsets


def write_table(path, header, *columns, **dialect):
    """`columns` are arrays or lists with a row for each line."""
    rows = [
        [cell for part in parts for cell in np.atleast_1d(part).tolist()]
        for parts in zip(*columns, strict=True)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
    return path
