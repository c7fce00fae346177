"""A marker's orientations, from a quaternion or from three angles."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from armscout.recordings.table.checks import OTHER_UNIT, SAMPLE
from armscout.recordings.table.quantities import EULER, QUATERNION
from armscout.recordings.table.table import Table, is_whole
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain

CLEARLY_BETTER = 1e-3  # in `_agreement`: a misfit of about 3°


def with_orientations(table: Table, values: dict[str, Array], chain: Chain) -> Table:
    """`values` are the table's cells by group. A row that holds no rotation gets NaN."""
    if table.points is None:
        return table
    if (given := values.get(QUATERNION)) is not None:
        lengths = np.linalg.norm(given, axis=1, keepdims=True)
        return _with(table, given / np.where(abs(lengths - 1) < 0.05, lengths, np.nan))
    return _from_angles(table, values[EULER], chain) if EULER in values else table


def _from_angles(table: Table, angles: Array, chain: Chain) -> Table:
    """A URDF turns about the fixed axes, and many trackers about the moving ones. The arm tells which."""
    is_turn = np.abs(angles).max(axis=1) < 2.1 * np.pi
    if (is_whole(angles) & ~is_turn).mean() > OTHER_UNIT:
        raise InputError(
            f"{table.paths[0]}: roll, pitch and yaw reach {np.nanmax(np.abs(angles)):g} rad. "
            f"If they are in degrees, add --columns {EULER}:deg"
        )
    turns, moving = (
        Rotation.from_euler(axes, np.where(is_turn[:, None], angles, 0)) for axes in ("xyz", "XYZ")
    )
    if len(rows := np.flatnonzero(is_turn & is_whole(table.angles))):
        rows = rows[:: len(rows) // SAMPLE + 1]
        hands = chain.hand_frames(table.angles[rows])[1]
        if _agreement(moving[rows], hands) > _agreement(turns[rows], hands) + CLEARLY_BETTER:
            taken = "roll, pitch and yaw fit the arm as turns about the moving x, y and z, and were taken so"
            turns, table = moving, table.warned(f"{table.paths[0]}: {taken}")
    return _with(table, np.where(is_turn[:, None], turns.as_quat(), np.nan))


def _agreement(markers: Rotation, hands: Array) -> float:
    """1 if each marker is A @ hand @ B, for any one A and B, and less otherwise."""
    products = np.einsum("nij,nkl->ikjl", markers.as_matrix(), hands).reshape(9, 9)
    return float(np.linalg.norm(products, 2) / len(hands))


def _with(table: Table, quaternions: Array) -> Table:
    """From (N, 4) with w last."""
    return replace(table, quaternions=np.roll(quaternions, 1, axis=1))
