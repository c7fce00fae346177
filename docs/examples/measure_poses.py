"""Prints a table of poses, as a tracker would measure them on an arm that is not quite six_joints.urdf.

    python docs/examples/measure_poses.py > poses.csv

It shares no code with armscout. The elbow's encoder reads 2° low, and the upper arm is 1 mm too long.
"""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

POSES, NOISE = 40, 0.0001  # m on each axis
OFFSETS = {"elbow": np.radians(2)}  # the true angle less the encoder's
SHIFTS = {"elbow": [0, 0, 0.001]}  # m, of a joint on the link before it
MARKER = [0.02, 0, 0.06]  # m in the frame of tool0
TRACKER_PLACE, TRACKER_TURN = [1.5, -0.4, 0.3], Rotation.from_euler("z", 160, degrees=True)
*JOINTS, TOOL = ElementTree.parse(Path(__file__).with_name("six_joints.urdf")).findall("joint")


def vector(joint: ElementTree.Element, tag: str) -> np.ndarray:
    return np.array(joint.find(tag).get("xyz").split(), float)


def marker_seen(readings: np.ndarray) -> np.ndarray:
    """Where the tracker sees the marker, at these encoder angles. No origin in this URDF is turned."""
    point = MARKER + vector(TOOL, "origin")
    for joint, reading in zip(JOINTS[::-1], readings[::-1], strict=True):
        name = joint.get("name")
        turn = Rotation.from_rotvec((reading + OFFSETS.get(name, 0)) * vector(joint, "axis"))
        point = turn.apply(point) + vector(joint, "origin") + SHIFTS.get(name, 0)
    return TRACKER_TURN.inv().apply(point - TRACKER_PLACE)


rng = np.random.default_rng(0)
ends = np.array([float(joint.find("limit").get("upper")) for joint in JOINTS])
print(*(joint.get("name") for joint in JOINTS), "x", "y", "z", sep=",")
for readings in rng.uniform(-0.8, 0.8, (POSES, len(JOINTS))) * ends:
    seen = marker_seen(readings) + rng.normal(0, NOISE, 3)
    print(*(f"{value:.6f}" for value in (*readings, *seen)), sep=",")
