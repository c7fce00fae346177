"""What the check advises where the drivers differ. docs/guides/real-jaco.md has each step in full."""

from armscout_core.description.hardware import Driver

KINOVA_INTERVAL = (
    "Set the driver's parameter status_interval_seconds to 0.035 when it starts, as "
    "config/drivers/kinova.yaml does; it is read only then"
)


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
