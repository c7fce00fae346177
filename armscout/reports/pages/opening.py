"""What every page shows below its verdict: the faults, how sure they are, the errors, and what to do next."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from armscout.analysis.result import Figures
from armscout.reports.report import millimetres
from armscout.reports.verdict import found_faults
from armscout_core.robot.faults import Fault, FoundFault, Kind

CHECKS: dict[Kind, str] = {
    "seized": "check joint {}'s brake, gears and cable",
    "gain": "check joint {}'s motor, its wiring, and its driver's sign and torque constant",
    "friction": "check joint {}'s bearings, gears and grease",
    "torque_bias": "check the zero of joint {}'s torque sensor, and look for a cable that pulls",
    "payload": "take the load off the hand, or add its mass to the model",
    "encoder_offset": "turn joint {} to its zero mark, and check what its encoder reads",
    "bent_link": "look for a bend or loose screws in the link after joint {}",
    "backlash": "check joint {}'s gears, belt and coupling for play",
}


class Comparison(NamedTuple):
    """One figure before and after, as bars. The last of the `values` is the one after."""

    title: str
    basis: str  # what it was measured on
    values: Mapping[str, float]
    worded: Callable[[float], str] = millimetres
    full: float = 0.0  # the value of a whole bar, if none of the `values` is larger


class Step(NamedTuple):
    """Something to do next."""

    action: str
    reason: str = ""
    command: str = ""


def fault_rows(result: Figures) -> list[dict[str, str]]:
    """Each fault that was named. In simulation also the true one, and the true ones that were missed."""
    truth = result.get("true_faults")
    left, rows = [Fault.model_validate(each) for each in truth or []], []
    for fault in found_faults(result):
        true = next(
            (each for site in _sites(fault) for each in left if (each.kind, each.joint) == site), None
        )
        left = [each for each in left if each is not true]
        told = "" if truth is None else true_fault(true) if true else "no such fault"
        rows.append({"fault": str(fault), "sure": _how_sure(fault, result), "true": told})
    return rows + [{"fault": "not found", "sure": "", "true": true_fault(each)} for each in left]


def true_fault(fault: Fault) -> str:
    return f"{fault}, from {fault.at:g} s on" if fault.at else str(fault)


def _sites(fault: FoundFault) -> list[tuple[Kind, int | None]]:
    """Its own kind and joint, and then its look-alikes'."""
    return [(fault.kind, fault.joint), *((each.kind, each.joint) for each in fault.look_alikes)]


def _how_sure(fault: FoundFault, result: Figures) -> str:
    if result["diagnosis_problem"]:
        return "unsure: the model is not to be trusted"
    if fault.look_alikes:
        return "another fault fits nearly as well"
    if any(fault.joint in each["joints"] for each in result.get("open_questions", [])):
        return "an open question below bears on this joint"
    return "no other fault that was tested explains the data as well"


def repairs(result: Figures) -> Iterator[Step]:
    """A model that is not to be trusted sends nobody to the workshop."""
    for fault in [] if result.get("diagnosis_problem") else found_faults(result):
        action, *others = (CHECKS[kind].format(joint) for kind, joint in _sites(fault))
        otherwise = "".join(f". If that is in order, {each}" for each in others)
        yield Step(action + otherwise)
