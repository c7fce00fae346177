"""The setting `faults`: a file, a list written in place, or `random:N`."""

import json
from pathlib import Path

import numpy as np

from armscout_core.config.settings import Settings
from armscout_core.config.yaml_input import parse_value, read_list
from armscout_core.description.model import upward
from armscout_core.errors import InputError, unknown_choice
from armscout_core.robot.faults import SIZES, Fault
from armscout_core.tasks.parts.fault_model import FaultModel
from armscout_core.tasks.task import Task

NEEDS_RECOVER = "faults need the task jaco-recover, recover or jaco-push"
RANDOM = "random:"
FAULT_STREAM = 5  # beside the streams of a run's episodes
MAX_FAULTS = 100
DRAWN = "seized weak strong reversed friction torque_bias payload encoder_offset bent_link".split()  # noqa: SIM905
JACO_SHARE = 0.045  # of a joint's torque limit for each N at the hand, on the Jaco at home


def load_faults(given: str | None, task: Task, seed: int) -> list[Fault]:
    """With each joint as its number."""
    if given is None:
        return []
    model, text = _fault_model(task), given.strip() or "none"
    try:
        if text.lower() == "none":
            return []
        if text.lower().startswith(RANDOM):
            return _drawn(text[len(RANDOM) :].strip(), task, np.random.default_rng([seed, FAULT_STREAM]))
        if text.startswith("["):
            return _checked(parse_value(text), {}, "the list", model)
        path = Path(text).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file {text}; give a YAML file of faults, random:N or none")
        return _checked(*read_list(path), str(path), model)
    except InputError as error:
        raise InputError(str(error), "faults") from error


def self_contained(given: str | None, task: Task) -> str | None:
    """The same setting, with a file's list written in place so that a run outlives the file."""
    faults = load_faults(given, task, seed=0)
    return given if given is None or given.strip().lower().startswith(RANDOM) else as_text(faults)


def as_text(faults: list[Fault]) -> str:
    return json.dumps([fault.model_dump(mode="json", exclude_defaults=True) for fault in faults])


def draw_fault(name: str, joint: int, task: Task, rng: np.random.Generator) -> Fault:
    """`name` is one of `DRAWN`, and `joint` an index."""
    model = _fault_model(task)
    torques, number, sign = model.law.envelope.max_torque, joint + 1, rng.choice([-1, 1])
    if name == "seized":
        limits, home = model.law.range, model.law.home[joint]
        room = max(limits.lower[joint] - home, -0.3), min(limits.upper[joint] - home, 0.3)
        return Fault(kind="seized", joint=number, size=rng.uniform(*room))
    if name in ("weak", "strong", "reversed"):
        gain = {"weak": rng.uniform(0.45, 0.65), "strong": rng.uniform(1.5, 2), "reversed": -1}[name]
        return Fault(kind="gain", joint=number, size=gain)
    if name == "friction":
        return Fault(kind="friction", joint=number, size=rng.uniform(1.6, 2.2))
    if name == "torque_bias":
        return Fault(kind="torque_bias", joint=number, size=sign * rng.uniform(0.2, 0.35) * torques[joint])
    if name == "payload":
        return Fault(kind="payload", size=rng.uniform(0.3, 0.6) * _payload_scale(model))
    if name == "encoder_offset":
        return Fault(kind="encoder_offset", joint=number, size=sign * np.radians(rng.uniform(5, 15)))
    turn = rng.uniform(0, 2 * np.pi)
    axis = np.array([np.cos(turn), np.sin(turn)]) @ model.links.across[joint] @ model.links.frames[joint]
    size = np.radians(rng.uniform(4, 10))
    return Fault(kind="bent_link", joint=number, size=size, axis=tuple(axis.round(4).tolist()))


def joints_for(name: str, task: Task) -> list[int]:
    """An offset or a bend of the last joint hardly moves the hand, so it is never drawn."""
    is_geometric = name in ("encoder_offset", "bent_link")
    law = _fault_model(task).law
    return [joint for joint in law.free if not (is_geometric and joint == len(law.home) - 1)]


def _fault_model(task: Task) -> FaultModel:
    if task.fault_model is None:
        raise InputError(NEEDS_RECOVER, "faults")
    return task.fault_model


def _payload_scale(model: FaultModel) -> float:
    """1 on the Jaco. Elsewhere a payload takes the same share of the most loaded joint's torque."""
    _, jacobians = model.arm.kinematics.watched_points(model.law.home)
    shares = (
        np.abs(upward(model.arm.kinematics.model) @ jacobians[0]) / model.law.envelope.max_torque
    )  # for each N at the hand
    return 1.0 if model.arm.profile.name == "jaco" else float(min(JACO_SHARE / max(shares.max(), 1e-9), 10))


def _drawn(count: str, task: Task, rng: np.random.Generator) -> list[Fault]:
    most = len(_fault_model(task).law.free)
    if not count.isdecimal() or int(count) > most:
        raise InputError(f"{RANDOM}{count} needs a whole number from 0 to {most}")
    faults, taken = [], []
    for name in rng.choice(DRAWN, int(count), replace=False).tolist():
        possible = joints_for(name, task)
        joint = int(rng.choice([each for each in possible if each not in taken] or possible))
        taken += [joint] * (name != "payload")
        faults.append(draw_fault(name, joint, task, rng))
    return faults


def _checked(items: object, lines: dict[str, int], source: str, model: FaultModel) -> list[Fault]:
    if not isinstance(items, list) or len(items) > MAX_FAULTS:
        raise InputError(f"{source} must be a list of at most {MAX_FAULTS} faults")
    faults = []
    for index, item in enumerate(items):
        place = f"{source}, line {lines[str(index)]}" if lines else f"fault {index + 1}"
        try:
            if not isinstance(item, dict):
                raise InputError("a fault is written like {kind: gain, joint: 2, size: 0.5}")
            if "kind" in item and str(item["kind"]) not in SIZES:
                raise InputError(unknown_choice("kind", item["kind"], SIZES))
            faults.append(_fitted(Settings(item).check(Fault), model))
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    return faults


def _fitted(fault: Fault, model: FaultModel) -> Fault:
    """Refuses a fault that this arm cannot have."""
    if fault.joint is None:
        return fault
    index = model.arm.profile.joint_index(str(fault.joint))
    joint, most = model.arm.profile.joints[index], model.law.envelope.max_torque[index]
    angle = model.law.home[index] + fault.size
    if fault.kind == "seized" and not model.law.range.lower[index] <= angle <= model.law.range.upper[index]:
        raise InputError(f"{fault.size:g} rad from home is outside the task's range for {joint.name}")
    if fault.kind == "encoder_offset" and joint.range and not joint.range[0] < angle < joint.range[1]:
        raise InputError(f"with that offset, {joint.name} would be beyond its range at home")
    if fault.kind == "torque_bias" and abs(fault.size) >= most:
        raise InputError(f"no request could hold a bias beyond the {most:g} N·m that {joint.name} may get")
    return fault.model_copy(update={"joint": index + 1})
