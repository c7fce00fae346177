"""A LeRobot dataset in, the rows of a `Table` out."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from armscout.recordings.dataset.columns import OLD_PREFIX, dataset_columns
from armscout.recordings.dataset.folder import Info, Value, read_frames, read_info, values_of
from armscout.recordings.dataset.units import find_scales
from armscout.recordings.listing import listed
from armscout.recordings.table import quantities as holds
from armscout.recordings.table.cells import Cells, by_group, label_kind
from armscout.recordings.table.columns import Column, Groups, Item
from armscout.recordings.table.table import PAUSE
from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError

# The sign, and then the rad to add, that take an SO-100's or SO-101's old angles to today's.
OLD_ZEROS = {"main_shoulder_lift": (-1, math.pi / 2), "main_elbow_flex": (1, -math.pi / 2)}
OTHER_SCALE = 0.05  # the share by which a given unit may differ from the one that the steps show
NO_COMMAND = 0.35  # rad usually between an action and its state, by which no servo lags
NEW_POSE = 0.1  # rad of travel between two frames in a socket that count as different poses


def read_dataset(folder: Path, profile: RobotProfile, groups: Groups, items: list[Item]) -> Cells:
    """Its episodes follow one another, with a pause between them."""
    info = read_info(folder)
    values = values_of(info)
    columns = dataset_columns(folder, values, groups, items)
    frames, numbers = read_frames(folder, [values[column.number] for column in columns])
    is_label = np.array([column.quantity.group in holds.LABELS for column in columns])
    plain = [column._replace(factor=1.0) for column in columns if column.quantity.group not in holds.LABELS]
    found = by_group(numbers[:, ~is_label], plain, {group: len(own) for group, own in groups.items()})
    labels = ["" if math.isnan(each) else f"{each:.15g}" for each in numbers[:, is_label].ravel()]
    cells = Cells(frames[:, 2], found, labels, label_kind(columns))
    if info.total_frames and len(frames) != info.total_frames:
        cells.warnings.append(f"it has {len(frames):,} frames, and its info.json says {info.total_frames:,}")

    _convert_units(folder, info, cells, profile, items)
    if not any(item.source and item.quantities[0].group == holds.ANGLE for item in items):
        _convert_old_zeros(folder, info, cells, columns, values)
    _drop_other_actions(cells)
    cells.values.setdefault(holds.TIME, _seconds(frames, info.fps)[:, None])
    return _distinct_poses(cells) if labels else cells


def _convert_units(folder: Path, info: Info, cells: Cells, profile: RobotProfile, items: list[Item]) -> None:
    """In place. An action has the unit of its state, since the follower is sent it as it is."""
    given = {
        (each.group, each.place): factor
        for item in items
        for each, factor in zip(item.quantities, item.factors or [], strict=False)
    }
    names, shown = np.array(profile.model_names), find_scales(cells.values[holds.ANGLE], info.robot_type)
    scales = np.array([given.get((holds.ANGLE, joint), own) for joint, own in enumerate(shown)])
    if np.isnan(scales).any():
        raise InputError(_unknown_unit(folder, cells.values[holds.ANGLE], scales, profile))
    if (differs := np.abs(np.abs(scales) / shown - 1) > OTHER_SCALE).any():
        cells.warnings.append(
            f"the steps of {listed(names[differs])} show another unit than --columns gives. "
            "Without that unit, they are read by their steps"
        )
    for group, own in cells.values.items():
        usual = scales if group in (holds.ANGLE, holds.COMMAND) else np.ones(own.shape[1])
        own *= [given.get((group, place), factor) for place, factor in enumerate(usual)]


def _unknown_unit(folder: Path, states: Array, scales: Array, profile: RobotProfile) -> str:
    is_unknown = np.isnan(scales)
    halves = np.array([np.ptp(joint.range) / 2 if joint.range else math.pi for joint in profile.joints])
    factors = "/".join(f"{each:.5g}" for each in np.where(is_unknown, halves / 100, scales))
    by_range = f"--columns {holds.ANGLE}:{factors}, which takes the model's ranges for the calibrated ones"
    if not is_unknown.all():
        names = listed(np.array(profile.model_names)[is_unknown])
        return f"{folder}: the steps of {names} do not show their unit. For -100 to 100, add {by_range}"
    return (
        f"{folder} does not say the unit of its angles, and their steps do not show it. They reach "
        f"{np.abs(np.nan_to_num(states)).max():.3g}. Add --columns {holds.ANGLE}:deg or "
        f"--columns {holds.ANGLE}:rad; or for -100 to 100, {by_range}"
    )


def _convert_old_zeros(
    folder: Path, info: Info, cells: Cells, columns: list[Column], values: list[Value]
) -> None:
    """In place."""
    angles = [column for column in columns if column.quantity.group == holds.ANGLE]
    if not any(values[column.number].name.startswith(OLD_PREFIX) for column in angles):
        return
    if not (info.robot_type or "").startswith("so10"):
        raise InputError(
            f"{folder} is from LeRobot's old calibration, whose zeros are known only for an SO-100 or "
            f"SO-101. If its zeros are the model's, add --columns {holds.ANGLE}=1"
        )
    for column in columns:
        if column.quantity.group in (holds.ANGLE, holds.COMMAND):
            sign, shift = OLD_ZEROS.get(values[column.number].name, (1, 0.0))
            own = cells.values[column.quantity.group][:, column.quantity.place]
            own[:] = sign * own + shift
    cells.warnings.append(
        "it is from LeRobot's old calibration, so shoulder_lift and elbow_flex were moved to today's zeros. "
        "Each zero is only as good as the pose in which the arm was held"
    )


def _drop_other_actions(cells: Cells) -> None:
    """Some datasets store steps or velocities under the motors' names."""
    if holds.COMMAND in cells.values:
        gaps = np.abs(cells.values[holds.COMMAND] - cells.values[holds.ANGLE])
        if len(known := gaps[np.isfinite(gaps)]) and np.median(known) <= NO_COMMAND:
            return
        del cells.values[holds.COMMAND]
    cells.warnings.append("it has no action that is the commanded angles")


def _seconds(frames: Array, fps: float) -> Array:
    """(N,). LeRobot's timestamps are the same quotients, in single precision."""
    steps = np.where(np.diff(frames[:, 0]) == 0, np.diff(frames[:, 1]) / fps, PAUSE)
    return np.concatenate([[0.0], np.cumsum(steps)])


def _distinct_poses(cells: Cells) -> Cells:
    """A frame's neighbours would pass for new evidence, and would be tested by a fit to that frame."""
    rows, last = [], np.full(cells.values[holds.ANGLE].shape[1], np.inf)
    for row, angles in enumerate(cells.values[holds.ANGLE]):
        if np.abs(angles - last).max() > NEW_POSE:
            rows.append(row)
            last = angles
    values = {group: own[rows] for group, own in cells.values.items()}
    return replace(cells, lines=cells.lines[rows], values=values, labels=[cells.labels[row] for row in rows])
