"""Prints a table of poses, as a tracker would measure them on a desk arm that is not quite its URDF.

    python docs/examples/measure_desk_arm.py > poses.csv

It shares no code with armscout. The shoulder's encoder reads 1.5° low, and the forearm is 1 mm too long.
"""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

URDF = Path(__file__).parent / "desk_arm" / "urdf" / "desk_arm.urdf"
POSES, NOISE = 60, 0.0001  # m on each axis
OFFSETS = {"shoulder": np.radians(1.5)}  # the true angle less the encoder's
SHIFTS = {"wrist": [0.001, 0, 0]}  # m, of a joint on the link before it
MARKER = [0.02, 0, 0.04]  # m in the frame of tool0
TRACKER_PLACE, TRACKER_TURN = [1.5, -0.4, 0.3], Rotation.from_euler("z", 160, degrees=True)
JOINTS = {joint.get("name"): joint for joint in ElementTree.parse(URDF).findall("joint")}


def vector(joint: ElementTree.Element, tag: str) -> np.ndarray:
    return np.array(joint.find(tag).get("xyz").split(), float)


def marker_seen(readings: dict[str, float]) -> np.ndarray:
    """Where the tracker sees the marker, at these encoder angles. No origin in this URDF is turned."""
    angles = {name: angle + OFFSETS.get(name, 0) for name, angle in readings.items()}
    mimic = JOINTS["wrist"].find("mimic")
    angles["wrist"] = float(mimic.get("multiplier")) * angles["elbow"] + float(mimic.get("offset"))
    point = MARKER + vector(JOINTS["tool"], "origin")
    for name in "wrist", "elbow", "shoulder", "pan":
        turn = Rotation.from_rotvec(angles[name] * vector(JOINTS[name], "axis"))
        point = turn.apply(point) + vector(JOINTS[name], "origin") + SHIFTS.get(name, 0)
    return TRACKER_TURN.inv().apply(point - TRACKER_PLACE)


rng = np.random.default_rng(0)
print("pan,shoulder,elbow,x,y,z")
for pan, shoulder, elbow in rng.uniform([-1.5, -1, -0.9], [1.5, 1, 0.9], (POSES, 3)):
    seen = marker_seen({"pan": pan, "shoulder": shoulder, "elbow": elbow}) + rng.normal(0, NOISE, 3)
    print(",".join(f"{value:.6f}" for value in (pan, shoulder, elbow, *seen)))
