"""`armscout replay`: runs each evaluation that the bag allows."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from armscout.bags.recording import Missing
from armscout.replay import audit
from armscout.replay.drift import drift
from armscout.replay.estimate import estimate
from armscout.replay.limits import limits
from armscout.replay.policy import open_bag
from armscout.replay.regression import Regression, regression
from armscout.reports import results
from armscout.training.opening import warn
from armscout_core.errors import InputError

T = TypeVar("T")
NO_POLICY = Missing("it needs a --policy")


def replay(
    bag: Path,
    policy: Path | None,
    out: Path | None,
    topic: str | None,
    robot: str | None,
    tolerance: float,
    min_agreement: float | None,
) -> results.Result:
    """An evaluation that cannot run has only `missing`, the reason."""
    if math.isnan(tolerance + (min_agreement or 0)):
        raise InputError("--tolerance and --min-agreement must be numbers")
    if out and out.exists() and not out.is_dir():
        raise InputError(f"--out: {out} is a file, and must be a folder")
    recording, run = open_bag(bag, policy, topic, robot)
    if out and out.resolve().is_relative_to(recording.path.resolve()):
        raise InputError(f"--out lies in the bag {recording.path}, which must not change")
    compared = _tried(lambda: regression(recording, run, tolerance, min_agreement)) if run else NO_POLICY
    if min_agreement is not None and isinstance(compared, Missing):
        raise InputError(f"--min-agreement cannot be judged: {compared}")
    warn(recording.warnings)
    task = run.arm_task if run else recording.task
    evaluations = {
        "limits": _tried(lambda: {"closest": limits(recording)}),
        "regression": compared.figures if isinstance(compared, Regression) else compared,
        "drift": _tried(lambda: drift(recording, task)),
        "estimate": _tried(lambda: estimate(recording, run)) if run else NO_POLICY,
    }
    result: dict[str, Any] = {
        "bag": str(recording.path),
        "policy": policy and str(policy),
        "robot": recording.profile and recording.profile.name,
        "runs": [
            each.config.model_dump(mode="json", include={"agent", "task", "seed"})
            | {"locked": each.task.damage.locked_numbers}
            for each in recording.runs
        ],
        "warnings": recording.warnings,
        "joint_states": audit.joint_states(recording),
        "audit": audit.audit(recording),
    }
    result |= {
        name: {"missing": str(got)} if isinstance(got, Missing) else got for name, got in evaluations.items()
    }
    result["report"] = None
    if out:
        from armscout.replay.report import write_report  # matplotlib is slow to import

        result["report"] = str(
            write_report(out, result, recording, compared if isinstance(compared, Regression) else None)
        )
    return result


def _tried(evaluate: Callable[[], T]) -> T | Missing:
    try:
        return evaluate()
    except Missing as reason:
        return reason
