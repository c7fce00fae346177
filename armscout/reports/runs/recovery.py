"""What the commands add for a run that has relearned its arm: the diagnosis, the truth, and the baseline."""

from typing import Any

import numpy as np

from armscout.reports.pages.opening import true_fault
from armscout.training.faults import true_faults
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_core.robot.faults import Diagnosis, Fault


def diagnosis_fields(run: Run) -> dict[str, Any]:
    """Empty for any other run."""
    model = run.agent.calibrated_model
    if model is None:
        return {}
    truth = true_faults(run)
    practice = run.config.model_dump(include={"sensing", "practice_seconds"})
    listed = (
        None if truth is None else [each.model_dump(mode="json", exclude_defaults=True) for each in truth]
    )
    return practice | model.diagnosis.as_fields() | {"true_faults": listed}


def baseline_fields(records: list[EpisodeRecord]) -> dict[str, Any]:
    """Of the Jacobian controller on the same targets, if there was one."""
    rate = float(np.mean([record.success for record in records])) if records else None
    return {"baseline_rate": rate, "baseline_median_error_m": median_error(records)}


def median_error(records: list[EpisodeRecord]) -> float | None:
    errors = [record.error_m for record in records if record.error_m is not None]
    return float(np.median(errors)) if errors else None


def diagnosis_lines(result: dict[str, Any]) -> dict[str, list[str]]:
    """By heading, from `diagnosis_fields`."""
    parts = {"faults": result["diagnosis"] or [], "notes": result["diagnosis_notes"]}
    lines = {"Diagnosis": Diagnosis(**parts, problem=result["diagnosis_problem"]).lines()}
    if result["true_faults"] is None:
        return lines
    truth = sorted(map(Fault.model_validate, result["true_faults"]), key=_joint_order)
    return lines | {"True faults": list(map(true_fault, truth)) or ["none"]}


def _joint_order(fault: Fault) -> float:
    return float(fault.joint or np.inf)
