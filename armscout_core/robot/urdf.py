"""A URDF file, made into what MuJoCo loads."""

import os
from pathlib import Path
from xml.etree import ElementTree

import mujoco

# Links that are only frames keep their names, and exporters' inertias are often not quite physical.
COMPILER = {"fusestatic": "false", "strippath": "false", "balanceinertia": "true"}
MESH_KINDS = (".stl", ".obj", ".msh")


def is_urdf(file: str) -> bool:
    return not {".urdf", ".xacro"}.isdisjoint(Path(file.lower()).suffixes)


def urdf_spec(path: Path) -> mujoco.MjSpec:
    """Only collision shapes are kept: visual ones are often COLLADA, which MuJoCo cannot read."""
    robot = ElementTree.parse(path).getroot()
    if any("xacro" in element.tag for element in robot.iter()):
        raise ValueError(f"it is xacro. Expand it first: pip install xacro && xacro {path.name} -o arm.urdf")
    for parent, tag in [(robot, "mujoco"), *((link, "visual") for link in robot.findall("link"))]:
        for element in parent.findall(tag):
            parent.remove(element)
    for mesh in robot.iterfind("link/collision/geometry/mesh"):
        mesh.set("filename", str(_find_mesh(mesh.get("filename", ""), path)))
    mimics = {}
    for joint in robot.findall("joint"):
        for mimic in joint.findall("mimic"):
            joint.remove(mimic)
            mimics[joint.get("name")] = mimic
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", COMPILER)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for name, mimic in mimics.items():
        if spec.joint(name) is not None:  # a fixed joint may carry a mimic too
            coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=mimic.get("joint"))
            coupling.data[:5] = float(mimic.get("offset", 0)), float(mimic.get("multiplier", 1)), 0, 0, 0
    return spec


def rated_speeds(file: str) -> dict[str, float]:
    """rad/s by joint. MuJoCo keeps the other limits, but not these."""
    limits = (
        (joint.get("name", ""), joint.find("limit")) for joint in ElementTree.parse(file).findall("joint")
    )
    return {name: float(limit.get("velocity", 0)) for name, limit in limits if limit is not None}


def _find_mesh(name: str, urdf: Path) -> Path:
    places, hint = [urdf.parent / name.removeprefix("file://")], ""
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        installed = [Path(prefix, "share") for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(":")]
        own = [folder for folder in urdf.parents if (folder / "package.xml").is_file()]
        places = [folder / package / inside for folder in (*urdf.parents, *installed)]
        places += [folder / inside for folder in own if _package_name(folder) == package]
        hint = f". Source the workspace that has {package}, or put that folder beside the file"
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise ValueError(f"the mesh {name} is missing{hint}")
    if found.suffix.lower() not in MESH_KINDS:
        raise ValueError(f"MuJoCo cannot read the collision mesh {name}; convert it to STL or OBJ")
    return found.resolve()


def _package_name(folder: Path) -> str:
    return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
