"""How a planner will reach the arm: through a driver, or in the simulator."""

import re
from dataclasses import dataclass

from armscout.training.faults import true_faults
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.description.urdf import is_urdf
from armscout_core.errors import InputError, unknown_choice
from armscout_core.learning.run import Run
from armscout_core.ros import topics

SIMULATOR = "none"  # as a choice of driver


@dataclass(frozen=True)
class Connection:
    """The names and signs by which a planner addresses the arm."""

    driver: str | None
    namespace: str  # the controller's, with no slash at either end
    states: str  # the absolute name of the joint states' topic
    names: tuple[str, ...]  # of the profile's joints, in those states and in trajectories
    signs: tuple[int, ...]  # -1 where their angle runs against the model's


def connection_of(run: Run, recorded: str | None, driver: str | None, namespace: str | None) -> Connection:
    """`recorded` is the driver that the run was made on, if its checkpoint says. The others are flags."""
    profile, is_simulated = run.arm_task.arm.profile, true_faults(run) is not None
    drivers = profile.hardware.drivers if profile.hardware else {}
    name = driver or recorded or _unambiguous(profile, drivers, is_simulated)
    if name not in (*drivers, SIMULATOR):
        raise InputError(f"--driver: {unknown_choice('driver', name, [*drivers, SIMULATOR])}")
    entry = drivers.get(name)
    if namespace is None:
        namespace = "sim" if entry is None else "standin" if is_simulated and name == recorded else ""
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", namespace, re.ASCII):
        raise InputError(f"--namespace: {namespace!r} is no ROS name; use letters, digits, _ and /")
    namespace, states = namespace.strip("/"), entry.states if entry else topics.JOINT_STATES
    states = states if states.startswith("/") else "/" + f"{namespace}/{states}".lstrip("/")
    return Connection(name if entry else None, namespace, states, *_convention(profile, entry))


def _unambiguous(profile: RobotProfile, drivers: dict[str, Driver], is_simulated: bool) -> str:
    """A simulated run rehearses for the real arm, so where drivers have their own angles, theirs count."""
    conventions = {_convention(profile, each) for each in drivers.values()}
    if not drivers or (is_simulated and conventions == {_convention(profile, None)}):
        return SIMULATOR
    if len(conventions) > 1:
        choices = f"{', '.join(drivers)}, or {SIMULATOR} for the simulator"
        raise InputError(
            f"the drivers of {profile.name} report the joints differently; give --driver: {choices}"
        )
    return next(iter(drivers))


def _convention(profile: RobotProfile, driver: Driver | None) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The joints' names and signs. An MJCF model is not for ROS, so it keeps its own names."""
    names = (driver and driver.joint_names) or profile.joint_names
    signs = (driver and driver.angle_signs) or (1,) * len(names)
    return tuple(names if is_urdf(profile.model.file) else profile.model_names), signs
