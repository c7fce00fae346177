"""Writes the calibrated model in its own format, with MoveIt's files; or its offsets for LeRobot."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from armscout.exporting.calibrated import require_same_format
from armscout.exporting.connection import Connection, connection_of
from armscout.exporting.corrections import Corrections, frame_corrections
from armscout.exporting.lerobot import open_calibration
from armscout.exporting.mjcf import corrected_mjcf
from armscout.exporting.moveit import moveit_files
from armscout.exporting.urdf import as_text, corrected_urdf
from armscout.training.faults import true_faults
from armscout.training.opening import open_given
from armscout_core.config.files import require_new_file, write_together
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.kinematics.posed import nearest_rigid
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.tasks.recover import RecoverTask

WORKSPACE_POSES = 200  # over which a rigid model stands in for joints that give


def export(
    path: Path,
    out: Path,
    given: Settings,
    driver: str | None = None,
    namespace: str | None = None,
    lerobot_calibration: Path | None = None,
    servos: str | None = None,
) -> dict[str, Any]:
    require_new_file(out)
    checkpoint = load_checkpoint(path)
    run = open_given(given, checkpoint)
    model = run.agent.calibrated_model
    if model is None:
        raise InputError(f"{path} is a run of {run.config.agent}; only scout learns a model of its arm")
    if not run.progress.episodes:
        raise InputError(f"{path} has not finished a practice, so it has no calibrated model")
    if problem := model.diagnosis.problem:
        raise InputError(f"the model in {path} is not to be trusted, so no planner may have it: {problem}")
    task = RecoverTask.of(run.arm_task)
    profile = task.arm.profile
    connection = connection_of(run, checkpoint.metadata.driver, driver, namespace)
    names = list(zip(connection.names, profile.model_names, strict=True))
    if old := open_calibration(lerobot_calibration, names, out, servos):
        content, fields = old.corrected(model.encoder_offsets * connection.signs)
        require_new_file(out)  # still
        write_together({out: content})
        simulated = f"{path} practised on a simulated arm, so these are no real arm's offsets"
        fields |= {"calibration": str(out), "warnings": [simulated] * (true_faults(run) is not None)}
        return fields | {"format": "LeRobot", "driver": connection.driver} | model.diagnosis.as_fields()
    kind = require_same_format(out, profile)
    corrections = _corrections(model, task, connection)
    if kind == "URDF":
        robot, hand = corrected_urdf(profile, corrections, connection.names)
        text, beside = as_text(robot, profile.model.file), moveit_files(out, robot, hand, task, connection)
    else:
        (text, hand), beside = corrected_mjcf(profile, corrections), {}
    for file in filter(os.path.lexists, (out, *beside)):
        raise InputError(f"the export would replace {file}; choose another --out")
    write_together({file: content.encode() for file, content in ({out: text} | beside).items()})
    written = {"model": str(out), "format": kind, "hand": hand, "moveit": list(map(str, beside))}
    return written | {"driver": connection.driver} | model.diagnosis.as_fields()


def _corrections(model: CalibratedModel, task: RecoverTask, connection: Connection) -> Corrections:
    """For a run: with its seized and locked joints fixed, and in its driver's directions."""
    source, driven = (
        f"the driver {connection.driver}" if connection.driver else "the arm",
        task.links.linkage.driven,
    )
    rng = np.random.default_rng(0)
    workspace = np.array([task.draw_configuration(rng) for _ in range(WORKSPACE_POSES)])
    chain = nearest_rigid(model.chain, np.where(np.isnan(model.seized_at), workspace, model.seized_at))
    corrections = frame_corrections(task.arm.new_model().model, chain, model.diagnosis, source)
    fixed = {driven[index]: float(task.home[index]) for index in task.damage.locked}
    for fault in model.diagnosis.faults:
        if fault.kind == "seized":
            index = (fault.joint or 0) - 1
            fixed[driven[index]] = float(task.home[index] + fault.size)
    opposite = driven[np.less(connection.signs, 0)]
    joints = {
        name: replace(own, fixed_at=fixed.get(hinge), is_reversed=hinge in opposite)
        for hinge, (name, own) in enumerate(corrections.joints.items())
    }
    return replace(corrections, joints=joints)
