"""What the check advises where the drivers differ. docs/reference/drivers.md has each step in full."""

from armscout_core.description.hardware import Driver
from armscout_core.robot.arm import Arm

KINOVA_INTERVAL = (
    "Set the driver's parameter status_interval_seconds to 0.035 when it starts, as "
    "config/drivers/kinova.yaml does; it is read only then"
)
JOINT_ORDER = "Give the controller the arm's joints alone, in the profile's order"
OTHER_UNITS = "Commands are in radians; make the driver take those, and not degrees"


def for_gravity(driver: Driver | None) -> str:
    """For an arm that sags at zero torque, or that refuses torque mode because it would."""
    if driver and driver.adapter == "kinova":
        return (
            "Stand the base upright, start the driver with config/drivers/kinova.yaml, apply any payload "
            "through its service in/set_torque_control_parameters, and zero the torque sensors with the arm "
            "straight up"
        )
    if driver and not driver.gravity_compensation:
        return "Correct the model's masses and mounting, with any payload, and the driver's torque_signs"
    return (
        "Stand the base upright, take off any payload that the driver's gravity compensation does not know "
        "(ada has no setting for one), and zero the torque sensors as the arm's maker describes"
    )


def for_rigid_arm(driver: Driver | None) -> str:
    if driver and driver.adapter == "kinova":
        return f"A Kinova silently refuses it if its torques differ from gravity's. {for_gravity(driver)}"
    return f"Activate the effort controller. If it is active, the arm may refuse it. {for_gravity(driver)}"


def for_deaf_arm(arm: Arm) -> str:
    """For one that follows no angle or velocity."""
    if arm.driver and arm.driver.is_kinova:
        return "Call the driver's service in/start, and leave torque mode"
    return (
        "Activate the controller, as `ros2 control list_controllers` shows. If it is active, the driver "
        f"ignores {arm.command_interface} commands, as ros2_kortex does velocities, or it takes degrees"
    )


def for_restless_arm(arm: Arm) -> str:
    return f"Is it being pushed, or does the controller take something else than a {arm.command_interface}?"


def for_slow_arm(arm: Arm) -> str:
    if arm.driver and arm.driver.is_kinova:
        return f"The driver drops commands while it reads its status. {KINOVA_INTERVAL}"
    return "Set the arm's speed scaling to 100%"
