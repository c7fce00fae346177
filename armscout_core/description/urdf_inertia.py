"""Masses and inertias in a URDF that no body could have, and what stands in for them."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

import numpy as np

STAND_IN_MASS, STAND_IN_RADIUS = 0.1, 0.03  # kg and m, of a solid ball
TOKEN_MASS = 0.001  # kg, as makers give to links that are only frames
ROUNDING = 0.01  # by which exporters' principal moments often break the triangle inequality
AXES = "xyz"


def mend_inertias(robot: Element) -> Iterator[tuple[str, str]]:
    """Yields each link that it had to guess at, and what it did."""
    links = {link.get("name", ""): link for link in robot.findall("link")}
    for name, link in links.items():
        if (inertial := link.find("inertial")) is None:
            continue
        if not 0 < (mass := _number(inertial.find("mass"), "value")) < np.inf:
            link.remove(inertial)
            if mass:
                yield name, f"its mass is {mass:g} kg, and is left out"
        elif (problem := _mend_tensor(inertial, mass)) and mass > TOKEN_MASS:
            yield name, problem
    for name in _moving_links(robot):
        rigid = [links[each] for each in _fixed_to(name, robot) if each in links]
        if not rigid or any(link.find("inertial") is not None for link in rigid):
            continue
        if any(link.find("collision") is not None for link in rigid):
            yield name, "it has no mass, so its shapes are taken to be as dense as water"
        else:
            inertial = SubElement(links[name], "inertial")
            SubElement(inertial, "mass", value=str(STAND_IN_MASS))
            _make_a_ball(inertial, STAND_IN_MASS)
            yield name, f"it has no mass and no shape, so it is taken to weigh {STAND_IN_MASS:g} kg"


def _mend_tensor(inertial: Element, mass: float) -> str | None:
    entries = inertial.find("inertia")
    tensor = np.array([[_number(entries, "i" + min(a + b, b + a)) for a in AXES] for b in AXES])
    least, middle, most = np.linalg.eigvalsh(np.nan_to_num(tensor, posinf=0, neginf=0))
    if least <= 1e-14 or not np.isfinite(tensor).all():
        _make_a_ball(inertial, mass)
        return (
            f"its inertia is not positive, so that of a ball of {100 * STAND_IN_RADIUS:g} cm radius is used"
        )
    if least + middle < (1 - ROUNDING) * most:  # MuJoCo's `balanceinertia` mends it
        moments = f"{least:.3g}, {middle:.3g} and {most:.3g} kg·m²"
        return f"no body has the principal moments {moments}, so their mean is used for all three"
    return None


def _make_a_ball(inertial: Element, mass: float) -> None:
    for entries in inertial.findall("inertia"):
        inertial.remove(entries)
    moment = str(0.4 * mass * STAND_IN_RADIUS**2)
    SubElement(inertial, "inertia", ixx=moment, iyy=moment, izz=moment, ixy="0", ixz="0", iyz="0")


def _number(element: Element | None, key: str) -> float:
    return 0.0 if element is None else float(element.get(key, 0))


def _moving_links(robot: Element) -> list[str]:
    joints = (joint for joint in robot.findall("joint") if joint.get("type") != "fixed")
    return [child.get("link", "") for joint in joints for child in joint.findall("child")]


def _fixed_to(name: str, robot: Element) -> list[str]:
    """The link, and those beyond it that cannot move against it."""
    found = [name]
    for link in found:
        for joint in robot.iterfind("joint[@type='fixed']"):
            if any(parent.get("link") == link for parent in joint.findall("parent")):
                children = (child.get("link", "") for child in joint.findall("child"))
                found += [child for child in children if child not in found]
    return found
