"""Picks up the block and puts it down elsewhere. docs/guides/work.md says how to start the arm."""

import sys

import numpy as np

import armscout

DOWN = (0, 1, 0, 0)  # a quaternion that points the fingers at the table
ABOVE, GRASP = np.array([0, 0, 0.16]), np.array([0, 0, 0.03])  # m from the block's centre to the hand
SHIFT = np.array([0.2, 0, 0])


def go(position: np.ndarray) -> None:
    result = arm.reach(position, DOWN, tolerance=0.015)  # m, which the open fingers allow
    print(f"{np.round(position, 2)}: {result.status} {result.reason}")
    if not result.reached:
        sys.exit(1)


with armscout.Client("sim") as arm:
    block = arm.object_pose().position
    for place, closed in (block, True), (block + SHIFT, False):
        go(place + ABOVE)
        go(place + GRASP)
        arm.grip(closed)
        go(place + ABOVE)
    print(f"The block has moved by {np.round(arm.object_pose().position - block, 3)} m.")
