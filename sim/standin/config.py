"""What a stand-in for a driver is made of. It shares no names or conversions with the adapters."""

from typing import Literal

from pydantic import Field, PositiveFloat

from armscout_core.config.definitions import JointList
from armscout_core.config.files import shipped_config, shipped_names
from armscout_core.config.node_config import FaultyArmConfig
from armscout_core.config.settings import Schema, load_file
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError, unknown_choice

JACOS_OWN = "ada", "kinova", "kinova_velocity"  # drivers
Fault = Literal[
    "none",
    "refuses_torque_mode",
    "leaves_torque_mode",
    "sticky_joint",
    "tight_limit",
    "reversed_joint",
    "slow_feedback",
    "degrees",
    "whole_turn",
    "shuffled",
    "two_publishers",
    "best_effort",
    "silent",
    "frozen",
    "jump",
    "time_back",
    "starved",
    "inactive",
    "wrong_order",
    "takes_degrees",
    "all_in_degrees",
    "object_lost",
    "object_jumps",
]


class DriverBehaviour(Schema):
    """How one driver behaves, from a file in config/standins/."""

    states: str
    commands: str
    command_type: Literal[
        "JointTorque", "JointVelocity", "Float64MultiArray", "JointState", "JointTrajectory"
    ]
    controller: str | None = None  # one of `controllers.CONTROLLERS`; without one, it takes torques
    has_hobby_servos: bool = False
    mode_service: str | None = None  # without one, it is always in torque mode
    command_timeout: PositiveFloat | None = None  # s; without one, the last torque stays for ever
    adds_gravity: bool = True  # without it, the arm is held until its first command
    commands_fingers: bool = False
    best_effort: bool = False  # for its states
    commands_best_effort: bool = False
    blocking_read: float = 0.0  # s of each feedback period in which it serves no command and no service
    feedback_rate: PositiveFloat
    joints: tuple[str, ...]
    fingers: tuple[str, ...]
    order: tuple[int, ...] | None = None
    turns: tuple[int, ...] = (0,)  # whole turns added to each joint's angle
    wraps: bool = False
    velocity_factor: float = 1.0
    measures_effort: bool = True


class StandinConfig(FaultyArmConfig):
    """The parameters of `standin_node`."""

    task: str | None = None
    """`jaco-push` adds a block and a camera. Default: a recover task with `faults`, and else a reach task."""
    driver: str = "ros2_control"
    """The driver to imitate."""
    robot: str | None = None
    """The profile of the arm to simulate, with its table and obstacles. Default: the Jaco."""
    feedback_rate: float | None = Field(None, ge=1, le=500)
    """Joint states per second. Default: the driver's."""
    feedback_delay: float = Field(0.005, ge=0, le=1)
    """The joint states' delay, in s."""
    feedback_jitter: float = Field(0.003, ge=0, le=1)
    """The most s added to that at random."""
    mass_scale: float | None = Field(None, ge=0.1, le=10)
    """Multiplies masses and rotor inertias. Default: 1.6; 1 for `gazebo`, `dynamics` or a recover task."""
    friction_scale: float | None = Field(None, ge=0, le=10)
    """Multiplies the model's joint friction. Default: 1.3; 1 with `dynamics` or on a recover task."""
    seized: JointList = ()
    """Joints that are stuck, which the other nodes are not told. It can be changed while the node runs."""
    command_loss: float = Field(0.0, ge=0, le=1)
    """The fraction of commands that are lost."""
    fault: Fault = "none"
    """A failure to simulate."""


def load_behaviour(driver: str, profile: RobotProfile) -> DriverBehaviour:
    """The files name the Jaco's joints. An arm with a task of its own keeps its names."""
    foreign = JACOS_OWN if profile.reach else ("lerobot",)
    choices = [name for name in shipped_names("standins") if name not in foreign]
    if driver not in choices:
        raise InputError(unknown_choice("stand-in", driver, choices), "driver")
    behaviour = load_file(shipped_config("standins", f"{driver}.yaml"), DriverBehaviour)
    own = {"joints": tuple(profile.joint_names), "fingers": (), "order": None, "turns": (0,)}
    return behaviour.model_copy(update=own) if profile.reach else behaviour
