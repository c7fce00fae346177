"""An arm's geometry from a table of poses or from a recorded motion, as `armscout calibrate` judges it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from armscout.analysis.calibration import calibrate_recording, recover_task, signal_warnings
from armscout.analysis.result import Figures, Missing
from armscout.recordings.listing import listed
from armscout.recordings.recording import Recording
from armscout.recordings.table.quantities import PLANE, SOCKET
from armscout.recordings.table.table import Table
from armscout_calibration.diagnosis.questions import OpenQuestion
from armscout_calibration.measurements.measurement import Measurement
from armscout_calibration.measurements.planes import on_unknown_planes
from armscout_calibration.measurements.points import HandPoint, HandTurn
from armscout_calibration.measurements.sockets import Socket
from armscout_calibration.measurements.tracker import Mounting
from armscout_calibration.poses import PoseCalibration, calibrate_poses
from armscout_calibration.recorded.hand import COMPUTED_HAND
from armscout_core.arrays import Array
from armscout_core.description.profile import ModelFiles, RobotProfile
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import moved
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.outline import Outline
from armscout_core.robot.arm import Arm

NAME_THEM = "Name a tracker's as in --columns x=TITLE,y=TITLE,z=TITLE"
MOST_POSES = 5000  # that are fitted; more would add time, and no accuracy that an arm can keep


@dataclass(frozen=True)
class MeasuredGeometry:
    """A calibration, with the data that it is from."""

    profile: RobotProfile
    calibration: PoseCalibration
    table: Table | None  # whose rows are the calibration's. A motion has none.
    warnings: list[str]

    def labels(self, kind: str) -> list[str] | None:
        table = self.table
        return table.label_names if table and table.labels is not None and table.label_kind == kind else None

    def figures(self) -> Figures:
        found, files = self.calibration, self.profile.model
        is_scored = ~found.is_stray & np.isfinite(found.before + found.after)
        return {
            "robot": self.profile.name,
            "hand": files.hand_site or files.hand_body,
            "poses": len(found.angles),
            "strays": int(found.is_stray.sum()),
            "sockets": self.labels(SOCKET),
            "planes": self.labels(PLANE),
            "error_before_m": _errors(found.error_before, found.before[is_scored]),
            "error_after_m": _errors(found.error_after, found.after[is_scored]),
            **found.diagnosis.as_fields(),
            "refusal": found.refusal,
            "open_questions": question_fields(found.questions),
            "poses_to_add": question_fields(found.to_add),
            "tracker": _tracker(found),
            "frames": _frames(found, self.profile),
            "warnings": self.warnings,
        }


def measure_geometry(
    data: Table | Recording, profile: RobotProfile, socket_distance: float | None = None
) -> MeasuredGeometry:
    if socket_distance is not None:
        if not 0 < socket_distance < math.inf:
            raise InputError(f"--socket-distance cannot be {socket_distance:g}: give a length in m")
        if not (isinstance(data, Table) and len(data.label_names) > 1 and data.label_kind == SOCKET):
            raise InputError("--socket-distance needs a table with two sockets or more")
    if isinstance(data, Recording):
        return _of_motion(data, profile)
    if len(data) > MOST_POSES:
        kept = np.sort(np.random.default_rng(0).choice(len(data), MOST_POSES, replace=False))
        data = data[kept].warned(f"of the {len(data):,} poses, {MOST_POSES:,} were drawn for the fit")
    links = Arm(profile).links(profile.per_joint("home"))
    if data.labels is not None and data.label_kind == PLANE:
        return _of_touches(data, profile, links)
    calibration = calibrate_poses(links, _measurements(data, links, socket_distance))
    return MeasuredGeometry(profile, calibration, data, data.warnings)


def _of_touches(table: Table, profile: RobotProfile, links: Links) -> MeasuredGeometry:
    """The hand may have rested on its own shape, or on a tip that the model has only as a point."""
    assert table.labels is not None
    hands, warnings = {"its point": np.zeros((1, 3))}, table.warnings
    try:
        with_shapes = profile.model_copy(update={"model": ModelFiles(**dict(profile.model))})
        hands["its shape"] = Outline(with_shapes, links).hand
    except InputError as error:
        warnings = [*warnings, f"only the hand's point is tried as what touched, since {error}"]
    found = {
        what: calibrate_poses(links, [on_unknown_planes(links, table.angles, table.labels, hand)])
        for what, hand in hands.items()
    }
    best = min(found, key=lambda what: np.nan_to_num(found[what].error_after, nan=np.inf))
    found[best].diagnosis.notes += [f"the hand seems to have touched with {best}"] * (len(found) > 1)
    return MeasuredGeometry(profile, found[best], table, warnings)


def _measurements(table: Table, links: Links, socket_distance: float | None) -> list[Measurement]:
    if table.labels is not None:
        labels = np.array(table.label_names)[table.labels]
        return [Socket.of(links, table.angles, labels, socket_distance)]
    if table.points is None:
        others = f" Its other columns: {listed(table.unused, 40)}." * bool(table.unused)
        raise InputError(
            f"{table.paths[0]} has no x, y and z, no socket, no plane and no time.{others} {NAME_THEM}"
            + "".join(f". Also, {text}" for text in table.warnings[-1:])
        )
    mounting = Mounting.unknown()
    measurements: list[Measurement] = [HandPoint.of(table.angles, table.points, mounting=mounting)]
    if table.quaternions is not None:
        turns = Rotation.from_quat(np.roll(table.quaternions, -1, axis=1)).as_matrix()
        measurements.append(HandTurn.of(table.angles, turns, mounting=mounting))
    return measurements


def _of_motion(recording: Recording, profile: RobotProfile) -> MeasuredGeometry:
    if recording.is_table and not recording.hand.series:
        why_not = recording.hand.remark or f"it has no x, y and z. {NAME_THEM}"
        raise InputError(f"cannot calibrate from {recording.source.path}: {why_not}")
    try:
        recorded = calibrate_recording(recording, recover_task(recording), with_torques=False)
    except Missing as reason:
        raise InputError(f"cannot calibrate from {recording.source.path}: {reason}") from reason
    if why := recorded.geometry_question:
        raise InputError(f"cannot calibrate from {recording.source.path}: {why.text}; {why.settled_by}")
    calibration = calibrate_poses(recorded.task.links, list(recorded.calibrator.posterior.measurements))
    warnings = recording.warnings + signal_warnings(recording, recorded.motion)
    if COMPUTED_HAND in recorded.questions:
        calibration = replace(calibration, questions=[COMPUTED_HAND, *calibration.questions])
        warnings.append(COMPUTED_HAND.text)
    return MeasuredGeometry(profile, calibration, None, warnings)


def question_fields(questions: list[OpenQuestion]) -> list[Figures]:
    return [each._asdict() | {"joints": list(each.joints)} for each in questions]


def _errors(mean: float, each: Array) -> Figures | None:
    if not (len(each) and math.isfinite(mean)):
        return None
    rms, (most_of, largest) = np.sqrt(np.mean(each**2)), np.percentile(each, [95, 100])
    return {"mean": float(mean), "rms": float(rms), "p95": float(most_of), "max": float(largest)}


def _tracker(found: PoseCalibration) -> Figures | None:
    if (sensor := found.sensor) is None:
        return None
    return {
        "position_m": sensor.pose[:3, 3].tolist(),
        "orientation": Rotation.from_matrix(sensor.pose[:3, :3]).as_quat().tolist(),
        "scale": float(sensor.scale),
        "delay_s": float(sensor.delay),
        "marker_m": sensor.marker.tolist(),
    }


def _frames(found: PoseCalibration, profile: RobotProfile) -> list[Figures]:
    """How far each joint's frame has moved against the link before it."""
    links = found.chain.links
    corrections, anchors = (
        each[links.linkage.driven] for each in (found.chain.frame_corrections, links.anchors)
    )
    shifts = np.linalg.norm(moved(corrections, anchors) - anchors, axis=1)
    turns = Rotation.from_matrix(corrections[:, :3, :3]).magnitude()
    return [
        {"joint": name, "shift_m": float(shift), "turn_rad": float(turn)}
        for name, shift, turn in zip(profile.model_names, shifts, turns, strict=True)
    ]
