"""Writes the calibrated model in the format that it came in, and beside a URDF, the files for MoveIt."""

import os
from pathlib import Path
from typing import Any

from armscout.exporting.connection import connection_of
from armscout.exporting.corrections import corrections_of
from armscout.exporting.mjcf import corrected_mjcf
from armscout.exporting.moveit import moveit_files
from armscout.exporting.urdf import as_text, corrected_urdf
from armscout.training.opening import open_given
from armscout_core.config.files import require_new_file, write_together
from armscout_core.config.settings import Settings
from armscout_core.description.profile import RobotProfile
from armscout_core.description.urdf import has_urdf_name, is_urdf
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.tasks.recover import RecoverTask


def export(
    path: Path, out: Path, given: Settings, driver: str | None = None, namespace: str | None = None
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
    kind = require_same_format(out, profile)
    connection = connection_of(run, checkpoint.metadata.driver, driver, namespace)
    corrections = corrections_of(model, task, connection)
    if kind == "URDF":
        robot, hand = corrected_urdf(profile, corrections, connection.names)
        text, beside = as_text(robot), moveit_files(out, robot, hand, task, connection)
    else:
        (text, hand), beside = corrected_mjcf(profile, corrections), {}
    for file in filter(os.path.lexists, (out, *beside)):
        raise InputError(f"the export would replace {file}; choose another --out")
    write_together({file: content.encode() for file, content in ({out: text} | beside).items()})
    written = {"model": str(out), "format": kind, "hand": hand, "moveit": list(map(str, beside))}
    return written | {"driver": connection.driver} | model.diagnosis.as_fields()


def require_same_format(out: Path, profile: RobotProfile) -> str:
    """Returns its name."""
    kind, suffix = ("URDF", ".urdf") if is_urdf(profile.model.file) else ("MJCF", ".xml")
    if has_urdf_name(str(out)) != is_urdf(profile.model.file):
        raise InputError(f"--out: the model of {profile.name} is {kind}, so name the file {out.stem}{suffix}")
    return kind
