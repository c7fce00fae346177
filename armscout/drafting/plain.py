"""A model file as it is, in place of a profile: a draft that is never written, and that drives nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from armscout.drafting.anatomy import read_anatomy
from armscout.drafting.rendering import rendered
from armscout_core.arrays import Array
from armscout_core.config.files import shipped_names
from armscout_core.description.model import HAND, named, naming_model, whole_spec
from armscout_core.description.profile import RobotProfile, load_profile, locate
from armscout_core.description.urdf import has_urdf_name
from armscout_core.errors import InputError
from armscout_core.kinematics.forward import Kinematics

SAMPLE, CLEARLY_LESS = 200, 0.8  # poses that show which frame is the ball, and by what share of the scatter


def open_robot(robot: str, hand: str | None = None) -> RobotProfile:
    """From a shipped robot's name, a profile, a URDF or an MJCF file. `hand` is a link or a site."""
    if is_model(robot):
        return _drafted(locate(robot, Path("model")), hand)
    profile = load_profile(robot)
    return _with_hand(profile, hand) if hand else profile


def is_model(robot: str) -> bool:
    if robot in shipped_names("robots"):
        return False
    if has_urdf_name(robot) or Path(robot).suffix.lower() in (".xml", ".mjcf"):
        return True
    if not Path(robot).is_file():
        return False
    with Path(robot).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(1000).lstrip().startswith("<")


def _drafted(path: Path, hand: str | None) -> RobotProfile:
    with naming_model(str(path)):
        anatomy = read_anatomy(str(path), hand, None, is_plain=True)
    if anatomy.other_hands and not hand:
        choices = ", ".join([str(anatomy.files.hand_site or anatomy.files.hand_body), *anatomy.other_hands])
        raise InputError(f"{path} has more than one arm. Name the end of one with --hand, such as {choices}")
    name = f"my-{path.stem}" if path.stem in shipped_names("robots") else path.stem
    # The base's frame stays the file's own, also where the first joint is mounted straight on the world.
    files = anatomy.files.model_copy(
        update={"base_body": None} if anatomy.files.base_body in anatomy.links else {}
    )
    fields = yaml.safe_load(rendered(name, str(path), replace(anatomy, files=files)))
    return RobotProfile.model_validate(fields | {"model": type(files)(**fields["model"]), "hardware": None})


def _with_hand(profile: RobotProfile, hand: str) -> RobotProfile:
    with naming_model(profile.model.file):
        spec = whole_spec(profile.model)[0]
        named([*spec.sites, *spec.bodies], "site or body", hand)
    is_site = hand in [site.name for site in spec.sites]
    own = {"hand_site": None, "hand_body": None, "hand_site" if is_site else "hand_body": hand}
    return profile.model_copy(
        update={"model": profile.model.model_copy(update=own | {"hand_offset": (0, 0, 0)})}
    )


def with_ball_as_hand(profile: RobotProfile, angles: Array, sockets: Array) -> RobotProfile:
    """Of the frames on the last link, the one that stays most nearly in each of the `sockets` (N,)."""
    arm, step = Kinematics.of(profile), len(angles) // SAMPLE + 1
    model, data, sockets = arm.model, arm.data, sockets[::step]
    places = []
    for each in angles[::step]:
        arm.hand(each)
        places.append(np.vstack([data.site_xpos, data.xpos]))
    by_socket = [np.array(places)[sockets == socket] for socket in np.unique(sockets)]
    offsets = np.vstack([own - np.median(own, axis=0) for own in by_socket])  # (N, frames, 3)
    scatter = np.median(np.linalg.norm(offsets, axis=2), axis=0)  # a mean would be that of the strays
    frames = [*map(model.site, range(model.nsite)), *map(model.body, range(model.nbody))]
    links, hand = model.body_weldid[[*model.site_bodyid, *range(model.nbody)]], model.site(HAND).id
    best = min((each for each in np.flatnonzero(links == links[hand]) if frames[each].name), key=scatter.item)
    return _with_hand(profile, frames[best].name) if scatter[best] < CLEARLY_LESS * scatter[hand] else profile
