"""The ways in which the page can break a simulated arm."""

import json
from typing import Any, NamedTuple

from armscout_core.robot.faults import Fault
from armscout_core.tasks.arm_task import ArmTask

PLANTS = {"simulation": "sim_node", "stand-in": "standin_node"}
_GROUPS = {
    "encoder_offset": "A slipped encoder",
    "bent_link": "A bent link",
    "weak": "A weak motor",
    "strong": "A strong motor",
    "reversed": "A reversed motor",
    "friction": "Friction",
    "torque_bias": "A torque bias",
    "payload": "A payload",
    "seized": "A seized joint",
}
_DRIVER_FAILURES = {
    "frozen": "the joint states freeze",
    "silent": "the joint states stop",
    "jump": "an angle jumps",
    "none": "the driver works again",
}


class Breakage(NamedTuple):
    """A value for one of the plant's parameters."""

    group: str
    parameter: str
    value: str


def breakages(task: ArmTask, kind: str, examples: dict[str, list[Any]]) -> dict[str, Breakage]:
    """By their words. The `examples` are those on `sim/faults`, from an arm that takes faults."""
    if kind not in PLANTS:
        return {}
    menu = {}
    for name, group in _GROUPS.items():
        for fault in examples.get(name, []):
            # In mid-run a joint seizes where it stands, whatever the size.
            words = f"joint {fault['joint']} seizes" if name == "seized" else str(Fault.model_validate(fault))
            menu[words] = Breakage(group, "faults", json.dumps([fault]))
    if not task.fault_model and task.survives_seizures:
        for joint in (each for each in task.law.free if each not in task.arm.fingers):
            menu[f"joint {joint + 1} seizes"] = Breakage(_GROUPS["seized"], "seized", str(joint + 1))
    if kind == "stand-in":
        menu |= {words: Breakage("The driver", "fault", name) for name, words in _DRIVER_FAILURES.items()}
    return menu
