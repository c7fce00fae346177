"""How an arm can differ from its model: as a file injects a fault, and as a diagnosis names one."""

import math
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from armscout_core.config.definitions import Point
from armscout_core.config.settings import Schema

Kind = Literal[
    "seized", "gain", "friction", "torque_bias", "payload", "encoder_offset", "bent_link", "backlash"
]
# Beyond these a size is a slip, such as degrees for radians. A bias is also held to the task's torque.
SIZES: dict[Kind, tuple[float, float, str]] = {
    "seized": (-math.pi, math.pi, " rad"),
    "gain": (-5, 5, ""),
    "friction": (0, 20, ""),
    "torque_bias": (-1000, 1000, " N·m"),
    "payload": (0, 20, " kg"),
    "encoder_offset": (-1, 1, " rad"),
    "bent_link": (-0.6, 0.6, " rad"),
    "backlash": (0, 0.2, " rad"),
}


class Fault(Schema):
    """One way in which a simulated arm differs from its model."""

    kind: Kind
    """What is wrong."""
    joint: int | str | None = Field(default=None, union_mode="left_to_right")
    """The joint, by number from 1 or by name. A payload has none."""
    size: float
    """How large it is, in the unit of its kind."""
    axis: Point | None = None
    """For a bent link, the axis of the bend in that link's frame. Default: one across the link."""
    at: float = Field(default=0.0, ge=0)
    """When it strikes, in s after the simulation starts."""

    @model_validator(mode="after")
    def _makes_sense(self) -> "Fault":
        if (self.joint is None) != (self.kind == "payload"):
            raise ValueError("a payload has no joint, and every other kind needs one")
        if self.axis is not None and (self.kind != "bent_link" or not any(self.axis)):
            raise ValueError("only a bent_link has an axis, and it cannot be zero")
        least, most, unit = SIZES[self.kind]
        if not least <= self.size <= most:
            raise ValueError(f"the size of {self.kind} must be from {least:.3g} to {most:.3g}{unit}")
        return self

    def __str__(self) -> str:
        return describe(self.kind, self.joint, self.size)


class LookAlike(BaseModel):
    """Another fault that would explain nearly the same evidence."""

    kind: Kind
    joint: int | None


class FoundFault(BaseModel):
    """A fault as in a file, with what is not sure about it."""

    kind: Kind
    joint: int | None = None
    size: float
    axis: Point | None = None
    interval: tuple[float, float]  # holds the size with a probability of 90%
    look_alikes: list[LookAlike] = []  # other faults that would explain nearly the same

    def __str__(self) -> str:
        text = describe(self.kind, self.joint, self.size, (self.interval[1] - self.interval[0]) / 2)
        others = " or ".join(name_of(each.kind, each.joint) for each in self.look_alikes)
        return f"{text} (or else {others})" if others else text


class Diagnosis(BaseModel):
    """What a calibration has found wrong with an arm, and whether its model can be trusted."""

    faults: list[FoundFault] = []
    notes: list[str] = []  # differences that are no single fault, and what could not be judged
    problem: str | None = None  # why the calibrated model must not be trusted

    def as_fields(self) -> dict[str, Any]:
        """For JSON. An empty list means a healthy arm, so a practice that showed nothing gives None."""
        faults = [each.model_dump(mode="json", exclude_defaults=True) for each in self.faults]
        return {
            "diagnosis": None if self.problem and not faults else faults,
            "diagnosis_notes": self.notes,
            "diagnosis_problem": self.problem,
        }

    def lines(self) -> list[str]:
        found = [*map(str, self.faults), *self.notes]
        if self.problem:
            return [f"not to be trusted: {self.problem}", *found]
        return found or ["no fault found"]


def describe(kind: Kind, joint: int | str | None, size: float, spread: float | None = None) -> str:
    """In plain words, with angles in degrees."""

    def amount(scale: float, digits: int, unit: str, *, signed: bool = False) -> str:
        # Degrees follow each number, and any other unit the last.
        each, last = (unit, "") if unit == "°" else ("", unit)
        value = f"{scale * (size if signed else abs(size)):.{digits}f}{each}"
        error = "" if spread is None else f" ± {max(scale * spread, 10**-digits):.{digits}f}{each}"
        return value + error + last

    degrees, side = math.degrees(1), "low" if size > 0 else "high"
    digits = _load_digits(size)
    if kind == "gain" and size < 0:
        strength = "" if abs(size + 1) < 1e-9 else f", with {amount(100, 0, '%')} of the torque asked for"
        return f"joint {joint} is reversed{strength}"
    return {
        "seized": f"joint {joint} has seized, {amount(degrees, 1, '°', signed=True)} from home",
        "gain": f"joint {joint} delivers {amount(100, 0, '%')} of the torque asked for",
        "friction": f"joint {joint} has {amount(1, 2, '')} times the model's friction",
        "torque_bias": f"joint {joint} has a torque bias of {amount(1, digits, ' N·m', signed=True)}",
        "payload": f"the hand carries {amount(1, digits, ' kg')}",
        "encoder_offset": f"joint {joint}'s encoder reads {amount(degrees, 1, '°')} {side}",
        "bent_link": f"the link after joint {joint} is bent by {amount(degrees, 1, '°')}",
        "backlash": f"joint {joint} has {amount(degrees, 1, '°')} of backlash",
    }[kind]


def _load_digits(size: float) -> int:
    """A small arm's loads are grams, which two decimals would show as nothing."""
    return 4 if 0 < abs(size) < 0.05 else 2


def name_of(kind: Kind, joint: int | None) -> str:
    return {
        "seized": f"a seizure of joint {joint}",
        "gain": f"a wrong gain of joint {joint}",
        "friction": f"friction in joint {joint}",
        "torque_bias": f"a torque bias of joint {joint}",
        "payload": "a payload",
        "encoder_offset": f"an offset of joint {joint}'s encoder",
        "bent_link": f"a bend after joint {joint}",
        "backlash": f"backlash in joint {joint}",
    }[kind]
