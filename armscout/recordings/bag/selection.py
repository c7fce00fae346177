"""Which of a bag's topics belong to the arm, and which robot they show."""

from collections.abc import Collection
from dataclasses import dataclass

from armscout.recordings.bag.contents import Contents
from armscout.recordings.bag.ordering import is_sound
from armscout.recordings.bag.publishers import unsound_reason
from armscout.recordings.listing import listed
from armscout.recordings.series import POSITION
from armscout_core.config.files import shipped_names
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile, load_profile
from armscout_core.errors import InputError, unknown_choice
from armscout_core.ros import topics

MAX_JOINTS = 200


@dataclass(frozen=True)
class RecordedArm:
    """The joints of a topic that make up the arm, and the robot that has them."""

    names: list[str]  # as in the bag, in the profile's order
    profile: RobotProfile | None = None  # None for a robot that we do not know
    driver: Driver | None = None


def joint_names(bag: Contents, topic: str) -> list[str]:
    """Those that have a position."""
    layouts = (layout for layout in bag.joints[topic] if is_sound(layout, POSITION))
    return list(dict.fromkeys(name for layout in layouts for name in layout.names))


def states_topic(bag: Contents, chosen: str | None, profile: RobotProfile | None) -> str:
    """A topic with a known arm's joints wins over one without, such as a gripper's."""
    found = {topic: names for topic in sorted(bag.joints) if (names := joint_names(bag, topic))}
    _refuse_malformed(bag, found, chosen)
    if not found:
        known = listed(sorted({f"{topic.name} ({topic.type})" for topic in bag.counts}))
        raise InputError(f"{bag.path} has no joint states with positions. Its topics: {known}")
    if chosen is not None:
        if (topic := "/" + chosen.lstrip("/")) not in found:
            raise InputError(unknown_choice("joint-state topic", chosen, found), "topic")
        return topic
    fitting = [topic for topic, names in found.items() if _known_arm(names, profile)] or list(found)
    # A stand-in also publishes its true state, for tests; and the guard the angles that it commands.
    others = "/standin/truth", f"/{topics.POSITION_APPLIED}"
    fitting = [topic for topic in fitting if not topic.endswith(others)] or fitting
    if len(fitting) > 1:
        raise InputError(
            f"{bag.path} has several joint-state topics; choose one with --topic: {listed(fitting)}"
        )
    return fitting[0]


def _refuse_malformed(bag: Contents, found: Collection[str], chosen: str | None) -> None:
    """If the topic that is wanted has positions, but in no message one for each name."""
    wanted = ["/" + chosen.lstrip("/")] if chosen else [] if found else sorted(bag.joints)
    for topic in (topic for topic in wanted if topic not in found):
        for layout in (layout for layout in bag.joints.get(topic, {}) if layout.sizes[POSITION]):
            raise InputError(f"{bag.path}: the joint states on {topic} have {unsound_reason(layout)}")


def namespace_of(bag: Contents, states: str) -> str:
    """Of the nodes that heard `states`."""
    own = (topics.EVENTS, topics.TORQUE_REQUEST, topics.TORQUE_APPLIED, topics.GOAL, topics.OBJECT_POSE)
    split = [topic.rpartition("/") for topic in (*bag.events, *bag.joints, *bag.goals, *bag.poses)]
    spaces = {space for space, _, name in split if name in own}
    if around := [space for space in spaces if states.startswith(f"{space}/")]:
        return max(around, key=len)
    is_remapped = len(spaces) == 1 and sum(bool(joint_names(bag, topic)) for topic in list(bag.joints)) == 1
    return spaces.pop() if is_remapped else states.rpartition("/")[0]


def find_arm(bag: Contents, topic: str, profile: RobotProfile | None, driver: Driver | None) -> RecordedArm:
    names = joint_names(bag, topic)
    if arm := _known_arm(names, profile, driver):
        return arm
    if profile:
        raise InputError(
            f"{topic} is of another robot than {profile.name}: it has {listed(names)}, "
            f"and not all of {listed(profile.joint_names)}"
        )
    if len(names) > MAX_JOINTS:
        raise InputError(f"{topic} names {len(names)} joints, more than the limit of {MAX_JOINTS}")
    return RecordedArm(names)


def _known_arm(
    names: list[str], profile: RobotProfile | None, driver: Driver | None = None
) -> RecordedArm | None:
    for known in [profile] if profile else map(load_profile, shipped_names("robots")):
        drivers = known.hardware.drivers.values() if known.hardware else ()
        for each in [driver] if driver else [None, *drivers]:
            wanted = list((each and each.joint_names) or known.joint_names)
            if set(wanted) <= set(names):
                return RecordedArm(wanted, known, each)
    return None
