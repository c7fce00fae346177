"""Writes the corrected model, in the format that the arm's model came in."""

from pathlib import Path
from typing import Any

from armscout.exporting.corrections import corrections_of
from armscout.exporting.mjcf import corrected_mjcf
from armscout.exporting.urdf import corrected_urdf
from armscout.training.opening import open_given, warn
from armscout_core.config.files import require_new_file, write_atomically
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.robot.urdf import has_urdf_name, is_urdf
from armscout_core.tasks.recover import RecoverTask


def export(path: Path, out: Path, given: Settings) -> dict[str, Any]:
    require_new_file(out)
    run = open_given(given, load_checkpoint(path))
    model = run.agent.self_model
    if model is None:
        raise InputError(f"{path} is a run of {run.config.agent}; only scout learns a model of its arm")
    if not run.progress.episodes:
        raise InputError(f"{path} has not finished a practice, so it has no corrected model")
    task = RecoverTask.of(run.arm_task)
    profile, corrections = task.arm.profile, corrections_of(model, task)
    kind, suffix = ("URDF", ".urdf") if is_urdf(profile.model.file) else ("MJCF", ".xml")
    if has_urdf_name(str(out)) != is_urdf(profile.model.file):
        raise InputError(f"--out: the model of {profile.name} is {kind}, so name the file {out.stem}{suffix}")
    if model.diagnosis.problem:
        warn([f"this model is not to be trusted: {model.diagnosis.problem}"])
    if kind == "URDF":
        text, hand = corrected_urdf(profile.model, corrections, out.parent)
    else:
        text, hand = corrected_mjcf(profile, corrections)
    write_atomically(out, text.encode())
    return {"model": str(out), "format": kind, "hand": hand} | model.diagnosis.as_fields()
